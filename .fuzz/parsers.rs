//! Fuzzes the parser that the variable `PARSER` names.
#![no_main]

use std::sync::LazyLock;

use review_gate::fuzz;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("block") => fuzz::block,
    Ok("payload") => fuzz::payload,
    Ok("routing") => fuzz::routing,
    Ok("comment") => fuzz::comment,
    Ok("git") => fuzz::git_output,
    Ok("config") => fuzz::config,
    _ => panic!("set PARSER to block, payload, routing, comment, git or config"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));
