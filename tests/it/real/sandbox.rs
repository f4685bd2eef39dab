//! The bench under the real bubblewrap: as it is, and as a version that cannot stack folders.

use std::net::TcpListener;

use crate::fixing::bench::{demanding, lands_in};
use crate::support::{Pr, binary, locate};

const WITHOUT_LAYERS: &str = r#"#!/bin/sh
case "$*" in *--overlay*) echo 'Unknown option --overlay-src' >&2; exit 1;; esac
exec 'BWRAP' "$@"
"#;

/// Each line of the test holds only in a sandbox. The hook is that test too.
fn confined(prepare: impl Fn(&mut Pr)) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let checks = format!(
        r#"[ "$PWD" = "${{LAB%/}}/shop" ]; [ ! -e "$HOME/.aws" ]; [ ! -e "$HOME/.npmrc" ]; [ ! -e "$LAB/calls" ]
        grep toolchain "$HOME/.rustup/version"; [ -z "$(git config remote.origin.url)" ]
        echo changed >"$HOME/.profile"; echo changed >"$VIRTUAL_ENV/installed"
        touch "$LAB/escaped" || true; echo changed >"$HOME/.rustup/other" || true
        timeout 2 bash -c ': >/dev/tcp/127.0.0.1/{port}' && exit 1; true"#
    );
    let mut pr = demanding(&checks);
    pr.write("../home/.aws/credentials", "secret")
        .write("../home/.npmrc", "secret")
        .write("../home/.rustup/version", "toolchain")
        .write("../venv/pyvenv.cfg", "")
        .script(
            ".git/hooks/pre-commit",
            "#!/bin/sh\nexec sh tests/needs.sh\n",
        );
    prepare(&mut pr);
    let mut fix = binary(&pr.root(), &["fix", "--loop"]);
    fix.envs(pr.lab_variables())
        .env("HOME", pr.outside("home"))
        .env("VIRTUAL_ENV", pr.outside("venv"));
    lands_in(&pr, &mut fix);
    for name in [
        "escaped",
        "home/.profile",
        "home/.rustup/other",
        "venv/installed",
    ] {
        assert!(!pr.outside(name).exists(), "{name}");
    }
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());
}

#[test]
#[ignore = "run by scripts/runners/run.sh"]
fn tests_and_hooks_reach_nothing_of_the_users() {
    confined(|_| {});
}

#[test]
#[ignore = "run by scripts/runners/run.sh"]
fn nor_do_they_where_folders_cannot_be_stacked() {
    confined(|pr| {
        let real = locate("bwrap");
        // By its bare name, the script would start itself without end.
        assert!(real.is_file(), "bubblewrap is not on PATH");
        let script = WITHOUT_LAYERS.replace("BWRAP", &real.to_string_lossy());
        pr.script("../bin/bwrap", &script);
    });
}
