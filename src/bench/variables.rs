//! The variables that a project's commands get. A name says nothing about a secret, so only known ones pass.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use crate::model::Testing;

/// Each names files or folders of a toolchain, which a sandbox has to show.
const PLACES: &str = "LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH \
    PYTHONPATH VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT NODE_PATH NVM_DIR VOLTA_HOME PNPM_HOME GOROOT GOPATH GOMODCACHE \
    CARGO_HOME RUSTUP_HOME JAVA_HOME M2_HOME MAVEN_HOME GRADLE_HOME ANDROID_HOME GEM_HOME GEM_PATH RBENV_ROOT \
    ASDF_DIR ASDF_DATA_DIR DOTNET_ROOT SDKROOT DEVELOPER_DIR SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS \
    REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO";

const SETTINGS: &str = "PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE CI CC CXX CFLAGS CXXFLAGS LDFLAGS \
    PYENV_VERSION PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONUTF8 NODE_OPTIONS GOFLAGS GOTOOLCHAIN CGO_ENABLED \
    RUSTUP_TOOLCHAIN RUSTFLAGS RBENV_VERSION SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE APPDATA \
    LOCALAPPDATA PROGRAMDATA PROGRAMFILES";

/// How registries are reached. An address may hold a password.
const NETWORK: &str = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS \
    PIP_TRUSTED_HOST UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_NATIVE_TLS NPM_CONFIG_REGISTRY YARN_NPM_REGISTRY_SERVER \
    COREPACK_NPM_REGISTRY COREPACK_INTEGRITY_KEYS GOPROXY GOPRIVATE GOSUMDB GONOSUMDB";

pub type Variables = BTreeMap<OsString, OsString>;

pub fn passed(testing: &Testing, is_setup: bool) -> Variables {
    among(env::vars_os(), testing, is_setup)
}

fn among(
    all: impl Iterator<Item = (OsString, OsString)>,
    testing: &Testing,
    is_setup: bool,
) -> Variables {
    let passes = |(name, value): &(OsString, OsString)| {
        let upper = name.to_string_lossy().to_uppercase();
        let is_in = |list: &str| list.split(' ').any(|listed| listed == upper);
        if is_in(NETWORK) && (is_setup || testing.network && !value.to_string_lossy().contains('@'))
        {
            return true;
        }
        let is_listed = testing.env.iter().any(|listed| name == listed.as_str());
        is_listed || is_in(PLACES) || is_in(SETTINGS) || upper.starts_with("LC_")
    };
    all.filter(passes).collect()
}

/// The files and folders that the user's toolchain variables name.
pub fn places() -> Vec<PathBuf> {
    PLACES.split(' ').flat_map(listed_in).collect()
}

/// The absolute paths in a variable that is a list of them.
pub fn listed_in(name: &str) -> Vec<PathBuf> {
    let list = env::var_os(name).unwrap_or_default();
    let paths = env::split_paths(&list);
    paths.filter(|path| path.is_absolute()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_known_or_listed_passes() {
        let all = "PATH=/bin LC_ALL=C MYSQL_PWD=a SENTRY_DSN=b SLACK_WEBHOOK_URL=c STRIPE_SK=d SSH_AUTH_SOCK=e \
            DB_URL=f https_proxy=http://proxy PIP_INDEX_URL=https://me:pw@index";
        let names = |network, is_setup| {
            let pairs = all.split(' ').filter_map(|pair| pair.split_once('='));
            let testing = Testing {
                env: vec!["DB_URL".into()],
                network,
                ..Testing::default()
            };
            let kept = among(pairs.map(|(a, b)| (a.into(), b.into())), &testing, is_setup);
            Vec::from_iter(kept.keys().map(|name| name.to_string_lossy())).join(" ")
        };
        assert_eq!(names(false, false), "DB_URL LC_ALL PATH");
        assert_eq!(names(true, false), "DB_URL LC_ALL PATH https_proxy");
        assert_eq!(
            names(false, true),
            "DB_URL LC_ALL PATH PIP_INDEX_URL https_proxy"
        );
    }
}
