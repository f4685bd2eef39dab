//! Python: pytest, which also runs unittest's tests, in an environment that uv, Poetry or pip makes.

use super::project::{Project, at, below, folder_of, inner_folders, strings_at};
use super::shell::{in_folder, quote};
use super::suite::{Found, Suite, Tool, distinct};
use crate::model::words::regex;
use crate::model::{FILES, REPORT};

const MANIFESTS: [&str; 7] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "pytest.ini",
    "tox.ini",
    "requirements.txt",
];

const UV: Tool = Tool {
    program: "uv",
    install: "pipx install uv",
};
const POETRY: Tool = Tool {
    program: "poetry",
    install: "pipx install poetry",
};

/// Not `.venv`: the user's may be of another Python, or have no pip.
const ENVIRONMENT: &str = ".venv-tests";

pub fn find(project: &Project, found: &mut Found) {
    let mut manifests = project.manifests(&MANIFESTS);
    // A list of requirements inside a project is a part of it.
    let all = manifests.clone();
    manifests.retain(|manifest| {
        let is_around = |outer: &&str| below(folder_of(outer), folder_of(manifest)).is_some();
        !manifest.ends_with(".txt") || !all.iter().any(is_around)
    });
    for manifest in &manifests {
        let files = project.own_files(manifest, &manifests);
        let is_test = |file: &&str| regex!(r"(^|/)(test_[^/]*|[^/]*_test)\.py$").is_match(file);
        let is_other_test = |file: &&str| regex!(r"(^|/)tests?(/.*)?\.py$").is_match(file);
        match Package::read(project, manifest) {
            Ok(package) if files.iter().any(is_test) || package.names_test_files() => {
                found.add(manifest, package.suite(&manifests));
            }
            Ok(_) if files.iter().any(is_other_test) => {
                found.leave_out(manifest, "pytest would not find its tests by their names");
            }
            Ok(_) => {}
            Err(why) => found.leave_out(manifest, &why),
        }
    }
}

struct Package<'a> {
    project: &'a Project<'a>,
    manifest: &'a str,
    folder: &'a str,
    pyproject: toml::Value,
    /// The folder of the uv workspace that it is in, or its own.
    workspace: &'a str,
}

/// How to get an environment, and run a program in it.
struct Environment {
    setup: String,
    /// It goes before the program's name.
    run: String,
    has_ruff: bool,
    tool: Option<Tool>,
}

impl<'a> Package<'a> {
    fn read(project: &'a Project<'a>, manifest: &'a str) -> Result<Self, String> {
        let folder = folder_of(manifest);
        let mut outer =
            std::iter::successors(Some(folder), |it| (!it.is_empty()).then(|| folder_of(it)));
        let is_workspace = |folder: &&str| {
            let pyproject = project.toml(folder, "pyproject.toml");
            pyproject.is_ok_and(|it| at(&it, "tool.uv.workspace").is_some())
        };
        Ok(Self {
            project,
            manifest,
            folder,
            pyproject: project.toml(folder, "pyproject.toml")?,
            workspace: outer.find(is_workspace).unwrap_or(folder),
        })
    }

    fn has(&self, name: &str) -> bool {
        self.project.has(self.folder, name)
    }

    /// Whether any of its manifests has this text.
    fn mentions(&self, text: &str) -> bool {
        let mut names = MANIFESTS.into_iter().chain(self.requirement_files());
        names.any(|name| self.project.text(self.folder, name).contains(text))
    }

    fn names_test_files(&self) -> bool {
        self.mentions("python_files")
    }

    fn suite(&self, manifests: &[&str]) -> Result<Suite, String> {
        if self.has("manage.py") && !self.mentions("pytest-django") {
            return Err("Django's own runner has its tests, and they may need a database".into());
        }
        let uses_uv = self.project.has(self.workspace, "uv.lock")
            || self.workspace != self.folder
            || at(&self.pyproject, "tool.uv").is_some();
        let uses_poetry = self.has("poetry.lock") || at(&self.pyproject, "tool.poetry").is_some();
        let environment = if uses_poetry && !self.has("uv.lock") {
            self.poetry()
        } else if uses_uv {
            self.uv()
        } else {
            self.pip()?
        };

        let run = &environment.run;
        // With `-m`, a project that is no package finds its own modules.
        let mut command = format!("{run} python -m pytest -q --continue-on-collection-errors");
        for inner in inner_folders(self.manifest, manifests) {
            command += &format!(" --ignore={}", quote(inner));
        }
        command += &format!(" --junitxml=\"{REPORT}\" {FILES}");
        let mut suite = Suite::new(self.manifest, command);
        let setup_folder = if uses_uv { self.workspace } else { self.folder };
        suite.setup = vec![in_folder(setup_folder, &environment.setup)];
        if environment.has_ruff {
            suite.lint_with(&format!("{run} ruff check --no-fix"));
        }
        suite.tool = environment.tool;
        Ok(suite)
    }

    fn uv(&self) -> Environment {
        let root = self.project.toml(self.workspace, "pyproject.toml");
        let root = root.unwrap_or(self.pyproject.clone());
        let mut setup = String::from("uv sync");
        if at(&root, "tool.uv.workspace").is_some() {
            setup += " --all-packages";
        }
        let mut wanted = Wanted::default();
        wanted.note(at(&root, "tool.uv.dev-dependencies"));
        // Members share one environment, so a later one must not take out what an earlier one needs.
        let mut packages = vec![&root];
        if self.workspace != self.folder {
            packages.push(&self.pyproject);
            setup += " --inexact";
        }
        let mut options = Vec::new();
        for pyproject in packages {
            wanted.note(at(pyproject, "project.dependencies"));
            for group in wanted.choose(at(pyproject, "dependency-groups")) {
                options.push(format!(" --group {}", quote(group)));
            }
            for extra in wanted.choose(at(pyproject, "project.optional-dependencies")) {
                options.push(format!(" --extra {}", quote(extra)));
            }
        }
        setup += &distinct(options).concat();
        if !wanted.has_pytest {
            setup += " && uv pip install pytest";
        }
        Environment {
            setup,
            run: "uv run --no-sync".into(),
            has_ruff: wanted.has_ruff,
            tool: Some(UV),
        }
    }

    fn poetry(&self) -> Environment {
        // Else the environment is made in the user's home folder.
        let mut setup = String::from("POETRY_VIRTUALENVS_IN_PROJECT=true poetry install");
        let mut wanted = Wanted::default();
        for list in [
            "project.dependencies",
            "tool.poetry.dependencies",
            "tool.poetry.dev-dependencies",
        ] {
            wanted.note(at(&self.pyproject, list));
        }
        let mut groups = wanted.choose(at(&self.pyproject, "tool.poetry.group"));
        groups.extend(wanted.choose(at(&self.pyproject, "dependency-groups")));
        for group in distinct(groups) {
            setup += &format!(" --with {}", quote(group));
        }
        for table in ["project.optional-dependencies", "tool.poetry.extras"] {
            for extra in wanted.choose(at(&self.pyproject, table)) {
                setup += &format!(" --extras {}", quote(extra));
            }
        }
        if !wanted.has_pytest {
            setup += " && poetry run pip install pytest";
        }
        Environment {
            setup,
            run: "poetry run".into(),
            has_ruff: wanted.has_ruff,
            tool: Some(POETRY),
        }
    }

    fn pip(&self) -> Result<Environment, String> {
        let lists = self.requirement_files();
        let is_package = self.has("setup.py")
            || at(&self.pyproject, "project").is_some()
            || at(&self.pyproject, "build-system").is_some();
        if self.has("Pipfile") && lists.is_empty() {
            return Err("Pipenv installs its dependencies".into());
        }
        let mut wanted = Wanted::default();
        let mut install = String::from("pip install --quiet pytest");
        for list in lists {
            install += &format!(" -r {}", quote(list));
            let text = self.project.text(self.folder, list);
            wanted.has_ruff |= regex!(r"(?m)^ruff\b").is_match(&text);
        }
        let groups = wanted.choose(at(&self.pyproject, "dependency-groups"));
        for group in &groups {
            install += &format!(" --group {}", quote(group));
        }
        // Hatch and PDM have lists of their own.
        for list in [
            "tool.hatch.envs.default.dependencies",
            "tool.hatch.envs.test.dependencies",
            "tool.hatch.envs.hatch-test.extra-dependencies",
            "tool.pdm.dev-dependencies.test",
        ] {
            for requirement in strings_at(&self.pyproject, list) {
                install += &format!(" {}", quote(requirement));
            }
        }
        if is_package {
            install += &format!(" -e {}", quote(&self.with_extras(&mut wanted)));
        }
        // Pip has read groups since 25.1.
        let upgrade = if groups.is_empty() {
            ""
        } else {
            " --upgrade-deps"
        };
        Ok(Environment {
            setup: format!("python3 -m venv{upgrade} {ENVIRONMENT} && {ENVIRONMENT}/bin/{install}"),
            run: format!(". {ENVIRONMENT}/bin/activate &&"),
            has_ruff: wanted.has_ruff,
            tool: None,
        })
    }

    /// The package as pip names it.
    fn with_extras(&self, wanted: &mut Wanted) -> String {
        let mut extras = wanted.choose(at(&self.pyproject, "project.optional-dependencies"));
        // Only running `setup.py` would list its extras, and pip passes over one that is not there.
        if extras.is_empty() && self.mentions("extras_require") {
            extras = vec!["test", "tests", "testing", "dev"];
        }
        match extras.is_empty() {
            true => ".".into(),
            false => format!(".[{}]", extras.join(",")),
        }
    }

    /// The project's own, and those for its tests or else for its development.
    fn requirement_files(&self) -> Vec<&'a str> {
        let is_list = |file: &&str| {
            regex!(r"^(requirements/[\w-]+|(tests?/)?[\w-]*requirements[\w-]*)\.txt$")
                .is_match(file)
        };
        let mut lists = Vec::from_iter(self.project.files_in(self.folder).filter(is_list));
        let for_tests = regex!(r"(^|[/_-])test(s|ing)?(/|[_-]requirements|\.txt)");
        let purpose = match lists.iter().any(|file| for_tests.is_match(file)) {
            true => for_tests,
            false => regex!(r"(^|[/_-])dev(elopment)?([_-]requirements|\.txt)"),
        };
        let own = ["requirements.txt", "requirements/base.txt"];
        lists.retain(|file| own.contains(file) || purpose.is_match(file));
        lists
    }
}

/// What the lists of dependencies that were chosen so far bring.
#[derive(Default)]
struct Wanted {
    has_pytest: bool,
    has_ruff: bool,
}

impl Wanted {
    fn note(&mut self, list: Option<&toml::Value>) {
        self.has_pytest |= list.is_some_and(|list| requires(list, "pytest"));
        self.has_ruff |= list.is_some_and(|list| requires(list, "ruff"));
    }

    /// Of named lists, such as groups or extras: those for tests, and one each for pytest and ruff if they are still missing.
    fn choose<'v>(&mut self, lists: Option<&'v toml::Value>) -> Vec<&'v str> {
        let lists = lists.and_then(toml::Value::as_table);
        let mut lists = Vec::from_iter(lists.into_iter().flatten());
        let is_for_tests = |name: &str| ["test", "tests", "testing"].contains(&name);
        lists.sort_by_key(|(name, _)| (!is_for_tests(name), *name != "dev"));
        let mut chosen = Vec::new();
        for (name, list) in lists {
            if is_for_tests(name)
                || !self.has_pytest && requires(list, "pytest")
                || !self.has_ruff && requires(list, "ruff")
            {
                self.note(Some(list));
                chosen.push(name.as_str());
            }
        }
        chosen
    }
}

/// `list` has requirements, or is one of Poetry's tables. A plugin such as `pytest-cov` brings its program.
fn requires(list: &toml::Value, program: &str) -> bool {
    let names_it = |text: &str| {
        let rest = text.strip_prefix(program);
        rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    match list {
        toml::Value::String(requirement) => names_it(requirement),
        toml::Value::Array(items) => items.iter().any(|item| requires(item, program)),
        toml::Value::Table(table) => match table.get("dependencies") {
            Some(list) => requires(list, program),
            None => table.keys().any(|name| names_it(name)),
        },
        _ => false,
    }
}
