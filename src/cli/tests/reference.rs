//! The manual's commands, and its tables of options, inputs and outputs. `INSTA_UPDATE=always` writes the tables again.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Arg, Command, CommandFactory, Parser};
use yaml_rust2::YamlLoader;

use crate::cli::Cli;
use crate::support::markdown::render;

/// An option that this many commands have is listed once.
const SHARED_BY: usize = 4;

fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Holds the part of a page that is marked as generated from `origin`.
fn assert_generated(page: &str, origin: &str, tables: &str) {
    let path = project_path(page);
    let text = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let start = format!("<!-- generated from {origin} -->\n");
    let (before, rest) = text.split_once(&start).unwrap();
    let (_, after) = rest.split_once("<!-- end -->").unwrap();
    let expected = format!("{before}{start}{tables}\n<!-- end -->{after}");
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        fs::write(path, expected).unwrap();
        return;
    }
    assert!(
        text == expected,
        "{page} is old. Run: INSTA_UPDATE=always cargo test --lib reference"
    );
}

fn header(columns: &[&str]) -> String {
    format!("\n{}|{}\n", row(columns), "---|".repeat(columns.len()))
}

fn row(cells: &[&str]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
    format!("| {} |\n", cells.join(" | "))
}

/// An option or an argument, as `--help` shows it.
#[derive(PartialEq)]
struct Described {
    usage: String,
    meaning: String,
}

impl Described {
    fn new(arg: &Arg) -> Self {
        let mut meaning: Vec<_> = arg.get_help().iter().map(ToString::to_string).collect();
        if arg.get_action().takes_values() {
            let values = arg.get_possible_values();
            let values: Vec<_> = values.iter().map(|value| value.get_name()).collect();
            if !values.is_empty() {
                meaning.push(format!("[`{}`]", values.join("`, `")));
            }
            for default in arg.get_default_values() {
                meaning.push(format!("[default: {}]", default.to_string_lossy()));
            }
        }
        let mut usage = arg.to_string().replace(['<', '>'], "");
        if let (Some(short), Some(_)) = (arg.get_short(), arg.get_long()) {
            usage = format!("-{short}, {usage}");
        }
        Self {
            usage: format!("`{usage}`"),
            meaning: meaning.join(" "),
        }
    }

    fn all_of(command: &Command) -> Vec<Self> {
        command
            .get_arguments()
            .filter(|arg| !arg.is_hide_set() && arg.get_id() != "help")
            .map(Self::new)
            .collect()
    }
}

#[test]
fn the_commands_are_as_help_gives_them() {
    let mut program = Cli::command();
    program.build();
    let commands: Vec<_> = program
        .get_subcommands()
        .filter(|command| !command.is_hide_set() && command.get_name() != "help")
        .collect();
    let takers = |option: &Described| -> Vec<&str> {
        commands
            .iter()
            .filter(|command| Described::all_of(command).contains(option))
            .map(|command| command.get_name())
            .collect()
    };

    let mut shared = Vec::new();
    let mut sections = String::new();
    for command in &commands {
        let name = command.get_name();
        sections += &format!("\n## `{name}`\n\n{}.\n", command.get_about().unwrap());
        let (common, own): (Vec<_>, Vec<_>) = Described::all_of(command)
            .into_iter()
            .partition(|option| takers(option).len() >= SHARED_BY);
        if !own.is_empty() {
            sections += &header(&["Option", "Meaning"]);
        }
        for option in own {
            sections += &row(&[&option.usage, &option.meaning]);
        }
        for option in common {
            if !shared.contains(&option) {
                shared.push(option);
            }
        }
    }

    let mut tables = String::from("\n## Shared options\n");
    tables += &header(&["Option", "Meaning", "Commands"]);
    for option in shared {
        let takers = takers(&option);
        let names = if takers.len() == commands.len() {
            "All".into()
        } else {
            format!("`{}`", takers.join("`, `"))
        };
        tables += &row(&[&option.usage, &option.meaning, &names]);
    }
    assert_generated("docs/commands.md", "--help", &(tables + &sections));
}

#[test]
fn the_inputs_and_outputs_are_as_the_action_declares_them() {
    let text = fs::read_to_string(project_path("action.yml")).unwrap();
    let action = YamlLoader::load_from_str(&text).unwrap().remove(0);
    let mut tables = String::new();
    for (key, title) in [("inputs", "Input"), ("outputs", "Output")] {
        tables += &header(&[title, "Meaning"]);
        for (name, entry) in action[key].as_hash().unwrap() {
            let mut meaning = entry["description"].as_str().unwrap().to_owned();
            if let Some(default) = entry["default"].as_str() {
                meaning += &format!(" [default: `{default}`]");
            }
            tables += &row(&[&format!("`{}`", name.as_str().unwrap()), &meaning]);
        }
    }
    assert_generated("docs/github.md", "action.yml", &tables);
}

/// The program's command lines in a page's shell blocks, without what a shell would take off.
fn command_lines(page: &Path) -> Vec<String> {
    let blocks = render(&fs::read_to_string(page).unwrap()).fences;
    let scripts = blocks.iter().filter(|(info, _)| info == "sh");
    scripts
        .flat_map(|(_, script)| script.lines())
        .filter(|line| line.starts_with("review-gate "))
        .map(|line| line.split(['>', '|']).next().unwrap())
        .map(|line| line.replace("$SHA", &"a".repeat(40)))
        .collect()
}

#[test]
fn the_program_takes_each_command_line_in_the_manual() {
    let mut pages = vec![project_path("README.md")];
    for folder in ["docs", "docs/guides"] {
        let entries = fs::read_dir(project_path(folder)).unwrap();
        let paths = entries.map(|entry| entry.unwrap().path());
        pages.extend(paths.filter(|path| path.is_file()));
    }
    let lines: Vec<_> = pages.iter().flat_map(|page| command_lines(page)).collect();
    assert!(lines.len() > 20);
    for line in lines {
        if let Err(error) = Cli::try_parse_from(shlex::split(&line).unwrap()) {
            panic!("{line}\n{error}");
        }
    }
}
