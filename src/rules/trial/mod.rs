//! Tries a patch on the project's tests: which runs it takes, and what they prove.

mod evidence;
mod harm;
mod lab;
mod naming;
mod seen;
#[cfg(test)]
mod tests;
mod versions;

use anyhow::Result;

pub use self::lab::Lab;
use self::lab::{Obstacle, Trial, see};
use self::seen::Seen;
pub use self::versions::{Sorted, Version};
use crate::model::{
    Claim, EditedFile, Evidence, Exit, FixOutcome, Objection, TestResults, Testing, is_prose,
};

pub fn run(
    lab: &mut dyn Lab,
    testing: &Testing,
    patch: &[EditedFile],
    claims: &[Claim],
) -> Result<TestResults> {
    let mut claims = claims.to_vec();
    let needs_tests = !patch.iter().all(|file| is_prose(&file.path));
    if let Some(run) = lab.set_up()?.filter(|run| run.exit != Exit::Success) {
        let why = "`setup` fails even without it".into();
        return Ok(TestResults {
            objection: needs_tests.then_some(Objection::Offered(why)),
            claims,
            failing_anyway: 0,
            log: Some(run.log),
        });
    }
    // The head first, since the bench starts there.
    let head = see(lab, Version::head())?;
    let whole = see(lab, Version::whole(patch))?;
    let patch = Sorted::new(patch, |file| is_test(testing, file, &head, &whole));
    let mut trial = Trial {
        lab,
        testing,
        patch,
        whole,
        head,
    };
    let obstacle = trial.judge(&mut claims, needs_tests)?;
    Ok(TestResults {
        objection: obstacle.as_ref().map(|it| it.objection.clone()),
        claims,
        failing_anyway: trial.whole.failing().len(),
        log: obstacle.and_then(|it| it.log),
    })
}

fn is_test(testing: &Testing, file: &EditedFile, head: &Seen, whole: &Seen) -> bool {
    let sides = [(&file.old, head), (&file.new, whole)];
    let with_file = sides.into_iter().filter(|(content, _)| content.is_some());
    let runs: Vec<_> = with_file.map(|(_, seen)| seen.last()).collect();
    testing.files.includes(&file.path, &runs)
}

impl Trial<'_> {
    fn judge(&mut self, claims: &mut [Claim], needs_tests: bool) -> Result<Option<Obstacle>> {
        let is_fix = |claim: &Claim| claim.outcome == FixOutcome::Fixed;
        let mut harm = None;
        if claims.iter().any(is_fix) && (needs_tests || self.head.has_results()) {
            harm = self.harm()?;
        }
        self.reproduce(claims)?;
        if harm.is_some() || !needs_tests {
            return Ok(harm);
        }
        let is_unproven = |claim: &Claim| is_fix(claim) && claim.evidence.is_none();
        let unproven: Vec<_> = claims.iter().filter(|claim| is_unproven(claim)).collect();
        if unproven.is_empty() {
            return self.unloaded_beside_the_fix(claims);
        }
        if let Some(obstacle) = self.why_untested(&unproven)? {
            return Ok(Some(obstacle));
        }
        for claim in claims.iter_mut().filter(|claim| is_unproven(claim)) {
            claim.evidence = Some(Evidence::Passing);
        }
        Ok(None)
    }

    fn harm(&mut self) -> Result<Option<Obstacle>> {
        for check in [
            Self::worse_suite,
            Self::worse_lint,
            Self::bent_tests,
            Self::weakened_tests,
        ] {
            if let Some(obstacle) = check(self)? {
                return Ok(Some(obstacle));
            }
        }
        Ok(None)
    }
}
