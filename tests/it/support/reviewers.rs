//! Shell scripts that stand in for reviewers. They keep their notes beside the repository, in `$LAB`.

use std::fs;
use std::process::Command;

use super::{Pr, Ran, clean, run};

/// Notes the call, and leaves the prompt, arguments and variables where a test can read them.
const NOTE_THE_CALL: &str = r#"#!/bin/sh
me=$LAB/${0##*/}
echo "${0##*/}" >>"$LAB/calls"
cat >"$me.prompt"
printf '%s\n' "$@" >"$me.args"
env >"$me.env"
"#;

/// Shell that prints this text.
pub fn prints(text: impl ToString) -> String {
    format!("cat <<'THE_END'\n{}\nTHE_END\n", text.to_string())
}

impl Pr {
    /// Another process writes it. A file that this one had open could be busy, in another test's new child.
    pub fn script(&mut self, path: &str, text: &str) -> &mut Self {
        let draft = self.outside("script");
        let script = self.root().join(path);
        fs::write(&draft, text).unwrap();
        fs::create_dir_all(script.parent().unwrap()).unwrap();
        run(clean("install").args([&draft, &script]), "").exits(0);
        fs::remove_file(draft).unwrap();
        self
    }

    /// Puts a program of this name first on PATH.
    pub fn stand_in(&mut self, name: &str, shell: impl AsRef<str>) -> &mut Self {
        self.script(
            &format!("../bin/{name}"),
            &format!("{NOTE_THE_CALL}{}\n", shell.as_ref()),
        )
    }

    pub fn lab_variables(&self) -> [(&'static str, String); 4] {
        fs::create_dir_all(self.outside("tmp")).unwrap();
        let path = |name| self.outside(name).display().to_string();
        let programs = format!("{}:{}", path("bin"), std::env::var("PATH").unwrap());
        [
            ("PATH", programs),
            ("LAB", path("")),
            ("TMPDIR", path("tmp")),
            ("XDG_CACHE_HOME", path("cache")),
        ]
    }

    /// `review`, with the fake's variables if it is given `--pr`.
    pub fn review_command(&self, options: &[&str]) -> Command {
        self.lab_command(&[&["review"], options].concat())
    }

    pub fn ask(&self, options: &[&str]) -> Ran {
        run(&mut self.review_command(options), "")
    }

    /// A file that a stand-in wrote, or nothing.
    pub fn noted(&self, name: &str) -> String {
        fs::read_to_string(self.outside(name)).unwrap_or_default()
    }

    /// The stand-ins that were started, in order.
    pub fn calls(&self) -> Vec<String> {
        self.noted("calls").lines().map(Into::into).collect()
    }
}
