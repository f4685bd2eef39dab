use super::{Shop, WORKFLOW};

#[test]
fn a_gate_that_starts_threads_must_resolve_them_where_the_branch_demands_that() {
    let mut files = Shop::set_up("");
    files.ruleset.needs_resolved = true;
    files.doctor().is_clean();

    let mut shop = Shop::set_up("--reviewer claude");
    shop.ruleset.needs_resolved = true;
    let found = shop.doctor().finds(&["problem threads"]);
    found.says("`resolve_threads = true`");
    shop.configure("resolve_threads = true");
    shop.doctor().says("may not resolve threads");
    shop.edit(WORKFLOW, "contents: read # the history", "contents: write");
    shop.edit(super::FORKS, "contents: read", "contents: write");
    shop.doctor().finds(&[]).says("the gate resolves its own");
}
