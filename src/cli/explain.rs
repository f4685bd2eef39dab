//! `review-gate explain`.

use anyhow::{Context, Result};

use crate::model::Code;
use crate::model::words::nearest;
use crate::system::console;

#[derive(clap::Args)]
pub struct Args {
    /// A code such as REVIEW_STALE [default: all of them, as Markdown]
    code: Option<String>,
}

pub fn run(args: &Args) -> Result<u8> {
    let Some(word) = &args.code else {
        let rows: String = Code::ALL
            .iter()
            .map(|code| format!("| `{code}` | {} | {} |\n", code.meaning(), code.fix()))
            .collect();
        let about = "`review-gate explain CODE` prints one of these, and `review-gate explain` prints this page.";
        console::print(&format!(
            "# Codes\n\n{about}\n\n| Code | Meaning | Fix |\n|---|---|---|\n{rows}"
        ));
        return Ok(0);
    };
    let code = Code::parse(&word.to_uppercase()).with_context(|| {
        let guess =
            nearest(word, Code::WORDS.iter().copied()).map(|code| format!(" Did you mean {code}?"));
        format!(
            "there is no code {word}.{} `review-gate explain` lists them all",
            guess.unwrap_or_default()
        )
    })?;
    console::print(&format!(
        "{code}\n\n{}\n\nTo fix it: {}\n",
        code.meaning(),
        code.fix()
    ));
    Ok(0)
}
