//! Settings that are laxer than their defaults.

use super::{CONFIG, Shop, project_file};

#[test]
fn each_lax_setting_is_a_warning_on_its_line() {
    let gate = "[gates.code-review]\nformat = 'findings'\n";
    for (table, setting, effect) in [
        ("", "advisory = true", "nothing is blocked"),
        ("", "stale = 'warn'", "after an approval"),
        ("", "hold = ['Critical']", "`Security` or `blocker`"),
        ("", "exempt_authors = ['agent']", "`agent`"),
        ("", "exempt_paths = ['**']", "can change `**`"),
        ("", "exempt_branches = ['develop']", "is not judged"),
        ("", "ignore = ['**/*.md']", "outside the review folders"),
        ("[decisions]\n", "allow_author = true", "their own blockers"),
        ("[decisions]\n", "allow_apps = true", "a maintainer's name"),
        (gate, "required = false", "without this review"),
        (gate, "stale = 'ignore'", "after an approval"),
        (gate, "block = 'Critical'", "`High` finding does not block"),
        (gate, "late = 'defer'", "reviewed before"),
        (gate, "exhausted = 'close'", "open blockers merge"),
        (gate, "guidelines = []", "none of the project's rules"),
    ] {
        let mut shop = Shop::set_up("");
        shop.file(CONFIG, format!("{table}{setting}"));
        let found = shop.doctor().finds(&["warning defaults"]);
        let found = found.says(effect).at(&shop.place(CONFIG, setting));
        assert_eq!(found.0["result"], "fine");
    }
    let mut shop = Shop::set_up("--source copilot");
    shop.edit(CONFIG, "\"copilot\"", "\"copilot\"\nunrated = 'Low'");
    shop.doctor()
        .finds(&["warning defaults"])
        .says("only `Low`");
}

#[test]
fn a_default_or_a_stricter_value_is_no_warning() {
    let strict = "exempt_authors = ['dependabot[bot]']\n\
        exempt_paths = ['**/package.json', '**/*.lock']\n\
        ignore = ['.reviews/README.md']\n\
        hold = ['Critical', 'Security', 'High', 'blocker']\n\
        [gates.critic]\nstale = 'ignore'\n\
        [gates.qa]\nexhausted = 'close'\n\
        [gates.security]\nformat = 'findings'\nblock = 'Low'";
    Shop::set_up("").file(CONFIG, strict).doctor().is_clean();
}

#[test]
fn of_the_file_that_init_once_wrote_only_allow_author_is_lax() {
    let mut shop = Shop::set_up("--reviewer claude");
    let stored = project_file("tests/data/stored/init/v3-reviewer-claude.toml");
    shop.file(CONFIG, stored)
        .doctor()
        .finds(&["warning defaults"])
        .says("`decisions.allow_author`");
}
