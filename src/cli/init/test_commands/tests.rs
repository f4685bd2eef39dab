use std::collections::BTreeMap;

use super::*;
use crate::model::Testing;

/// Each file is `path` or `path=text`.
fn propose(files: &[&str]) -> TestCommands {
    let files = files
        .iter()
        .map(|file| file.split_once('=').unwrap_or((file, "")));
    let files: BTreeMap<_, _> = files.collect();
    let read = |path: &str| Ok(files[path].to_owned());
    let paths = files.keys().map(|path| path.to_string()).collect();
    TestCommands::of(&Project::new(paths, &read), "")
}

/// The keys as the configuration reads them, one to a line with their words joined, and then the remarks.
fn proposed(files: &[&str]) -> String {
    let commands = propose(files);
    let read: Testing = toml::from_str(&commands.keys()).unwrap();
    let mut text = String::new();
    for (key, words) in [
        ("setup", read.setup),
        ("command", read.command),
        ("lint", read.lint),
        ("report", read.report.map(|glob| vec![glob])),
    ] {
        if let Some(words) = words {
            text += &format!("{key}: {}\n", words.join(" ").trim());
        }
    }
    text + &commands.remarks.join("\n")
}

/// A part that starts with `!` must not be there.
#[track_caller]
fn has(files: &[&str], parts: &[&str]) {
    let text = proposed(files);
    for part in parts {
        match part.strip_prefix('!') {
            Some(part) => assert!(!text.contains(part), "{part}\nis in\n{text}"),
            None => assert!(text.contains(part), "{part}\nis not in\n{text}"),
        }
    }
}

#[track_caller]
fn is_unknown(files: &[&str], remark: &str) {
    assert!(!propose(files).are_known());
    has(files, &[remark, "!command:"]);
}

const PYTEST: &str = "tests/test_a.py";
const VITEST: &str = r#"{"scripts": {"test": "vitest"}}"#;

fn with_scripts(scripts: &str) -> String {
    format!(r#"package.json={{"scripts": {{{scripts}}}}}"#)
}

#[test]
fn pip_installs_the_lists_groups_and_extras_for_tests() {
    has(
        &[
            "requirements.txt",
            "requirements/tests.txt",
            "requirements-dev.txt",
            "requirements-docs.txt",
            PYTEST,
        ],
        &[
            "pytest -r requirements.txt -r requirements/tests.txt\n",
            r#"--junitxml="{report}" {files}"#,
            "!lint",
        ],
    );
    has(
        &[
            "setup.py=extras_require",
            "dev-requirements.txt=ruff==1",
            PYTEST,
        ],
        &[
            "-r dev-requirements.txt -e '.[test,tests,testing,dev]'",
            "ruff check --no-fix",
        ],
    );
    let pyproject = "pyproject.toml=[project.optional-dependencies]\ndocs = []\nqa = ['pytest-cov']\n[dependency-groups]\nstyle = ['ruff>1']";
    has(
        &[pyproject, PYTEST],
        &["--upgrade-deps", "--group style -e '.[qa]'"],
    );
}

#[test]
fn uv_and_poetry_install_the_group_that_has_pytest() {
    let groups =
        "pyproject.toml=[dependency-groups]\ndev = ['ruff']\ndocs = []\ntests = ['pytest']";
    has(
        &[groups, "uv.lock", PYTEST],
        &[
            "setup: uv sync --group tests --group dev\n",
            "command: uv run --no-sync python -m pytest",
            "lint: uv run --no-sync ruff check",
        ],
    );
    has(
        &["pyproject.toml", "uv.lock", PYTEST],
        &["uv sync && uv pip install pytest"],
    );
    let poetry = "pyproject.toml=[tool.poetry.group.dev]\noptional = true\ndependencies.pytest = '8'\n[tool.poetry.group.docs.dependencies]";
    has(
        &[poetry, PYTEST],
        &[
            "true poetry install --with dev\n",
            "command: poetry run python -m pytest",
        ],
    );
}

#[test]
fn the_members_of_a_uv_workspace_share_its_environment() {
    let root = "pyproject.toml=[tool.uv.workspace]\n[dependency-groups]\ndev = ['pytest']";
    has(
        &[
            root,
            PYTEST,
            "libs/x/pyproject.toml",
            "libs/x/tests/test_a.py",
        ],
        &[
            "uv sync --all-packages",
            "--ignore=libs/x",
            "(cd libs/x && uv run",
            "!(cd libs/x && uv sync",
        ],
    );
}

#[test]
fn a_test_script_keeps_its_options_and_its_build_and_loses_its_linters() {
    for (scripts, command) in [
        (
            r#""test": "vitest run --coverage""#,
            "npx vitest run --coverage --watch=false",
        ),
        (
            r#""test": "TZ=UTC vitest""#,
            "env TZ=UTC npx vitest --watch=false",
        ),
        (
            r#""test": "xo && nyc mocha -R dot""#,
            "npx nyc mocha -R dot --reporter xunit",
        ),
        (
            r#""test": "mocha", "pretest": "eslint .""#,
            "npx mocha --reporter",
        ),
        (
            r#""test": "mocha", "pretest": "tsc""#,
            "sh -c npm run pretest && npx mocha",
        ),
        (
            r#""test": "node --test a/*.js""#,
            "sh -c node --test-reporter=spec",
        ),
        (
            r#""test": "npm run lint && npm run build && npm run unit", "lint": "x", "build": "tsc", "unit": "vitest""#,
            "sh -c npm run build && npx vitest",
        ),
    ] {
        has(
            &[&with_scripts(scripts)],
            &[&format!("command: {command}"), "{report}"],
        );
    }
}

#[test]
fn a_script_that_is_not_understood_runs_as_it_is() {
    for scripts in [
        r#""test": "ava""#,
        r#""test": "jest && vitest""#,
        r#""test": "jest | tee log""#,
        r#""test": "node build.js && jest""#,
        r#""test": "vitest watch""#,
        r#""test": "npm test""#,
        r#""test": "npm run test:a && jest", "test:a": "tap""#,
    ] {
        has(
            &[&with_scripts(scripts)],
            &["command: npm run test\n", "counts as one test"],
        );
    }
}

#[test]
fn each_package_manager_is_known_by_its_name_or_its_lockfile() {
    let jest = with_scripts(r#""test": "jest", "lint": "eslint .""#);
    has(
        &[&jest, "package-lock.json"],
        &[
            "npm ci &&\nnpm install --no-save",
            "npx jest",
            "lint: npm run lint",
        ],
    );
    has(
        &[&jest, "pnpm-lock.yaml"],
        &["pnpm install", "pnpm exec jest"],
    );
    has(
        &[&jest, "yarn.lock"],
        &["yarn install", "yarn run jest", "{report}"],
    );
    has(
        &[&jest, "yarn.lock", ".yarnrc.yml"],
        &["command: yarn run test\n"],
    );
    let yarn = r#"package.json={"packageManager": "yarn@4.9.1", "scripts": {"test": "jest"}, "devDependencies": {"jest-junit": "16"}}"#;
    has(
        &[yarn],
        &[
            "setup: yarn install\n",
            "--reporters=jest-junit --ci {files}",
        ],
    );
    assert_eq!(propose(&[yarn]).tools()[0].program, "yarn");
    is_unknown(&[&jest, "bun.lock"], "not npm, pnpm or Yarn");
}

#[test]
fn each_member_of_a_workspace_is_tested_after_what_it_needs_is_built() {
    let members = [
        r#"packages/a/package.json={"name": "a", "scripts": {"test": "vitest", "build": "tsc"}, "dependencies": {"b": "*"}}"#,
        r#"packages/b/package.json={"name": "b", "scripts": {"test": "vitest"}, "dependencies": {"a": "*"}}"#,
    ];
    let for_pnpm = "pnpm-workspace.yaml=packages:\n  - './packages/*'";
    let root = with_scripts(r#""test": "pnpm -r test""#);
    has(
        &[&root, for_pnpm, members[0], members[1]],
        &[
            "setup: pnpm install --config.confirmModulesPurge=false\n",
            "(cd packages/a && pnpm exec vitest",
            "(cd packages/b && (cd ../../packages/a && pnpm run build) && pnpm exec vitest",
            "{report}/2.xml",
        ],
    );
    let root = r#"package.json={"workspaces": ["packages/*"], "scripts": {"test": "vitest"}}"#;
    has(
        &[root, members[0], members[1]],
        &["command: npx vitest", "!packages"],
    );
}

#[test]
fn cargo_tests_a_whole_workspace_and_go_each_module() {
    let files = [
        "Cargo.toml=[workspace]\nexclude = ['c']",
        "a/Cargo.toml",
        "a/src/lib.rs",
        "fuzz/Cargo.toml",
    ];
    has(&files, &["nextest run --workspace", "--doc", "!cd "]);
    has(&[files[0], "c/Cargo.toml"], &["(cd c && printf", "!--doc"]);
    has(
        &[
            "go.mod",
            "a_test.go",
            "tools/go.mod",
            "v2/go.mod",
            "v2/a_test.go",
        ],
        &["(cd v2 && gotestsum", "(cd v2 && go vet", "!tools"],
    );
}

#[test]
fn maven_and_gradle_write_reports_where_they_choose() {
    let test = "core/src/test/java/ATest.java";
    has(
        &["pom.xml", "mvnw", "core/pom.xml", test],
        &["command: ./mvnw", "report: **/surefire-reports/", "!cd "],
    );
    has(
        &["settings.gradle.kts", "core/build.gradle.kts", test],
        &["command: gradle", "report: **/test-results/"],
    );
    has(
        &["core/pom.xml", test, "b/build.gradle", "b/src/test/A.kt"],
        &["report: {**/test-results/**/TEST-*.xml,**/sure"],
    );
    is_unknown(
        &["build.gradle", test, "core/src/main/AndroidManifest.xml"],
        "Android",
    );
}

#[test]
fn rspec_reports_only_with_its_formatter() {
    has(
        &[
            "Gemfile",
            "a.gemspec=rspec_junit_formatter",
            "spec/a_spec.rb",
        ],
        &["--out {report} {files}"],
    );
    has(
        &["Gemfile", "spec/a_spec.rb"],
        &["command: bundle exec rspec\n", "rspec_junit_formatter"],
    );
    has(
        &["Gemfile", "Rakefile", "test/a.rb"],
        &["command: bundle exec rake test\n"],
    );
}

#[test]
fn a_package_json_does_not_hide_the_projects_own_tests() {
    let stub = with_scripts(r#""test": "echo \"Error: no test specified\" && exit 1""#);
    has(
        &[&stub, "setup.py", PYTEST],
        &["pytest", "!npm", "!left out"],
    );
    has(
        &[
            &with_scripts(r#""test": "tap""#),
            "pom.xml",
            "src/test/A.java",
        ],
        &[
            "command: mvn",
            "package.json is left out: its tests write no JUnit report.",
        ],
    );
    has(
        &[
            &format!("web/package.json={VITEST}"),
            "api/setup.py",
            "api/test_a.py",
        ],
        &[
            r#"touch "{report}/1.xml" "{report}/2.xml""#,
            "(cd api && . .venv-tests",
            "(cd web && npx vitest",
            "exit ${failed:-0}",
            "!{files}",
        ],
    );
}

#[test]
fn any_folders_name_is_one_word() {
    for folder in ["my app", "-x", "支払い", "a'''\u{7f}$(b)"] {
        let text = proposed(&[&format!("{folder}/package.json={VITEST}")]);
        let (_, rest) = text.split_once("(cd ").unwrap();
        let (word, _) = rest.split_once(" && ").unwrap();
        assert!(!word.starts_with('-'));
        assert_eq!(
            shlex::split(word.trim_start_matches("./")).unwrap(),
            [folder]
        );
    }
}

#[test]
fn what_is_not_known_gets_no_command() {
    is_unknown(
        &["Makefile", "examples/a/Cargo.toml", "docs/requirements.txt"],
        "",
    );
    is_unknown(
        &["package.json={"],
        "package.json is left out: it is not JSON",
    );
    is_unknown(&["pyproject.toml=[", PYTEST], "is not TOML");
    is_unknown(&["requirements.txt", "manage.py", PYTEST], "Django");
    let member = format!("a/package.json={VITEST}");
    is_unknown(
        &["package.json={}", "pnpm-workspace.yaml=```yaml", &member],
        "is not YAML",
    );
    is_unknown(&["Pipfile", PYTEST], "Pipenv");
    is_unknown(&["setup.py", "tests.py"], "by their names");
    let many = Vec::from_iter((0..21).map(|number| format!("{number}/Cargo.toml")));
    is_unknown(
        &Vec::from_iter(many.iter().map(String::as_str)),
        "There are 21 projects",
    );
}
