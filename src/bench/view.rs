//! What of the user's machine a sandbox shows. The home folder is empty but for toolchains, and the rest is read-only.

use std::env;
use std::path::{Path, PathBuf};

use super::variables;
use crate::model::Testing;

/// In the home folder. None of them holds a login.
const TOOLCHAINS: &str = ".cargo/bin .cargo/config.toml .rustup .pyenv .virtualenvs .nvm .volta .bun/bin .deno/bin \
    .asdf .rbenv .rvm .gem/ruby .sdkman .tool-versions go/bin sdk .local/bin .local/lib .local/pipx .local/share/uv/python \
    .local/share/uv/tools .local/share/pipx .local/share/mise .local/share/fnm .local/share/gem .local/share/virtualenvs \
    .local/share/pypoetry .cache/ms-playwright .cache/pre-commit";
/// Likewise: dependencies that a project loads from there. A `setup` has to be able to add to them.
const PACKAGES: &str = ".cargo/registry .cargo/git go/pkg .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper \
    .gradle/jdks .yarn/berry .cache/node .cache/pypoetry .nuget/packages";
/// Likewise: what only saves time, and is of no use unless it can be written to.
const CACHES: &str =
    ".npm/_cacache .cache/pip .cache/uv .cache/go-build .cache/yarn .cache/pnpm .local/share/pnpm";

/// Likewise: where registries are, and often the password for them. Only `setup` gets these.
pub const REGISTRY_SETTINGS: &str = ".npmrc .yarnrc .yarnrc.yml .pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml \
    .config/go/env .m2/settings.xml .gradle/init.gradle .gradle/gradle.properties .bundle/config .gemrc";

/// They hold other programs' files, and sockets such as Docker's and the SSH agent's.
const SHARED_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/run"];

pub struct View {
    /// Without links.
    pub home: Option<PathBuf>,
    /// Folders that look empty. `home` is not among them.
    pub hidden: Vec<PathBuf>,
    /// What shows all the same. None lies in another.
    pub shown: Vec<PathBuf>,
    /// Files in those that must not be read.
    pub blanked: Vec<PathBuf>,
}

impl View {
    /// `private` are more folders to hide. `has_layers` says whether a folder that is shown can be written to without harm.
    pub fn new(testing: &Testing, checkout: &Path, private: &[PathBuf], has_layers: bool) -> Self {
        let home = env::home_dir().and_then(|home| home.canonicalize().ok());
        let home = home.filter(|home| home.parent().is_some());
        let shared = SHARED_FOLDERS.map(PathBuf::from).into_iter();
        let hidden = shared
            .chain([env::temp_dir()])
            .chain(private.iter().cloned());
        let mut hidden: Vec<_> = hidden.filter_map(|path| path.canonicalize().ok()).collect();
        hidden.retain(|path| Some(path) != home.as_ref());
        hidden.sort();
        hidden.dedup();

        let mut view = Self {
            home,
            hidden,
            shown: Vec::new(),
            blanked: Vec::new(),
        };
        view.show_toolchains(testing, has_layers);
        view.show_programs(testing);
        view.shown.retain(|path| !path.starts_with(checkout));
        view.shown.sort();
        view.shown.dedup_by(|inner, outer| inner.starts_with(outer));
        view
    }

    fn show_toolchains(&mut self, testing: &Testing, has_layers: bool) {
        let mut lists = vec![TOOLCHAINS];
        if has_layers || testing.setup.is_none() {
            lists.push(PACKAGES);
        }
        if has_layers {
            lists.push(CACHES);
        }
        let home = self.home.clone().unwrap_or_default();
        if self.home.is_some() {
            for name in lists.into_iter().flat_map(|list| list.split(' ')) {
                self.show(home.join(name));
            }
        }
        for place in variables::places() {
            // Those two are shown in parts.
            if let Ok(real) = place.canonicalize()
                && real != home.join(".cargo")
                && real != home.join("go")
            {
                let logins = ["credentials", "credentials.toml"].map(|name| real.join(name));
                self.blanked
                    .extend(logins.into_iter().filter(|file| file.is_file()));
                self.show(real);
            }
        }
    }

    /// What is on PATH or named by a command, and would be hidden.
    fn show_programs(&mut self, testing: &Testing) {
        let mut paths = variables::listed_in("PATH");
        let prefixes = paths.iter().filter_map(|folder| folder.parent());
        let prefixes = prefixes.filter(|prefix| is_installation(prefix));
        paths.extend(Vec::from_iter(prefixes.map(PathBuf::from)));
        let words = [&testing.setup, &testing.command, &testing.lint];
        let words = words.into_iter().flatten().flatten().map(PathBuf::from);
        paths.extend(words.filter(|word| word.is_absolute()));
        // With systemd it leads into /run.
        paths.push("/etc/resolv.conf".into());
        for path in paths {
            for spelling in path.canonicalize().into_iter().chain([path]) {
                if self.closed().any(|folder| spelling.starts_with(folder)) {
                    self.show(spelling);
                }
            }
        }
    }

    fn closed(&self) -> impl Iterator<Item = &PathBuf> {
        self.hidden.iter().chain(&self.home)
    }

    fn show(&mut self, path: PathBuf) {
        let uncovers = self.closed().any(|folder| folder.starts_with(&path));
        if !uncovers && path.exists() {
            self.shown.push(path);
        }
    }
}

/// Whether the programs in its `bin` need what lies beside them. Any other folder may be a program's own, with its login.
fn is_installation(prefix: &Path) -> bool {
    let has_parts = ["lib", "conda-meta"]
        .iter()
        .any(|name| prefix.join(name).is_dir());
    has_parts && !prefix.ends_with(".local") || prefix.ends_with("node_modules")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::scratch;

    #[test]
    fn a_toolchain_is_shown_whole_and_a_programs_own_folder_is_not() -> anyhow::Result<()> {
        let folder = scratch::folder()?;
        for (file, is_shown) in [
            ("python/lib/os.py", true),
            ("go/conda-meta/history", true),
            ("node_modules/.bin/pnpm", true),
            (".fly/bin/fly", false),
            (".local/lib/a", false),
        ] {
            folder.write(file, "")?;
            let prefix = folder.path().join(file.split('/').next().unwrap_or(file));
            assert_eq!(is_installation(&prefix), is_shown, "{file}");
        }
        Ok(())
    }
}
