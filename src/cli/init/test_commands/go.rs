//! Go: each module by itself, since `./...` stops at the next `go.mod`.

use super::project::Project;
use super::suite::{Found, Suite, Tool};

/// `go test` writes no JUnit.
const GOTESTSUM: Tool = Tool {
    program: "gotestsum",
    install: r#"GOBIN="$HOME/.local/bin" go install gotest.tools/gotestsum@v1.13.0"#,
};

pub fn find(project: &Project, found: &mut Found) {
    let manifests = project.manifests(&["go.mod"]);
    for manifest in &manifests {
        let files = project.own_files(manifest, &manifests);
        if !files.iter().any(|file| file.ends_with("_test.go")) {
            continue;
        }
        // Without `-count`, a second run would be the first one's result again.
        let command = r#"gotestsum --junitfile="{report}" -- -count=1 ./..."#;
        let mut suite = Suite::new(manifest, command);
        if !files.contains(&"vendor/modules.txt") {
            suite.set_up_with("go mod download");
        }
        suite.lint_with("go vet ./...");
        suite.tool = Some(GOTESTSUM);
        found.suites.push(suite);
    }
}
