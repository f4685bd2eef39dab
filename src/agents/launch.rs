//! The command line, folder and variables that one reviewer starts with.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::{TempDir, TempPath};

use super::copies::Copies;
use super::environment::Environment;
use super::failure::Failure;
use super::job::{Job, OnInvalid};
use super::login::Login;
use super::programs::{self, INSTALLATION, Program, SchemaOption};
use crate::formats::envelope;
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
    /// Where it may write what it cost.
    usage: Option<TempPath>,
    /// Those that the command line names. They go when this does.
    files: Vec<TempPath>,
    /// What it has in place of the user's own folder of settings.
    home: Option<TempDir>,
}

impl Launch {
    pub fn prepare(job: &Job, reviewer: &Reviewer, copies: &Copies) -> Result<Self, Failure> {
        match (reviewer.command.as_deref(), programs::find(&reviewer.name)) {
            (Some([name, arguments @ ..]), _) => {
                Self::of_command(name, arguments, job, reviewer, copies)
            }
            (None, Some(program)) => Self::of_program(program, job, reviewer, copies),
            _ => Err(Failure::unknown(reviewer)),
        }
    }

    fn new(command: Command, program: Option<&'static Program>) -> Self {
        Self {
            command,
            program,
            model: None,
            carried: Vec::new(),
            usage: None,
            files: Vec::new(),
            home: None,
        }
    }

    /// A `command` starts in the trusted copy, and is told by variables where the rest is.
    fn of_command(
        name: &str,
        arguments: &[String],
        job: &Job,
        reviewer: &Reviewer,
        copies: &Copies,
    ) -> Result<Self, Failure> {
        let missing = || Failure::missing_command(reviewer, name);
        let cannot_start = |error: io::Error| Failure::cannot_start(reviewer, &error.into());
        let environment = Environment::inherited(&[]);
        let folder = copies.trusted.as_deref().ok_or_else(missing)?;
        let file = locate(name, folder, &environment).ok_or_else(missing)?;
        let schema = save(job.schema.schema(Dialect::Portable), copies).map_err(cannot_start)?;
        let usage = save("", copies).map_err(cannot_start)?;

        let mut command = isolated(&file, folder, copies.root(), &environment);
        command
            .args(arguments)
            .env("REVIEW_GATE_ROLE", reviewer.role.word())
            .env("REVIEW_GATE_TREE", &copies.reviewed)
            .env("REVIEW_GATE_SCHEMA", &schema)
            .env("REVIEW_GATE_USAGE", &usage);
        if let Some(effort) = reviewer.effort {
            command.env("REVIEW_GATE_EFFORT", effort.word());
        }
        Ok(Self {
            usage: Some(usage),
            files: vec![schema],
            ..Self::new(command, None)
        })
    }

    /// An agent program starts in the reviewed copy.
    fn of_program(
        program: &'static Program,
        job: &Job,
        reviewer: &Reviewer,
        copies: &Copies,
    ) -> Result<Self, Failure> {
        let login = (program.login)().map_err(|error| Failure::bad_settings(program, &error))?;
        let environment = Environment::inherited(&login.variables);
        let file = environment
            .find(program.name)
            .ok_or_else(|| Failure::missing_program(program))?;
        let command = isolated(&file, &copies.reviewed, copies.root(), &environment);

        let mut launch = Self::new(command, Some(program));
        let set_up = |launch: &mut Self| {
            launch.confine(program, reviewer.role, &file, copies)?;
            launch.log_in(program, reviewer, login, copies)?;
            launch.describe_answer(program, job, copies)
        };
        set_up(&mut launch).map_err(|error| Failure::cannot_start(reviewer, &error.into()))?;
        Ok(launch)
    }

    /// Lets the program, which is at `file`, reach nothing but its copy.
    fn confine(
        &mut self,
        program: &Program,
        role: Role,
        file: &Path,
        copies: &Copies,
    ) -> io::Result<()> {
        let access = match role {
            Role::Review => program.to_review,
            Role::Fix => program.to_fix,
        };
        let quoted = serde_json::Value::from(installation(file).to_string_lossy()).to_string();
        for argument in program.arguments.iter().chain(access) {
            self.command.arg(argument.replace(INSTALLATION, &quoted));
        }
        self.command.envs(program.environment.iter().copied());
        for (name, text) in (program.settings)(role) {
            let file = copies.reviewed.join(name);
            fs::create_dir_all(file.parent().unwrap_or(&copies.reviewed))?;
            fs::write(file, text)?;
        }
        Ok(())
    }

    /// The configuration's model and effort go before the user's own.
    fn log_in(
        &mut self,
        program: &Program,
        reviewer: &Reviewer,
        login: Login,
        copies: &Copies,
    ) -> io::Result<()> {
        if let Some(model) = &reviewer.model {
            self.command
                .arg(format!("{}={model}", program.model_option));
        }
        self.model = reviewer.model.clone().or(login.model);
        let effort = reviewer.effort.map(|effort| effort.word());
        let effort = effort.or(login.effort.as_deref()).or(program.usual_effort);
        if let (Some(option), Some(effort)) = (program.effort_option, effort) {
            self.command.arg(format!("{option}={effort}"));
        }

        self.carried = login.variables;
        self.command.args(login.arguments);
        // Where the login is a GitHub token, this one variable is not withheld.
        if program.permission.is_some()
            && let Some(token) = std::env::var_os(program.secret)
        {
            self.command.env(program.secret, token);
        }
        if let Some((option, json)) = login.settings {
            self.pass_file(option, save(json, copies)?);
        }
        if let Some(home) = login.home {
            let folder = tempfile::tempdir_in(copies.root())?;
            fs::write(folder.path().join(home.file), home.content.to_string())?;
            self.command.env(home.variable, folder.path());
            self.home = Some(folder);
        }
        Ok(())
    }

    fn describe_answer(&mut self, program: &Program, job: &Job, copies: &Copies) -> io::Result<()> {
        if let OnInvalid::Fail = job.on_invalid {
            self.command.envs(program.without_repair.iter().copied());
        }
        if let Some(option) = program.usage_option {
            let file = save("", copies)?;
            self.command.arg(option).arg(&file);
            self.usage = Some(file);
        }
        if job.is_prose {
            return Ok(());
        }
        let schema = job.schema.schema(program.dialect);
        match program.schema_option {
            SchemaOption::Text(option) => {
                self.command.arg(option).arg(schema.to_string());
            }
            SchemaOption::File(option) => self.pass_file(option, save(schema, copies)?),
            SchemaOption::None => {}
        }
        Ok(())
    }

    fn pass_file(&mut self, option: &str, file: TempPath) {
        self.command.arg(option).arg(&file);
        self.files.push(file);
    }

    /// What it wrote about its last run. Figures that cannot be read are unknown, and cost no answer.
    pub fn take_usage(&self) -> Option<Usage> {
        let file = self.usage.as_ref()?;
        let source = files::read_up_to(file, limits::FILE_BYTES).ok()?.ok()?;
        if source.text().trim().is_empty() {
            return None;
        }
        fs::write(file, "").ok()?;
        if self.program.is_some() {
            return envelope::usage_in_file(source.text());
        }
        match serde_json::from_str(source.text()) {
            Ok(usage) => Some(usage),
            Err(error) => {
                console::complain(&format!(
                    "warning: the file in REVIEW_GATE_USAGE is ignored: {error}\n"
                ));
                None
            }
        }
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
        "REVIEW_GATE_EFFORT",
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

/// npm puts a program's launcher and its native binary in different packages of one `node_modules`.
fn installation(file: &Path) -> PathBuf {
    let real = file.canonicalize().unwrap_or_else(|_| file.into());
    let packages = real
        .ancestors()
        .filter(|folder| folder.ends_with("node_modules"))
        .last();
    packages.or(real.parent()).unwrap_or(&real).into()
}
