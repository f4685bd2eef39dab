//! Adds up costs and times.

/// To a millionth of a dollar. An empty sum is not negative.
pub fn total(costs: impl Iterator<Item = f64>) -> f64 {
    (costs.fold(0.0, |sum, cost| sum + cost) * 1e6).round() / 1e6
}
