//! Node: each package's `test` script, under npm, pnpm or Yarn, with their workspaces.

use serde_json::Value;

use super::node_script::{self, Manager};
use super::project::{Project, folder_of, inner_folders, join};
use super::shell::in_folder;
use super::suite::{Found, Suite, Tool};
use crate::model::Globs;
use crate::model::words::regex;

/// It brings the pnpm or Yarn that the project names.
const COREPACK: &str = "npm install --global --force corepack";

const MANIFEST: &str = "package.json";

pub fn find(project: &Project, found: &mut Found) {
    let manifests = project.manifests(&[MANIFEST]);
    let mut in_a_workspace = Vec::new();
    for manifest in &manifests {
        let folder = folder_of(manifest);
        if in_a_workspace.contains(&folder.to_owned()) {
            continue;
        }
        let root = match Package::read(project, folder) {
            Ok(root) => root,
            Err(why) => {
                found.leave_out(manifest, &why);
                continue;
            }
        };
        let globs = match root.workspace_globs(project) {
            Ok(globs) => globs,
            Err(why) => {
                found.leave_out(manifest, &why);
                // Any of them may be a member, which cannot be installed by itself.
                let inner = inner_folders(manifest, &manifests);
                in_a_workspace.extend(inner.iter().map(|inner| join(folder, inner)));
                continue;
            }
        };
        let mut members = Vec::new();
        for inner in inner_folders(manifest, &manifests) {
            if !globs.matches(inner) {
                continue;
            }
            let member = join(folder, inner);
            match Package::read(project, &member) {
                Ok(package) => members.push(package),
                Err(why) => found.leave_out(&join(&member, MANIFEST), &why),
            }
            in_a_workspace.push(member);
        }
        add_workspace(project, &root, &members, found);
    }
}

/// A package without members is a workspace of one.
fn add_workspace(project: &Project, root: &Package, members: &[Package], found: &mut Found) {
    let runs_members = |script: &str| {
        regex!(
            r"--workspaces?\b|--recursive|--filter|\s-(r|ws)\b|\bworkspaces? |\b(turbo|lerna|nx)\b"
        )
        .is_match(script)
    };
    let mut tested = match root.test_script() {
        Some(script) if !runs_members(script) => vec![root],
        _ => Vec::from_iter(members),
    };
    tested.retain(|package| package.test_script().is_some());
    if tested.is_empty() {
        tested.extend(root.test_script().map(|_| root));
    }
    for package in tested {
        let manifest = join(&package.folder, MANIFEST);
        let suite = root.manager(project).map(|manager| {
            let mut suite = node_script::suite(&manifest, &package.json, manager);
            let install = root.install(project, manager);
            suite.setup.insert(0, in_folder(&root.folder, install));
            if package.folder != root.folder {
                build_first(&mut suite, package, members, manager);
            }
            let linted = [root, package].into_iter().find(|it| it.has_lint());
            suite.lint = linted.map(|it| in_folder(&it.folder, &format!("{manager} run lint")));
            suite.tool = (manager != Manager::Npm).then(|| Tool {
                program: manager.program(),
                install: COREPACK,
            });
            suite
        });
        found.add(&manifest, suite);
    }
}

/// A member loads what the members that it depends on have built.
fn build_first(suite: &mut Suite, package: &Package, members: &[Package], manager: Manager) {
    let mut needed = Vec::new();
    package.list_needed(members, &mut Vec::new(), &mut needed);
    let up = "../".repeat(package.folder.split('/').count());
    let mut builds = String::new();
    for member in needed.iter().filter(|it| it.script("build").is_some()) {
        let folder = format!("{up}{}", member.folder);
        builds += &in_folder(&folder, &format!("{manager} run build"));
        builds += " && ";
    }
    suite.command.insert_str(0, &builds);
}

struct Package {
    folder: String,
    json: Value,
}

impl Package {
    fn read(project: &Project, folder: &str) -> Result<Self, String> {
        let json = serde_json::from_str(&project.read(folder, MANIFEST)?);
        Ok(Self {
            folder: folder.into(),
            json: json.map_err(|error| format!("it is not JSON ({error})"))?,
        })
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.json["scripts"][name].as_str()
    }

    fn test_script(&self) -> Option<&str> {
        // `npm init` writes one that only prints that there is none.
        let is_stub =
            |script: &str| regex!(r"^(echo [^&]*(&& *)?)?(exit \d|true)?$").is_match(script);
        self.script("test").filter(|script| !is_stub(script.trim()))
    }

    /// One that rewrites the code would pass what the project's own check refuses.
    fn has_lint(&self) -> bool {
        let rewrites = |script| regex!(r"--(fix|write)\b").is_match(script);
        self.script("lint").is_some_and(|script| !rewrites(script))
    }

    /// Adds the members that this one depends on, each after its own.
    fn list_needed<'m>(
        &self,
        members: &'m [Self],
        seen: &mut Vec<String>,
        needed: &mut Vec<&'m Self>,
    ) {
        seen.push(self.folder.clone());
        for member in members {
            let name = member.json["name"].as_str().unwrap_or_default();
            if node_script::depends_on(&self.json, name) && !seen.contains(&member.folder) {
                member.list_needed(members, seen, needed);
                needed.push(member);
            }
        }
    }

    fn workspace_globs(&self, project: &Project) -> Result<Globs, String> {
        let listed = &self.json["workspaces"];
        let listed = listed.as_array().or(listed["packages"].as_array());
        let mut globs = Vec::from_iter(listed.into_iter().flatten().filter_map(Value::as_str));
        let for_pnpm = project.read(&self.folder, "pnpm-workspace.yaml")?;
        let documents = yaml_rust2::YamlLoader::load_from_str(&for_pnpm)
            .map_err(|error| format!("pnpm-workspace.yaml is not YAML ({error})"))?;
        for document in &documents {
            let listed = document["packages"].as_vec().into_iter().flatten();
            globs.extend(listed.filter_map(|glob| glob.as_str()));
        }
        let plain = |glob: &str| glob.replacen("./", "", 1).trim_end_matches('/').to_owned();
        Ok(Globs::new(globs.into_iter().map(plain).collect()))
    }

    fn manager(&self, project: &Project) -> Result<Manager, String> {
        let has = |name| project.has(&self.folder, name);
        let named = self.json["packageManager"].as_str().unwrap_or_default();
        let (name, version) = named.split_once('@').unwrap_or((named, ""));
        let is_modern = has(".yarnrc.yml") || !version.is_empty() && !version.starts_with("1.");
        let yarn = if is_modern {
            Manager::Yarn
        } else {
            Manager::ClassicYarn
        };
        match name {
            "npm" => Ok(Manager::Npm),
            "pnpm" => Ok(Manager::Pnpm),
            "yarn" => Ok(yarn),
            "" if has("pnpm-lock.yaml") || has("pnpm-workspace.yaml") => Ok(Manager::Pnpm),
            "" if has("yarn.lock") => Ok(yarn),
            "" if has("package-lock.json") || !has("bun.lock") && !has("bun.lockb") => {
                Ok(Manager::Npm)
            }
            _ => Err("its package manager is not npm, pnpm or Yarn".into()),
        }
    }

    fn install(&self, project: &Project, manager: Manager) -> &'static str {
        match manager {
            Manager::Npm if project.has(&self.folder, "package-lock.json") => "npm ci",
            Manager::Npm => "npm install",
            // It would wait for a yes before it replaces the user's `node_modules` in the bench.
            Manager::Pnpm => "pnpm install --config.confirmModulesPurge=false",
            Manager::Yarn | Manager::ClassicYarn => "yarn install",
        }
    }
}
