//! Maven and Gradle: the outermost build, which holds its modules.
//!
//! Both fetch a part of what tests need only once tests run. So `setup` runs them, whatever their result, and cleans up.

use super::project::{Project, below, folder_of};
use super::suite::{Found, Suite};
use crate::model::words::regex;

/// Of a project that has both, Maven is taken.
const MANIFESTS: [&str; 5] = [
    "pom.xml",
    "settings.gradle.kts",
    "settings.gradle",
    "build.gradle.kts",
    "build.gradle",
];

pub fn find(project: &Project, found: &mut Found) {
    let mut builds: Vec<&str> = Vec::new();
    for manifest in project.manifests(&MANIFESTS) {
        let folder = folder_of(manifest);
        if builds.iter().any(|outer| below(outer, folder).is_some()) {
            continue;
        }
        builds.push(folder);
        let is_test =
            |file| regex!(r"(?i)(^|/)\w*tests?/.*\.(java|kt|scala|groovy)$").is_match(file);
        if !project.files_in(folder).any(is_test) {
            continue;
        }
        match manifest.ends_with("pom.xml") {
            true => found.suites.push(maven(project, manifest)),
            false => found.add(manifest, gradle(project, manifest)),
        }
    }
}

fn program(project: &Project, manifest: &str, wrapper: &str, installed: &str) -> String {
    match project.has(folder_of(manifest), wrapper) {
        true => format!("./{wrapper}"),
        false => installed.into(),
    }
}

fn maven(project: &Project, manifest: &str) -> Suite {
    let maven = program(project, manifest, "mvnw", "mvn");
    // Else a failing test would keep the later modules from running theirs.
    let maven = format!("{maven} --batch-mode -Dmaven.test.failure.ignore");
    let mut suite = Suite::new(manifest, format!("{maven} --offline test"));
    suite.set_up_with(&format!("{maven} --fail-never test clean"));
    suite.report = Some("**/surefire-reports/TEST-*.xml");
    suite
}

fn gradle(project: &Project, manifest: &str) -> Result<Suite, String> {
    let needs_more = |file| regex!(r"AndroidManifest\.xml$|(^|/)src/commonMain/").is_match(file);
    if project.files_in(folder_of(manifest)).any(needs_more) {
        return Err("an Android or multiplatform build has a test task for each target".into());
    }
    let gradle = program(project, manifest, "gradlew", "gradle");
    // With its cache, a second run would be the first one's result again.
    let gradle = format!("{gradle} --no-daemon --no-build-cache --continue");
    let mut suite = Suite::new(manifest, format!("{gradle} --offline cleanTest test"));
    suite.set_up_with(&format!("{{ {gradle} test; {gradle} clean; }}"));
    suite.report = Some("**/test-results/**/TEST-*.xml");
    Ok(suite)
}
