//! Shares, computed from the whole counts of the figures.

pub const UNKNOWN: &str = "–";

/// Formats a share. A small share never rounds to 0%, and a large one never to 100%.
pub fn share(part: f64, whole: f64) -> String {
    match 100.0 * part / whole {
        percent if !percent.is_finite() => UNKNOWN.into(),
        percent if percent > 0.0 && percent < 0.05 => "<0.1%".into(),
        percent if (99.95..100.0).contains(&percent) => ">99.9%".into(),
        percent => format!("{percent:.1}%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_honest_at_the_edges() {
        let shares = [
            (0.0, 0.0),
            (0.0, 5.0),
            (1.0, 1e6),
            (1.0, 3.0),
            (99_999.0, 1e5),
            (5.0, 5.0),
        ]
        .map(|(part, whole)| share(part, whole));
        assert_eq!(shares, ["–", "0.0%", "<0.1%", "33.3%", ">99.9%", "100.0%"]);
    }
}
