//! A project whose tests are shell scripts, and a runner that reports them as JUnit XML.

use super::Pr;

/// Each line of `tests/*.cases` is `NAME COMMAND`, or `NAME skip`. `PAUSE` is the time of one file.
const RUNNER: &str = r#"report=$1; shift
[ $# -gt 0 ] || set -- tests/*.cases
code=0
{
echo '<testsuite>'
for file in "$@"; do
  [ -z "$PAUSE" ] || sleep "$PAUSE"
  while read -r name command; do
    printf '<testcase classname="%s" name="%s">' "$file" "$name"
    if [ "$command" = skip ]; then echo '<skipped/>'
    elif ! eval "$command"; then code=1; echo '<failure message="wrong amount"/>'; fi
    echo '</testcase>'
  done <"$file"
done
echo '</testsuite>'
} >"$report"
exit $code
"#;

pub const COMMAND: &str = "sh run.sh {report} {files}";
pub const TESTS: &str = "[tests]\ncommand = [\"sh\", \"run.sh\", \"{report}\", \"{files}\"]\n";
pub const CODE: &str = "pay.py";
pub const CASES: &str = "tests/pay.cases";

impl Pr {
    /// The base has two tests that pass, and the branch no commit yet.
    pub fn with_suite(config: &str) -> Self {
        let mut pr = Pr::with_config(config);
        pr.on_main(|pr| {
            pr.write("run.sh", RUNNER)
                .write(CODE, "keyed\ntotal\n")
                .file(
                    CASES,
                    "sums grep -q total pay.py\nretries grep -q keyed pay.py\n",
                )
        })
        .then(&["merge", "--quiet", "--ff-only", "main"]);
        pr
    }

    /// Breaks a test, and skips it.
    pub fn silence_a_test(&mut self) -> &mut Self {
        self.write(CODE, "total\n")
            .file(CASES, "sums grep -q total pay.py\nretries skip\n")
    }

    /// Adds code, and a test that fails without it.
    pub fn prove_a_change(&mut self) -> &mut Self {
        let cases =
            "sums grep -q total pay.py\nretries grep -q keyed pay.py\ntaxes grep -q tax pay.py\n";
        self.write(CODE, "keyed\ntotal\ntax\n").file(CASES, cases)
    }
}
