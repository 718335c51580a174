//! Entry points for `fuzz/`, which exist only under `cargo fuzz` and in tests.

use std::collections::BTreeSet;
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
    listings_in(bytes);
}

fn listings_in(bytes: &[u8]) -> usize {
    let Ok(dump) = Dump::parse(bytes) else {
        return 0;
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
    catalog.all().count()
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
    credentials_in(bytes);
}

/// The pointer of each credential field.
fn credentials_in(bytes: &[u8]) -> Vec<String> {
    static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::load(None).unwrap());
    let Ok(mut input) = Input::parse(&String::from_utf8_lossy(bytes)) else {
        return Vec::new();
    };
    let all = scan::judge(&RULES, &mut input);
    assert!(all.iter().all(|found| !found.text().contains('\u{1b}')));
    let credentials = all.into_iter().filter(|found| found.credential.is_some());
    credentials.map(|found| found.pointer).collect()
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
    lines_of_tools_in(bytes);
}

fn lines_of_tools_in(bytes: &[u8]) -> Vec<usize> {
    let text = String::from_utf8_lossy(bytes);
    let mut sources = Sources::default();
    for path in ["a.ts", "a.py", "package.json"] {
        sources.files.insert(path.into(), text.to_string());
    }
    let last_line = text.split('\n').count();
    let tools = reader::read(&sources).tools;
    for tool in &tools {
        assert!((1..=last_line).contains(&tool.line));
        assert!(crate::text::json::member(&tool.json, "name").is_some());
    }
    tools.iter().map(|tool| tool.line).collect()
}

/// A config in each syntax, checked against a census that lists nothing. So no entry may be known, or allowed.
pub fn client_configs(bytes: &[u8]) {
    secrets_in_config(bytes);
}

/// Where keys are typed, by any of the syntaxes.
fn secrets_in_config(bytes: &[u8]) -> BTreeSet<String> {
    let mut places = BTreeSet::new();
    let Ok(text) = decode::decode(bytes.to_vec()) else {
        return places;
    };
    let about = serde_json::json!({"census": "m1", "date": "2026-01-01", "complete": true, "partial": false, "invented": true});
    let data = Data {
        about: serde_json::from_value(about).unwrap(),
        profiles: Vec::new(),
        registries: BTreeSet::new(),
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
        places.extend(all.iter().flat_map(|it| it.secrets.clone()));
    }
    places
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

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

    /// Puts `inner` under `step`, which is a keyword or else a property's name. The text is the pointer to it.
    fn nested(step: &str, inner: Value, sibling: Value) -> (Value, String) {
        match step {
            "anyOf" | "oneOf" | "allOf" => (json!({step: [sibling, inner]}), format!("/{step}/1")),
            "items" | "additionalProperties" => (json!({step: inner}), format!("/{step}")),
            name => {
                let escaped = name.replace('~', "~0").replace('/', "~1");
                let schema = json!({"type": "object", "properties": {name: inner, "z": sibling}});
                (schema, format!("/properties/{escaped}"))
            }
        }
    }

    /// A schema with one password among harmless fields, cycles and broken references, and the password's pointer.
    fn schema_with_a_password() -> impl Strategy<Value = (Value, String)> {
        let step = prop::sample::select(vec![
            "anyOf",
            "oneOf",
            "allOf",
            "items",
            "additionalProperties",
            "a",
            "b~c",
            "d/e",
        ]);
        let sibling = prop::sample::select(vec![
            json!(true),
            json!({}),
            json!({"$ref": "#"}),
            json!({"$ref": "#/missing"}),
            json!({"type": "string", "enum": ["x"]}),
            json!({"properties": {"title": {"type": "string"}}}),
        ]);
        prop::collection::vec((step, sibling), 0..5).prop_map(|steps| {
            let password = json!({"type": "string", "description": "Your password.\u{1b}[2J"});
            let mut schema = json!({"properties": {"password": password}});
            let mut pointer = "/properties/password".to_owned();
            for (step, sibling) in steps {
                let (outer, start) = nested(step, schema, sibling);
                schema = outer;
                pointer.insert_str(0, &start);
            }
            (schema, pointer)
        })
    }

    proptest! {
        #![proptest_config(crate::internal::support::seeded())]

        #[test]
        fn no_target_panics_on_broken_input(text in r#"(\{"name":"|data:|Bearer |["{}\[\],:=\r\n]|\PC){0,30}"#) {
            for target in [super::challenges, super::event_streams, super::dumps, super::raw_records, super::schemas, super::packages, super::client_configs] {
                target(text.as_bytes());
            }
        }

        #[test]
        fn a_password_is_found_wherever_a_schema_has_it((schema, pointer) in schema_with_a_password()) {
            let tool = json!({"name": "sync", "inputSchema": schema}).to_string();
            prop_assert_eq!(super::credentials_in(tool.as_bytes()), [pointer]);
        }

        #[test]
        fn each_form_of_a_dump_gives_all_its_listings(names in prop::collection::btree_set("[a-z]{1,6}", 1..6), description in r"\PC{0,20}") {
            let listing = |name: &String| json!({"name": format!("test.a/{name}"), "description": description});
            let listings = Vec::from_iter(names.iter().map(listing));
            let lines = Vec::from_iter(listings.iter().map(Value::to_string)).join("\n");
            for dump in [lines, json!(listings).to_string(), json!({"servers": listings}).to_string()] {
                prop_assert_eq!(super::listings_in(dump.as_bytes()), names.len());
            }
        }

        #[test]
        fn a_declared_tool_is_found_on_its_line(name in "[a-z]{1,6}_[a-z]{1,6}", description in "[a-zé가 ]{1,20}", before in 0..5usize, end in "\n|\r\n") {
            let source = format!("{}server.tool('{name}', '{description}', {{ to: z.string() }}, async () => {{}});", end.repeat(before));
            prop_assert_eq!(super::lines_of_tools_in(source.as_bytes()), [before + 1]);
        }

        #[test]
        fn a_typed_key_is_found_in_each_syntax(command in "npx|uvx|docker|node|bash", arguments in prop::collection::vec("-y|-c|run|--|[a-z]{1,6}(@1)?|[ '&|$(]{1,3}", 0..5), key in "k[0-9][a-z0-9]{10}") {
            let arguments = json!(arguments);
            let configs = [
                json!({"mcpServers": {"a": {"command": command, "args": arguments, "env": {"API_KEY": key}}}}).to_string(),
                format!("[mcp_servers.a]\ncommand = '{command}'\nargs = {arguments}\nenv.API_KEY = '{key}'\n"),
                format!("mcpServers:\n  a:\n    command: {command}\n    args: {arguments}\n    env:\n      API_KEY: {key}\n"),
            ];
            for config in configs {
                prop_assert!(super::secrets_in_config(config.as_bytes()).contains("API_KEY"), "{}", config);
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
