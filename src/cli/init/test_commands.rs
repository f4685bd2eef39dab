//! Guesses how a repository's tests are run.

use std::path::Path;

use crate::system::files;

/// The lines for `[fix]`.
pub fn guess(root: &Path) -> Option<String> {
    let has = |name: &str| root.join(name).is_file();
    let (setup, test, test_one): (Option<String>, &str, Option<&str>) = if has("Cargo.toml") {
        (None, "cargo test", Some("cargo test {test}"))
    } else if has("go.mod") {
        (None, "go test ./...", Some("go test ./... -run {test}"))
    } else if let Some((test, test_one)) = node_tests(root) {
        let managers = [
            ("pnpm-lock.yaml", "npx --yes pnpm install"),
            ("yarn.lock", "yarn install"),
            ("package-lock.json", "npm ci"),
        ];
        let install = managers
            .into_iter()
            .find(|(lockfile, _)| has(lockfile))
            .map_or("npm install", |(_, install)| install);
        (Some(install.into()), test, test_one)
    } else if [
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "requirements.txt",
        "pytest.ini",
        "tox.ini",
    ]
    .into_iter()
    .any(has)
    {
        let lists = [
            "requirements.txt",
            "requirements-dev.txt",
            "requirements-test.txt",
        ]
        .into_iter()
        .filter(|name| has(name));
        let lists: String = lists.map(|name| format!(" -r {name}")).collect();
        let is_package = has("setup.py")
            || text(root, "pyproject.toml")
                .is_some_and(|text| text.contains("[project]") || text.contains("[build-system]"));
        let package = if is_package {
            " -e '.[test,tests,dev]'"
        } else {
            ""
        };
        // Pip has read groups since 25.1.
        let (upgrade, group) = test_group(root)
            .map(|name| (" --upgrade-deps", format!(" --group {name}")))
            .unwrap_or_default();
        // In the copy, so that on a laptop no environment of the user's is changed.
        let install = format!(
            "sh -c \"python3 -m venv .venv{upgrade} && .venv/bin/pip install --quiet pytest{lists}{group}{package}\""
        );
        (
            Some(install),
            ".venv/bin/python -m pytest -q",
            Some(".venv/bin/python -m pytest -q {test}"),
        )
    } else {
        return None;
    };
    let line = |(key, command): (&str, Option<&str>)| {
        let words = shlex::split(command?)?
            .into_iter()
            .map(|word| serde_json::Value::from(word).to_string());
        Some(format!("{key} = [{}]", Vec::from_iter(words).join(", ")))
    };
    let keys = [
        ("setup", setup.as_deref()),
        ("test", Some(test)),
        ("test_one", test_one),
    ];
    Some(Vec::from_iter(keys.into_iter().filter_map(line)).join("\n"))
}

fn text(root: &Path, name: &str) -> Option<String> {
    Some(files::read(&root.join(name)).ok()?.ok()?.text().into())
}

fn test_group(root: &Path) -> Option<&'static str> {
    let project: toml::Table = text(root, "pyproject.toml")?.parse().ok()?;
    let groups = project.get("dependency-groups")?;
    ["tests", "test", "dev"]
        .into_iter()
        .find(|name| groups.get(name).is_some())
}

fn node_tests(root: &Path) -> Option<(&'static str, Option<&'static str>)> {
    let package: serde_json::Value = serde_json::from_str(&text(root, "package.json")?).ok()?;
    let uses = |name: &str| {
        ["dependencies", "devDependencies"]
            .iter()
            .any(|list| package[list][name].is_string())
    };
    if uses("vitest") {
        Some(("npx vitest run", Some("npx vitest run {test}")))
    } else if uses("jest") {
        Some(("npx jest", Some("npx jest {test}")))
    } else {
        package["scripts"]["test"]
            .is_string()
            .then_some(("npm test", None))
    }
}
