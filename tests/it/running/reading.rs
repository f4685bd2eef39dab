//! What a reviewer is shown of files that are hard to show, and what the comment says of the rest.

use super::parts::{POST, config, lines, prompts, reviewer};
use super::posted;
use crate::support::Pr;
use crate::support::findings::{POSTED, answer};
use crate::support::reviewers::prints;

fn utf16(text: &str) -> Vec<u8> {
    let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    units.flat_map(u16::to_le_bytes).collect()
}

#[test]
fn utf16_and_a_notebook_are_read_and_the_comment_names_what_is_not() {
    let mut pr = posted();
    pr.on_main(|pr| {
        pr.write("AGENTS.md", b"Caf\xe9")
            .file("old.sql", utf16("select 1;\r\nselect 2;\r\n"))
    });
    let picture = "iVBORw0K".repeat(40_000);
    pr.rebase()
        .write("old.sql", utf16("select 1;\r\ndrop table Käufe;\r\n"))
        .write("new.ps1", utf16("Remove-Item C:\\\r\n"))
        .write(
            "plot.ipynb",
            format!("\"image/png\": \"{picture}\", run()\nplot()\n"),
        )
        .write("Cargo.lock", "version = 4\n")
        .file("logo.png", b"\x89PNG\0");
    pr.stand_in("mine", prints(answer(&[]))).ask(&POST).exits(0);
    let prompt = pr.noted("mine.prompt");
    for words in [
        "1  select 1;\n",
        "2 +drop table Käufe;\n",
        "+Remove-Item",
        "Base64]\", run()",
        "+plot()",
    ] {
        assert!(prompt.contains(words), "{words}");
    }
    let comment = pr.markdown();
    for words in [
        "**Not read by any reviewer**\n\n- `Cargo.lock`\n- `logo.png`\n\n",
        "not readable\n\n- `AGENTS.md`\n",
    ] {
        assert!(comment.contains(words), "{comment}");
    }
}

#[test]
fn another_reviewer_is_shown_the_whole_of_a_large_change() {
    let other = "[reviewers.other]\ncommand = [\"mine\"]\npart_kib = 1\n";
    let mut pr = Pr::with_config(&(config(POSTED, "") + other));
    pr.write("a.rs", lines("a.rs", 35))
        .file("b.rs", lines("b.rs", 35));
    reviewer(&mut pr, &[]);
    for options in [&[][..], &["--reviewer", "other"]] {
        pr.ask(options).exits(0);
        let all = prompts(&pr).concat();
        assert!(
            all.contains("+++ b/a.rs") && all.contains("+++ b/b.rs"),
            "{options:?}"
        );
    }
}
