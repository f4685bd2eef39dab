//! The command line, folder and variables that one reviewer starts with.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempPath;

use super::environment::Environment;
use super::login::Login;
use super::{Copies, Failure, Job};
use crate::agents::programs::{self, INSTALLATION, Program, SchemaOption};
use crate::model::{Reviewer, Role, Usage, limits};
use crate::system::{console, files};
use crate::text::Dialect;

pub struct Launch {
    pub command: Command,
    /// `None` for a `command`.
    pub program: Option<&'static Program>,
    /// The model that it is told to use.
    pub model: Option<String>,
    /// The variables that come from the user's settings.
    pub carried: Vec<(String, String)>,
    /// Where a `command` may write what it cost.
    usage: Option<TempPath>,
    /// Those that the command line names. They go when this does.
    files: Vec<TempPath>,
}

impl Launch {
    pub fn prepare(job: &Job, reviewer: &Reviewer, copies: &Copies) -> Result<Self, Failure> {
        let launch = match (reviewer.command.as_deref(), programs::find(&reviewer.name)) {
            (Some([name, arguments @ ..]), _) => {
                let (missing, environment) = (
                    || Failure::missing_command(reviewer, name),
                    Environment::inherited(&[]),
                );
                let folder = copies.trusted.as_deref().ok_or_else(missing)?;
                let mut command = isolated(
                    &locate(name, folder, &environment).ok_or_else(missing)?,
                    folder,
                    copies.root(),
                    &environment,
                );
                command
                    .args(arguments)
                    .env("REVIEW_GATE_ROLE", reviewer.role.word());
                Self::of_command(command, job, copies)
            }
            (None, Some(program)) => {
                let login =
                    (program.login)().map_err(|error| Failure::bad_settings(program, &error))?;
                let environment = Environment::inherited(&login.variables);
                let file = environment
                    .find(program.name)
                    .ok_or_else(|| Failure::missing_program(program))?;
                let mut command = isolated(&file, &copies.reviewed, copies.root(), &environment);
                let installation =
                    serde_json::Value::from(installation(&file).to_string_lossy()).to_string();
                let access = if reviewer.role == Role::Fix {
                    program.to_fix
                } else {
                    program.to_review
                };
                command.args(
                    program
                        .arguments
                        .iter()
                        .chain(access)
                        .map(|argument| argument.replace(INSTALLATION, &installation)),
                );
                write_settings(program, reviewer.role, &copies.reviewed)
                    .map_err(|error| Failure::cannot_start(reviewer, &error.into()))?;
                command.args(
                    reviewer
                        .model
                        .iter()
                        .map(|model| format!("{}={model}", program.model_option)),
                );
                let login = Login {
                    model: reviewer.model.clone().or(login.model),
                    ..login
                };
                Self::of_program(command, program, login, job, copies)
            }
            _ => return Err(Failure::unknown(reviewer)),
        };
        launch.map_err(|error| Failure::cannot_start(reviewer, &error.into()))
    }

    fn of_command(mut command: Command, job: &Job, copies: &Copies) -> io::Result<Self> {
        let (schema, usage) = (
            save(job.schema.schema(Dialect::Portable), copies)?,
            save("", copies)?,
        );
        command
            .env("REVIEW_GATE_TREE", &copies.reviewed)
            .env("REVIEW_GATE_SCHEMA", &schema)
            .env("REVIEW_GATE_USAGE", &usage);
        Ok(Self {
            command,
            program: None,
            model: None,
            carried: Vec::new(),
            usage: Some(usage),
            files: vec![schema],
        })
    }

    fn of_program(
        command: Command,
        program: &'static Program,
        login: Login,
        job: &Job,
        copies: &Copies,
    ) -> io::Result<Self> {
        let Login {
            variables: carried,
            arguments,
            settings,
            model,
        } = login;
        let mut launch = Self {
            command,
            program: Some(program),
            model,
            carried,
            usage: None,
            files: Vec::new(),
        };
        launch
            .command
            .envs(program.environment.iter().copied())
            .args(arguments);
        if let Some((option, json)) = settings {
            launch.pass_file(option, save(json, copies)?);
        }
        let schema = job.schema.schema(program.dialect);
        match program.schema_option {
            SchemaOption::Text(option) if !job.is_prose => {
                launch.command.arg(option).arg(schema.to_string());
            }
            SchemaOption::File(option) if !job.is_prose => {
                launch.pass_file(option, save(schema, copies)?)
            }
            _ => {}
        }
        Ok(launch)
    }

    fn pass_file(&mut self, option: &str, file: TempPath) {
        self.command.arg(option).arg(&file);
        self.files.push(file);
    }

    /// What a `command` wrote about its last run. Figures that cannot be read are unknown, and cost no answer.
    pub fn take_usage(&self) -> Option<Usage> {
        let file = self.usage.as_ref()?;
        let source = files::read_up_to(file, limits::FILE_BYTES)
            .ok()?
            .ok()
            .filter(|source| !source.text().trim().is_empty())?;
        fs::write(file, "").ok()?;
        let warn = |error: &_| {
            console::complain(&format!(
                "warning: the file in REVIEW_GATE_USAGE is ignored: {error}\n"
            ))
        };
        serde_json::from_str(source.text()).inspect_err(warn).ok()
    }
}

/// A name with a slash is a path from the trusted copy. Any other is looked for on PATH.
pub(super) fn locate(name: &str, trusted: &Path, environment: &Environment) -> Option<PathBuf> {
    if name.contains(std::path::is_separator) {
        Some(trusted.join(name)).filter(|file| file.is_file())
    } else {
        environment.find(name)
    }
}

/// `root` is the temporary folder that `folder` is in.
pub(super) fn isolated(
    file: &Path,
    folder: &Path,
    root: &Path,
    environment: &Environment,
) -> Command {
    let mut command = Command::new(file);
    command
        .current_dir(folder)
        .env_clear()
        .envs(&environment.variables)
        .env("PWD", folder);
    for name in [
        "OLDPWD",
        "REVIEW_GATE_ROLE",
        "REVIEW_GATE_TREE",
        "REVIEW_GATE_SCHEMA",
        "REVIEW_GATE_USAGE",
    ] {
        command.env_remove(name);
    }
    // Agent programs run git. It must find no repository above the copy, and must not take files
    // named `HEAD` and `config` in the copy for one.
    command
        .env("GIT_CEILING_DIRECTORIES", root)
        .env("GIT_CONFIG_COUNT", "1");
    command
        .env("GIT_CONFIG_KEY_0", "safe.bareRepository")
        .env("GIT_CONFIG_VALUE_0", "explicit");
    command
}

fn save(content: impl ToString, copies: &Copies) -> io::Result<TempPath> {
    let mut file = tempfile::Builder::new()
        .suffix(".json")
        .tempfile_in(copies.root())?;
    file.write_all(content.to_string().as_bytes())?;
    Ok(file.into_temp_path())
}

fn write_settings(program: &Program, role: Role, copy: &Path) -> io::Result<()> {
    for (name, text) in (program.settings)(role) {
        let file = copy.join(name);
        fs::create_dir_all(file.parent().unwrap_or(copy))?;
        fs::write(file, text)?;
    }
    Ok(())
}

/// npm puts a program's launcher and its native binary in different packages of one `node_modules`.
fn installation(file: &Path) -> PathBuf {
    let real = file.canonicalize().unwrap_or_else(|_| file.into());
    let packages = real
        .ancestors()
        .filter(|folder| folder.ends_with("node_modules"))
        .last();
    packages.or(real.parent()).unwrap_or(&real).into()
}
