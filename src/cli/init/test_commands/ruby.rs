//! Ruby: RSpec or Rake's tests, through Bundler.

use super::project::{Project, folder_of};
use super::suite::{Found, Suite, Tool};
use crate::model::words::regex;

const BUNDLER: Tool = Tool {
    program: "bundle",
    install: "sudo gem install bundler",
};

/// Gems that are missing go into the checkout, and not among the user's.
const SETUP: &str =
    "{ bundle check || { bundle config set --local path vendor/bundle && bundle install; }; }";

const RSPEC_WITH_REPORT: &str =
    r#"bundle exec rspec --format progress --format RspecJunitFormatter --out "{report}" {files}"#;

pub fn find(project: &Project, found: &mut Found) {
    let manifests = project.manifests(&["Gemfile"]);
    for manifest in &manifests {
        let folder = folder_of(manifest);
        let files = project.own_files(manifest, &manifests);
        let has = |pattern: &regex::Regex| files.iter().any(|file| pattern.is_match(file));
        let lists = files
            .iter()
            .filter(|file| regex!(r"^Gemfile$|^[^/]*\.gemspec$").is_match(file));
        let gems: String = lists.map(|file| project.text(folder, file)).collect();

        let command = if has(regex!(r"^spec/.*_spec\.rb$")) {
            if gems.contains("rspec_junit_formatter") {
                RSPEC_WITH_REPORT
            } else {
                let advice = "For a JUnit report, RSpec needs the gem rspec_junit_formatter.";
                found.remarks.push(advice.into());
                "bundle exec rspec"
            }
        } else if !has(regex!(r"^test/.*\.rb$")) {
            continue;
        } else if project.has(folder, "Rakefile") {
            "bundle exec rake test"
        } else {
            found.leave_out(manifest, "no Rakefile says how its tests are run");
            continue;
        };
        let mut suite = Suite::new(manifest, command);
        suite.set_up_with(SETUP);
        if project.has(folder, ".rubocop.yml") && gems.contains("rubocop") {
            suite.lint_with("bundle exec rubocop");
        }
        suite.tool = Some(BUNDLER);
        found.suites.push(suite);
    }
}
