//! Who is listed in the invented registry, and which host answers what.

use serde_json::{Value, json};

use super::loopback::{Answer, Asked};
use super::mcp::OldStreams;
use super::{Month, archives, dates, owners, services, specimens};

/// Each line has a name, its endpoints and its package. `-` means none, and `|` separates two endpoints. A leading `+`
/// means listed only this month, and `~` only in the earlier month. A name with both lines has two versions.
const LISTED: &str = "
    io.github.demo-ash/github-reviewer  https://stream.reviewbot.test/mcp            npm:review-helper
    io.github.demo-ash/stripe-invoices  https://mcp.invoices.test/mcp                -
    io.github.demo-ash/notes            https://mcp.notes.test/mcp                   -
    ~io.github.demo-ash/notion-export   -                                            npm:page-export
    +io.github.demo-ash/notion-export   -                                            npm:page-export:1.0.1
    io.github.demo-birch/scored-high    https://dual.atlas.test/mcp                  npm:attested-atlas
    io.github.demo-birch/scored-low     -                                            pypi:attested-tables
    io.github.demo-birch/stale          -                                            pypi:quiet-harbour
    io.github.demo-cedar/unlicensed     -                                            npm:vulnerable-viewer
    io.github.demo-cedar/gone           https://nowhere.lighthouse.test/mcp          npm:lighthouse-keeper
    io.github.demo-cedar/look-alike     -                                            npm:fastwebb
    io.github.demo-elm/renamed          -                                            npm:stray-compass
    io.github.demo-elm/slack-digest     -                                            pypi:outage-digest
    +io.github.demo-elm/calendar        -                                            pypi:small-calendar
    test.hanbit/weather                 https://sse.hanbit.test/sse                  -
    test.vaultkeep/vault                https://stream.vaultkeep.test/mcp            -
    test.coinpost/wallet                https://modern.coinpost.test/mcp             -
    test.tidewatch/tides                https://mcp.tidewatch.test/mcp               -
    test.ledger/sql                     https://fading.ledger.test/mcp               -
    test.ledger/archive                 https://mcp.ledger.test/mcp                  -
    test.orchard/crm                    https://oauth.orchard.test/mcp               -
    test.orchard/crm-mirror             https://keyed.granite.test/mcp|https://oauth.orchard.test/mcp -
    test.quarry/tickets                 https://login.quarry.test/mcp                -
    +test.pebble/boards                 https://oauth.pebble.test/mcp                -
    test.willow/docs                    https://reformed.willow.test/mcp             -
    test.granite/metrics                https://keyed.granite.test/mcp               -
    test.harbour/files                  https://gated.harbour.test/mcp               -
    test.tollgate/news                  https://paid.tollgate.test/mcp               -
    test.beehive/jobs                   https://busy.beehive.test/mcp                -
    test.rampart/shop                   https://walled.rampart.test/mcp              -
    test.brochure/site                  https://www.brochure.test/                   -
    test.tinker/draft                   https://broken.tinker.test/mcp               -
    test.glacier/slow                   https://silent.glacier.test/mcp              -
    test.geyser/flood                   https://endless.geyser.test/mcp              -
    test.postcard/plain                 http://mcp.postcard.test/mcp                 -
    test.old-ferry/timetable            https://closed.old-ferry.test/mcp            -
    test.lantern/light                  https://misnamed.lantern.test/mcp            -
    test.office/intranet                https://inside.office.test/mcp               -
    test.meadow/six                     https://six.meadow.test/mcp                  -
    test.tenants/template               https://{tenant}.tenants.test/?api_key={key} -
    test.careless/key-in-url            https://mcp.careless.test/?token=demo1234key -
    test.private-shop/orders            https://mcp.private-shop.test/mcp            -
    +test.nomad/maps                    https://mcp.nomad.test/mcp                   -
    ~test.nomad/maps                    https://mcp.old-nomad.test/mcp               -
    io.github.demo-fir/parcel-tracker   https://mcp.parcels.test/mcp                 -
    test.windmill/flour                 https://nowhere.windmill.test/mcp            -
    ~test.mayfly/once                   https://mcp.mayfly.test/mcp                  -";
/// One publisher with many listings, as in the real registry.
const ON_THE_GATEWAY: usize = 14;
const LISTINGS_A_PAGE: usize = 20;
const OFFICIAL_NOTES: &str = "io.modelcontextprotocol.registry/official";

pub struct World {
    month: Month,
    entries: Vec<Value>,
    old_streams: OldStreams,
}

/// A registry entry. An `io.github.*` name gets the repository of the same name.
pub fn entry(name: &str, urls: &str, package: &str) -> Value {
    let repository = name
        .strip_prefix("io.github.")
        .map(|path| json!({"url": format!("https://github.com/{path}")}));
    let remote = |url: &str| {
        let key = json!({"name": "Authorization", "isSecret": true, "isRequired": true});
        let headers = Vec::from_iter(url.contains("keyed.").then_some(key));
        let transport = if url.ends_with("/sse") {
            "sse"
        } else {
            "streamable-http"
        };
        json!({"type": transport, "url": url, "headers": headers})
    };
    let package = package.split_once(':').map(|(kind, identifier)| {
        let (identifier, version) = identifier.split_once(':').unwrap_or((identifier, "1.0.0"));
        let variables = json!([{"name": "SERVICE_TOKEN", "isSecret": true}]);
        json!({"registryType": kind, "registryBaseUrl": format!("https://{kind}.test"), "identifier": identifier, "version": version, "environmentVariables": variables})
    });
    let remotes = Vec::from_iter(urls.split('|').filter(|url| *url != "-").map(remote));
    let packages = Vec::from_iter(package);
    let title = name
        .ends_with("/parcel-tracker")
        .then_some("Where Is My Delivery");
    json!({"server": {"name": name, "title": title, "version": "1.0.0", "description": "An invented server.", "repository": repository, "remotes": remotes, "packages": packages}})
}

/// `entry` as one version of its server, with the registry's own metadata.
pub fn published(mut entry: Value, version: &str, days_ago: i64, is_latest: bool) -> Value {
    entry["server"]["version"] = version.into();
    let notes = json!({"status": "active", "publishedAt": dates::days_ago(days_ago), "isLatest": is_latest});
    entry["_meta"] = json!({OFFICIAL_NOTES: notes});
    entry
}

pub fn registry_page(entries: &[Value], asked: &Asked) -> Answer {
    let is_wanted = |entry: &&Value| {
        !asked.query.contains("version=latest")
            || entry["_meta"][OFFICIAL_NOTES]["isLatest"] != false
    };
    let entries: Vec<_> = entries.iter().filter(is_wanted).collect();
    let start: usize = asked
        .query
        .split_once("cursor=")
        .and_then(|(_, cursor)| cursor.parse().ok())
        .unwrap_or(0);
    let next =
        (start + LISTINGS_A_PAGE < entries.len()).then(|| (start + LISTINGS_A_PAGE).to_string());
    Answer::json(
        &json!({"servers": entries.iter().skip(start).take(LISTINGS_A_PAGE).collect::<Vec<_>>(), "metadata": {"nextCursor": next}}),
    )
}

/// The registry, the outside services, and every reachable host that `entries` list.
pub fn hosts_of(entries: &[Value]) -> Vec<String> {
    let urls = entries
        .iter()
        .flat_map(|entry| crate::text::json::each(&entry["server"]["remotes"]))
        .filter_map(|remote| remote["url"].as_str());
    let listed = urls
        .filter_map(crate::model::site::Hosting::of_listed)
        .map(|hosting| hosting.host)
        .filter(|host| !specimens::is_unreachable(host));
    listed
        .chain(services::HOSTS.map(String::from))
        .chain(["registry.test", archives::HOST, owners::HOST].map(String::from))
        .collect()
}

impl World {
    pub fn new(month: Month) -> Self {
        let rows = LISTED
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>());
        let rows: Vec<_> = rows
            .filter_map(|row| <[&str; 3]>::try_from(row).ok())
            .collect();
        let has_row =
            |sign: char, name: &str| rows.iter().any(|row| row[0] == format!("{sign}{name}"));
        let listed = rows
            .iter()
            .enumerate()
            .filter_map(|(index, [marked, url, package])| {
                let name = marked.trim_start_matches(['+', '~']);
                let entry = entry(name, url, package);
                let days_ago = 60 + 7 * index as i64;
                match (marked.chars().next(), month) {
                    (Some('+'), Month::Earlier) => None,
                    (Some('+'), _) if has_row('~', name) => {
                        Some(published(entry, "1.0.1", 10, true))
                    }
                    (Some('+'), _) => Some(published(entry, "1.0.0", 12, true)),
                    (Some('~'), Month::This | Month::Later) => {
                        has_row('+', name).then(|| published(entry, "1.0.0", days_ago, false))
                    }
                    _ => Some(published(entry, "1.0.0", days_ago, true)),
                }
            });
        let gateway = (1..=ON_THE_GATEWAY).map(|number| {
            let entry = entry(
                &format!("test.gateway/feed-{number}"),
                &format!("https://mcp.gateway.test/{number}"),
                "-",
            );
            published(entry, "1.0.0", 45, true)
        });
        Self {
            month,
            entries: listed.chain(gateway).collect(),
            old_streams: OldStreams::default(),
        }
    }

    #[cfg(test)]
    pub fn entries(&self) -> &[Value] {
        &self.entries
    }

    pub fn hosts(&self) -> Vec<String> {
        hosts_of(&self.entries)
    }

    pub fn answer(&self, asked: &Asked) -> Answer {
        if asked.host == "registry.test" {
            return registry_page(&self.entries, asked);
        }
        owners::answer(asked, self.month)
            .or_else(|| services::answer(asked, &self.entries))
            .unwrap_or_else(|| specimens::answer(asked, self.month, &self.old_streams))
    }
}
