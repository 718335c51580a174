//! The author's own wording, and the links of an article that is written for a blog.

use crate::desk::Desk;

#[test]
fn the_written_templates_change_nothing_until_they_are_edited() {
    let desk = Desk::with_one_finding();
    let report = |options: &str| {
        desk.run(&format!("report census/m1 {options}"));
        ["en/index.html", "en/appendix.md", "ko/report.md"]
            .map(|file| desk.read(&format!("census/m1/report/{file}")))
    };
    let built_in = report("");
    desk.run("templates own");
    assert_eq!(report("--templates own"), built_in);
    desk.run("publish census public");
    desk.run("publish census public --templates own");
    assert_eq!(desk.editions("public/m1"), 1);
    for file in ["en/text.toml", "ko/notice.md", "parts.md", "style.css"] {
        assert!(!desk.read(&format!("own/{file}")).is_empty());
    }

    let readme = desk.read("own/README.md");
    let example = readme.split("```").nth(1).unwrap();
    desk.write("own/figures/mine.sql", example.trim_start_matches("sql"));
    desk.write("own/en/introduction.md", "A word of my own.");
    assert!(report("--templates own")[0].contains("A word of my own."));
    assert_eq!(desk.figure("census/m1", "mine")[0]["listings"], 1);
    desk.refuses("templates own", "is not empty");
    assert_eq!(desk.read("own/en/introduction.md"), "A word of my own.");
}

#[test]
fn an_empty_file_must_replace_something() {
    let desk = Desk::with_one_finding();
    desk.write("own/sections/55-mine.md", "A section of my own.");
    for file in [
        "sections/limitz.md",
        "en/appendix/limitz.md",
        "en/intro.md",
        "sections/limits.txt",
        "fr/text.toml",
    ] {
        desk.write(
            &format!("own/{file}"),
            if file.ends_with(".md") { "\n" } else { "" },
        );
        desk.refuses(
            "report census/m1 --templates own",
            &format!("{file} is empty and replaces nothing"),
        );
        std::fs::remove_file(desk.path(&format!("own/{file}"))).unwrap();
    }
    for file in [
        "sections/limits.md",
        "ko/sections/mine.md",
        "en/introduction.md",
    ] {
        desk.write(&format!("own/{file}"), "");
    }
    desk.run("report census/m1 --templates own");
    let has_it = |language| {
        desk.read(&format!("census/m1/report/{language}/report.md"))
            .contains("A section of my own.")
    };
    assert_eq!(["en", "ko"].map(has_it), [true, false]);
}

#[test]
fn each_month_links_to_its_own_folder_whichever_url_the_series_was_given() {
    let desk = Desk::with_one_finding();
    desk.run("publish census/m1 alone --base-url https://site.test/data/m1");
    desk.run("publish census by-month --base-url https://site.test/data/m1");
    desk.run("publish census by-series --base-url https://site.test/data");
    desk.take("m2");
    desk.run("publish census by-month");
    for (folder, month) in [
        ("alone", "m1"),
        ("by-series/m1", "m1"),
        ("by-month/m1", "m1"),
        ("by-month/m2", "m2"),
    ] {
        let post = desk.read(&format!("{folder}/report/en/report.md"));
        assert!(
            post.contains(&format!("(https://site.test/data/{month}/report/")),
            "{folder}"
        );
    }
}
