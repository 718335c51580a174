//! What the registry says of a listing, from the census to its page and badge.

use serde_json::json;

use crate::desk::{Desk, harmless};

const SITE: &str =
    "site public/m1 --out site --base-url https://census.test --contact a@census.test";

#[test]
fn a_listing_that_a_recheck_finds_deleted_or_gone_has_no_mark() {
    let desk = Desk::with_servers(&[
        ("kept", harmless()),
        ("deleted", harmless()),
        ("gone", harmless()),
    ]);
    desk.take("m1");
    desk.run("publish census public");
    let names = Vec::from_iter(
        desk.profiles("public/m1")
            .iter()
            .map(|it| it["name"].as_str().unwrap().to_owned()),
    );
    let listing = |name: &str| desk.listing(name, &[name]);
    let status = json!({"io.modelcontextprotocol.registry/official": {"status": "deleted", "isLatest": true}});
    desk.list([
        listing("kept"),
        json!({"server": listing("deleted"), "_meta": status}),
    ]);
    desk.recheck("m1", "deleted");
    desk.recheck("m1", "gone");
    assert!(desk.run("status").contains("out of date"));
    desk.run("publish census public");
    desk.run(SITE);
    for name in names {
        for file in [
            format!("site/badges/{name}.svg"),
            format!("site/servers/{name}/index.html"),
        ] {
            assert_eq!(
                desk.read(&file).contains("No longer listed"),
                !name.ends_with("kept"),
                "{file}"
            );
        }
    }
}

#[test]
fn namespaces_that_differ_in_case_share_one_folder_of_the_site() {
    let desk = Desk::with_servers(&[("a", harmless())]);
    desk.list(["io.github.Fern/one", "io.github.fern/two"].map(|name| json!({"name": name})));
    desk.take("m1");
    desk.run("publish census public");
    desk.run(SITE);
    assert_eq!(desk.names_in("site/badges"), ["io.github.Fern"]);
    assert_eq!(
        desk.names_in("site/badges/io.github.Fern"),
        ["one.svg", "two.svg"]
    );
}
