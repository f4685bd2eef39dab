//! What `init` fills its templates with.

use std::path::Path;

use super::template::Values;
use super::{Args, SHARED_PATH, test_commands};
use crate::agents::programs::{PROGRAMS, Program};
use crate::model::words::{regex, series};
use crate::model::{DEPENDABOT, Oid, RENOVATE};
use crate::sources::hosted::bots::Bot;

/// A repository at a branch, a tag or a commit.
#[derive(Clone)]
pub struct Pinned {
    repository: String,
    version: String,
}

impl Pinned {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let found = regex!(r"^([A-Za-z0-9_-]+/[A-Za-z0-9_.-]+)@([A-Za-z0-9_][A-Za-z0-9_./+-]*)$")
            .captures(text);
        let found = found.ok_or(
            "give the account, the repository and a commit, tag or branch, such as acme/tools@v1",
        )?;
        Ok(Self {
            repository: found[1].into(),
            version: found[2].into(),
        })
    }

    /// What follows the `@` of a `uses`. Whoever names a branch or a tag has chosen to follow it.
    fn version(&self) -> String {
        let remark = if Oid::parse(&self.version).is_some() {
            ""
        } else {
            " # zizmor: ignore[unpinned-uses]"
        };
        format!("{}{remark}", self.version)
    }
}

/// The bots that update dependencies, each with the files that set it up.
#[rustfmt::skip]
const UPDATERS: [(&str, &[&str]); 2] = [
    (DEPENDABOT, &[".github/dependabot.yml", ".github/dependabot.yaml"]),
    (RENOVATE, &[
        "renovate.json", "renovate.json5", ".github/renovate.json", ".github/renovate.json5", ".renovaterc",
        ".renovaterc.json", ".renovaterc.json5",
    ]),
];

pub fn of(args: &Args, root: &Path) -> Values {
    let mut values = Values::new();
    let home = args.from.clone().unwrap_or(Pinned {
        repository: "OWNER/review-gate".into(),
        version: "main".into(),
    });
    values.extend([("version", home.version()), ("home", home.repository)]);
    if args.from.is_some() {
        values.insert("from", String::new());
    } else if args.calls.is_none() || args.forks || args.fix.is_some() {
        values.insert("placeholders", String::new());
    }
    values.extend(args.calls.iter().map(|calls| {
        (
            "called",
            format!("{}/{SHARED_PATH}@{}", calls.repository, calls.version()),
        )
    }));
    let fixer = args
        .fix
        .map(|chosen| chosen.or(args.reviewer).unwrap_or(&PROGRAMS[0]));
    let options = [
        ("reviewer", args.reviewer.map(|it| it.name)),
        ("fallback", args.fallback.map(|it| it.name)),
        ("source", args.source.map(|it| it.word())),
        ("fix", fixer.map(|it| it.name)),
    ];
    values.insert(
        "options",
        options
            .iter()
            .filter_map(|(option, value)| Some(format!(" --{option} {}", (*value)?)))
            .collect(),
    );
    let is_used =
        |(_, files): &&(&str, &[&str])| files.iter().any(|file| root.join(file).is_file());
    let updaters: Vec<_> = UPDATERS
        .iter()
        .filter(is_used)
        .map(|(login, _)| format!("\"{login}\""))
        .collect();
    if !updaters.is_empty() {
        values.insert("updaters", updaters.join(", "));
    }
    if let Some(fixer) = fixer {
        values.extend([
            ("fixer", fixer.name.into()),
            ("fixer_title", fixer.title.into()),
        ]);
        values.insert("fixer_install", installation(fixer).join("\n"));
        values.insert(
            "fixer_keys",
            Vec::from_iter(fixer.secrets().map(pass_secret)).join("\n"),
        );
        let has_key = args
            .reviewer
            .into_iter()
            .chain(args.fallback)
            .any(|program| program.name == fixer.name);
        values.extend((!has_key).then(|| ("set_fixer_key", set_secret(fixer))));
        values.extend(test_commands::guess(root).map(|lines| ("tests", lines)));
    }
    if let Some(program) = args.reviewer {
        let programs = || [program].into_iter().chain(args.fallback);
        let lines = |of: fn(&Program) -> Vec<String>| {
            programs().flat_map(of).collect::<Vec<_>>().join("\n")
        };
        values.insert("reviewer", program.name.into());
        values.extend(
            args.fallback
                .map(|fallback| ("fallback", fallback.name.into())),
        );
        values.insert(
            "title",
            series(programs().map(|program| program.title), "and"),
        );
        values.insert("install", lines(installation));
        values.insert(
            "keys",
            lines(|program| program.secrets().map(pass_secret).collect()),
        );
        values.insert(
            "declared_keys",
            lines(|program| {
                program
                    .secrets()
                    .map(|name| format!("{name}:\n  required: false"))
                    .collect()
            }),
        );
        values.insert("set_keys", lines(|program| vec![set_secret(program)]));
        values.insert(
            if args.enterprise_server {
                "artifacts_v3"
            } else {
                "artifacts"
            },
            String::new(),
        );
    } else if let Some(name) = args.source {
        let bot = Bot::named(name);
        values.insert("bot", name.to_string());
        values.insert("title", bot.title.into());
        values.insert("ask", bot.ask.into());
        values.extend(bot.status.map(|name| ("status", name.into())));
        values.extend(bot.check.map(|name| ("check", name.into())));
        if bot.speaks_in_comments {
            values.insert("account", bot.id.to_string());
        }
    } else {
        values.insert("files", String::new());
    }
    values
}

fn installation(program: &Program) -> Vec<String> {
    [program.install_command()]
        .into_iter()
        .chain(program.runner_setup.iter().map(|line| (*line).into()))
        .collect()
}

fn pass_secret(name: &str) -> String {
    format!("{name}: ${{{{ secrets.{name} }}}} # zizmor: ignore[secrets-outside-env]")
}

fn set_secret(program: &Program) -> String {
    let other = program
        .subscription
        .map(|name| format!("    # or a subscription's {name}"));
    format!(
        "gh secret set {}{}",
        program.secret,
        other.unwrap_or_default()
    )
}
