//! macOS's sandbox: a profile of what may be read and written. It cannot move a folder to another path.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::sandbox::SEATBELT;
use super::view::View;

/// `own` are the bench's folders, and `lent` what its git needs. The command's words are still to be added.
pub fn command(view: &View, own: &[PathBuf], lent: &[PathBuf], has_network: bool) -> Command {
    let mut command = Command::new(SEATBELT);
    command.arg("-p").arg(profile(view, own, lent, has_network));
    command
}

/// Of the rules that match, the last one wins.
fn profile(view: &View, own: &[PathBuf], lent: &[PathBuf], has_network: bool) -> String {
    let mut profile = String::from("(version 1)\n(allow default)\n(deny file-write*)\n");
    let mut rule = |action: &str, path: &Path| {
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        let escaped = real
            .to_string_lossy()
            .replace('\\', "\\\\")
            .replace('"', "\\\"");
        profile += &format!("({action} (subpath \"{escaped}\"))\n");
    };
    // Only their contents, since programs look at each folder above their own.
    for folder in view.hidden.iter().chain(&view.home) {
        rule("deny file-read-data", folder);
    }
    for path in view.shown.iter().chain(lent) {
        rule("allow file-read-data", path);
    }
    for file in &view.blanked {
        rule("deny file-read-data", file);
    }
    for folder in own.iter().map(PathBuf::as_path).chain([Path::new("/dev")]) {
        rule("allow file-read-data file-write*", folder);
    }
    // The keychain, and the ways to have a program started outside.
    profile += "(deny mach-lookup (global-name \"com.apple.SecurityServer\") (global-name \"com.apple.securityd.xpc\"))\n\
        (deny appleevent-send lsopen job-creation)\n(deny network-outbound (remote unix-socket))\n";
    profile += if has_network {
        "(allow network-outbound (literal \"/private/var/run/mDNSResponder\"))\n"
    } else {
        "(deny network-outbound (remote ip))\n(allow network-outbound (remote ip \"localhost:*\"))\n"
    };
    profile
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_exception_follows_its_rule() {
        let view = View {
            home: Some("/Users/a\"b".into()),
            hidden: Vec::new(),
            shown: vec!["/Users/a\"b/.rustup".into()],
            blanked: Vec::new(),
        };
        let profile = profile(&view, &["/bench".into()], &[], false);
        let places = [
            "(deny file-write*)",
            "(deny file-read-data (subpath \"/Users/a\\\"b\"))",
            "(allow file-read-data (subpath \"/Users/a\\\"b/.rustup\"))",
            "(allow file-read-data file-write* (subpath \"/bench\"))",
            "(deny network-outbound (remote ip))",
        ]
        .map(|rule| profile.find(rule).unwrap());
        assert!(places.is_sorted(), "{profile}");
    }
}
