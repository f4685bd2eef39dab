//! What the tests share: the binary, a repository builder, sample reviews and a fake GitHub.

pub mod action;
mod cases;
pub mod fake;
pub mod findings;
pub mod fixes;
pub mod markdown;
#[cfg(unix)]
mod plain_commit;
mod pr;
mod refs;
mod report;
pub mod review;
pub mod reviewers;
mod run;
pub mod suites;
mod temporary;

pub use cases::{is_thorough, seeded, share_of, some_rows};
pub use pr::{Pr, REVIEW};
pub use report::{Report, text};
pub use run::{Ran, binary, clean, locate, run, validate};

/// A file of this project.
pub fn project_file(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
        .replace("\r\n", "\n")
}

/// Properties whose cases start programs. Only a thorough run goes past the first tenth of them.
#[allow(unused_macros, reason = "the benchmark has no properties")]
macro_rules! sampled {
    (cases = $cases:expr; $(fn $name:ident($($inputs:tt)*) $body:block)+) => {
        proptest::proptest! {
            #![proptest_config($crate::support::seeded($crate::support::share_of($cases)))]
            $(
                #[test]
                fn $name($($inputs)*) $body
            )+
        }
    };
}
pub(crate) use sampled;
