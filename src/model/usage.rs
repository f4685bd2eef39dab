//! What a review cost.

use serde::{Deserialize, Serialize};

/// Each is `null` where the program did not say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Usage {
    /// Several names have commas between them.
    pub reviewer: Option<String>,
    pub model: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    pub seconds: Option<f64>,
}

impl Usage {
    /// A figure that one of them lacks is unknown: the sum of the others would pass for the whole.
    pub fn sum<'a>(all: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let all = Vec::from_iter(all);
        let whole = |figure: fn(&Self) -> Option<u64>| {
            all.iter().try_fold(0, |sum: u64, usage| {
                Some(sum.saturating_add(figure(usage)?))
            })
        };
        let decimal = |figure: fn(&Self) -> Option<f64>| {
            let sum: f64 = all.iter().map(|usage| figure(usage)).sum::<Option<f64>>()?;
            Some((sum * 1e6).round() / 1e6).filter(|sum| sum.is_finite())
        };
        let names = |name: fn(&Self) -> &Option<String>| {
            let mut names: Vec<_> = all
                .iter()
                .filter_map(|usage| name(usage).as_ref())
                .flat_map(|names| names.split(", "))
                .collect();
            names.sort_unstable();
            names.dedup();
            (!names.is_empty()).then(|| names.join(", "))
        };
        (!all.is_empty()).then(|| Self {
            reviewer: names(|usage| &usage.reviewer),
            model: names(|usage| &usage.model),
            input_tokens: whole(|usage| usage.input_tokens),
            output_tokens: whole(|usage| usage.output_tokens),
            cost_usd: decimal(|usage| usage.cost_usd),
            seconds: decimal(|usage| usage.seconds),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Usage;

    #[test]
    fn a_sum_has_only_the_figures_that_every_part_gave() {
        let part = |name: &str, cost_usd| Usage {
            reviewer: Some(name.into()),
            input_tokens: Some(5),
            cost_usd,
            ..Usage::default()
        };
        let priced = Usage::sum(&[
            part("b", Some(0.1)),
            part("a", Some(0.2)),
            part("b", Some(0.0)),
        ]);
        assert_eq!(
            priced,
            Some(Usage {
                input_tokens: Some(15),
                ..part("a, b", Some(0.3))
            })
        );
        assert_eq!(
            Usage::sum(&[part("a", Some(0.1)), part("a", None)]).map(|sum| sum.cost_usd),
            Some(None)
        );
        assert_eq!(Usage::sum(&[]), None);
    }
}
