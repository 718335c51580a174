//! Shares and intervals, computed from the whole counts of the figures.

pub const UNKNOWN: &str = "–";
/// The normal distribution's quantile for 95% confidence.
const Z: f64 = 1.959_964;

/// Formats a share. It never rounds some to none, or nearly all to all.
pub fn share(part: f64, whole: f64) -> String {
    match 100.0 * part / whole {
        percent if !percent.is_finite() => UNKNOWN.into(),
        percent if percent > 0.0 && percent < 0.05 => "<0.1%".into(),
        percent if (99.95..100.0).contains(&percent) => ">99.9%".into(),
        percent => format!("{percent:.1}%"),
    }
}

/// Wilson's interval for a weighted share, at Kish's effective sample size. With equal weights, `squares` is `whole`.
pub fn interval(part: f64, whole: f64, squares: f64) -> [String; 2] {
    let share_found = part / whole;
    let size = whole * whole / squares;
    let centre = share_found + Z * Z / (2.0 * size);
    let spread =
        Z * (share_found * (1.0 - share_found) / size + Z * Z / (4.0 * size * size)).sqrt();
    [centre - spread, centre + spread].map(|bound| {
        share(
            (bound / (1.0 + Z * Z / size) * 1000.0).round().abs(),
            1000.0,
        )
    })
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

    #[test]
    fn intervals_match_the_textbook_and_widen_with_uneven_weights() {
        assert_eq!(interval(81.0, 263.0, 263.0), ["25.5%", "36.6%"]);
        assert_eq!(interval(10.0, 10.0, 10.0), ["72.2%", "100.0%"]);
        // Ten fields, one of them with 91 copies, say little more than that one.
        assert_eq!(interval(100.0, 100.0, 8290.0), ["23.9%", "100.0%"]);
        assert_eq!(interval(0.0, 0.0, 0.0), ["–", "–"]);
    }
}
