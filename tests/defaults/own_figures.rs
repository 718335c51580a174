//! The user's own figure is never published with another number than it had.

use crate::home::Home;

#[test]
fn a_figure_that_reads_a_withheld_column_in_any_way_stops_publish() {
    let home = Home::new();
    home.collect("run --out census/m1", 0);
    for sql in [
        "SELECT count(*) AS n FROM tools WHERE DESCRIPTION LIKE '%mail%'",
        "SELECT * FROM tools",
        "WITH said AS (SELECT description AS words FROM tools) SELECT count(words) AS n FROM said",
        "SELECT count(*) AS n FROM tools JOIN servers USING (description)",
    ] {
        home.write("own/figures/mine.sql", sql);
        let errors = home.run("publish census public --templates own", 2);
        assert!(
            errors.contains("mine.sql") && errors.contains("tools.description"),
            "{errors}"
        );
        assert!(!home.path("public/m1/publication.json").exists());
    }
    home.write(
        "own/figures/mine.sql",
        "SELECT count(name) AS description FROM tools",
    );
    home.run("publish census public --templates own", 0);
}
