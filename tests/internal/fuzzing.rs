//! Entry points for `fuzz/`, which exist only under `cargo fuzz` and in tests.

use std::sync::LazyLock;

use crate::inspect::check::data::Data;
use crate::inspect::check::{Checked, Index, allowlist, output};
use crate::inspect::scan;
use crate::inspect::scan::input::Input;
use crate::judge::observation::Observation;
use crate::judge::outcome::Outcome;
use crate::judge::rules::Rules;
use crate::model::attempt::Attempt;
use crate::parse::registry::catalog::Catalog;
use crate::parse::registry::dump::Dump;
use crate::parse::{challenge, clients, rpc};
use crate::reader;
use crate::reader::sources::Sources;
use crate::store::log::Frames;
use crate::text::decode;
use crate::text::sse::{self, StreamState};

pub fn challenges(bytes: &[u8]) {
    let line = String::from_utf8_lossy(bytes);
    assert!(challenge::parse(&line).len() <= line.matches(',').count() + 1);
}

/// However a stream is cut into chunks, it gives the same events.
pub fn event_streams(bytes: &[u8]) {
    let Some((step, stream)) = bytes.split_first() else {
        return;
    };
    let mut parser = sse::Parser::default();
    let mut events = Vec::new();
    for arrived in (0..stream.len()).step_by(usize::from(*step) + 1) {
        events.extend(std::iter::from_fn(|| {
            parser.next(&stream[..arrived], StreamState::Open)
        }));
    }
    events.extend(std::iter::from_fn(|| {
        parser.next(stream, StreamState::Ended)
    }));
    assert_eq!(events, sse::events(stream).collect::<Vec<_>>());
    rpc::answer(&String::from_utf8_lossy(stream), 1);
}

pub fn dumps(bytes: &[u8]) {
    let Ok(dump) = Dump::parse(bytes) else {
        return;
    };
    let mut catalog = Catalog::default();
    for page in dump.into_pages() {
        catalog.add_page(&page.unwrap(), |_| ());
    }
    assert!(catalog.is_complete);
    for listing in catalog.all() {
        crate::judge::declared::secrets_of(listing);
        crate::text::secrets::redact(&listing.publisher());
        crate::parse::evidence::subject::Subjects::new(&catalog).of(listing);
    }
}

pub fn raw_records(bytes: &[u8]) {
    outcomes_in(bytes);
}

/// Reads the bytes as a log, and as one record of it.
fn outcomes_in(bytes: &[u8]) -> Vec<Outcome> {
    let mut frames = Frames::new(std::io::Cursor::new(bytes));
    let mut outcomes = Vec::new();
    for record in std::iter::from_fn(|| Some(frames.next().ok()??.1)).chain([bytes.to_vec()]) {
        if let Ok(attempt) = serde_json::from_slice::<Attempt>(&record)
            && let Some(observation) = Observation::of(&attempt)
        {
            assert_eq!(
                observation.trouble().is_none(),
                observation.outcome == Outcome::Ok
            );
            outcomes.push(observation.outcome);
        }
    }
    outcomes
}

/// The schema walk, and every rule after it.
pub fn schemas(bytes: &[u8]) {
    static RULES: LazyLock<Option<Rules>> = LazyLock::new(|| Rules::load(None).ok());
    if let (Ok(input), Some(rules)) = (Input::parse(&String::from_utf8_lossy(bytes)), &*RULES) {
        assert!(
            scan::judge(rules, &input)
                .iter()
                .all(|found| !found.text().contains('\u{1b}'))
        );
    }
}

/// No path that is kept climbs out of the package.
pub fn archives(bytes: &[u8]) {
    if let Ok(sources) = reader::archive::unpack(bytes) {
        let climbs_out =
            |path: &String| path.starts_with('/') || path.split('/').any(|part| part == "..");
        assert!(!sources.files.keys().any(climbs_out));
    }
}

/// The same text as a file of each language, which may import the others.
pub fn packages(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let mut sources = Sources::default();
    for path in ["a.ts", "a.py", "package.json"] {
        sources.files.insert(path.into(), text.to_string());
    }
    let last_line = text.split('\n').count();
    for tool in reader::read(&sources).tools {
        assert!((1..=last_line).contains(&tool.line));
        assert!(crate::text::json::member(&tool.json, "name").is_some());
    }
}

/// A config in each syntax, checked against a census that lists nothing. So no entry may be known, or allowed.
pub fn client_configs(bytes: &[u8]) {
    let Ok(text) = decode::decode(bytes.to_vec()) else {
        return;
    };
    let about = serde_json::json!({"census": "m1", "date": "2026-01-01", "complete": true, "partial": false, "invented": true});
    let data = Data {
        about: serde_json::from_value(about).unwrap(),
        profiles: Vec::new(),
        registries: Default::default(),
    };
    // The name chooses the syntax, where the text does not.
    for file in ["config", "config.toml", "config.yaml"] {
        let Ok(entries) = clients::entries(&text, file) else {
            continue;
        };
        let index = Index::new(&data);
        let all = Vec::from_iter(entries.iter().map(|it| Checked::new(file, it, &index)));
        assert!(!all.iter().any(Checked::is_known));
        let settings = allowlist::of(&all, &[]).settings;
        assert_eq!(settings["allowedMcpServers"], serde_json::json!([]));
        let sheet = output::csv(&all, &data.about, &[]).unwrap();
        assert!(!sheet.contains('\u{1b}'));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use crate::judge::outcome::Outcome;
    use crate::model::attempt::{List, Step};
    use crate::model::reply::Reply;

    /// Writes each name into its header as it is, since the builder refuses hostile ones.
    fn tar_of(paths: &[&str]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for path in paths {
            let mut header = tar::Header::new_ustar();
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.set_size(2);
            header.set_cksum();
            builder.append(&header, &b"1;"[..]).unwrap();
        }
        builder.into_inner().unwrap()
    }

    fn zip_of(paths: &[&str]) -> Vec<u8> {
        let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for path in paths {
            writer
                .start_file(*path, zip::write::SimpleFileOptions::default())
                .unwrap();
            std::io::Write::write_all(&mut writer, b"1;").unwrap();
        }
        writer.finish().unwrap().into_inner()
    }

    proptest! {
        #![proptest_config(crate::internal::support::seeded())]

        #[test]
        fn each_target_holds_on_text_like_its_input(text in r#"(\{"name":"|data:|Bearer |["{}\[\],:=\r\n]|\PC){0,30}"#) {
            for target in [super::challenges, super::event_streams, super::dumps, super::raw_records, super::schemas, super::packages, super::client_configs] {
                target(text.as_bytes());
            }
        }

        #[test]
        fn no_path_climbs_out_of_a_real_archive(path in r"(\.\./|/|\./|\.\.\\|a/){0,5}b\.js", is_zip: bool, cut in 0..600usize) {
            let pack = if is_zip { zip_of } else { tar_of };
            let archive = pack(&["package/sound.js", &path]);
            let sources = crate::reader::archive::unpack(&archive).unwrap();
            prop_assert!(sources.files.keys().any(|kept| kept.ends_with("sound.js")));
            super::archives(&archive);
            super::archives(&archive[..cut.min(archive.len())]);
        }

        #[test]
        fn a_valid_record_is_read_back_and_judged(status in prop::sample::select(vec![200, 200, 400, 401, 403, 500]), name in r"\PC{0,9}", page in r#"["{}\[\],:a-z]{0,20}"#) {
            let exchange = |step, status, body: String| json!({"step": step, "id": 1, "reply": Reply { status: Some(status), body: body.into_bytes().into(), ..Reply::default() }});
            let greeting = json!({"id": 1, "result": {"serverInfo": {"name": name}}}).to_string();
            let exchanges = [exchange(Step::Initialize, status, greeting), exchange(Step::Page(List::Tools), 200, page)];
            let record = json!({"url": "https://a.test/", "started": "2026-01-01T00:00:00Z", "exchanges": exchanges});
            let log = zstd::encode_all(format!("{record}\n").as_bytes(), 1).unwrap();
            let outcomes = super::outcomes_in(&log);
            prop_assert_eq!(outcomes.len(), 1);
            prop_assert_eq!(outcomes[0] == Outcome::Ok, status == 200);
        }
    }
}
