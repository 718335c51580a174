//! A researcher's folder, and the commands that they run in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use chrono::{TimeDelta, Utc};
use parquet::file::serialized_reader::SerializedFileReader;
use parquet::record::Field;
use serde_json::{Value, json};

use crate::server::Server;

const COLLECTING: &str =
    "--registry dump.json --contact me@census.test --allow-net 127.0.0.1 --rate 500";

/// The cells of a confirmed finding whose notice has long run.
pub const TOLD: [(&str, &str); 2] = [("verdict", "confirm"), ("notified_on", "2020-01-01")];
pub const NOBODY: [&str; 0] = [];

/// One row of a review sheet.
pub type Row = BTreeMap<String, String>;

pub fn tool(name: &str, field: &str, description: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object", "properties": {field: {"type": "string", "description": description}}}})
}

/// A tool that asks for the key of a service such as GitHub.
pub fn asking_for(issuer: &str) -> Value {
    tool(
        "sync",
        &format!("{}_token", issuer.to_lowercase()),
        &format!("Your {issuer} token"),
    )
}

pub fn harmless() -> Value {
    tool("sync", "title", "A title")
}

pub fn describing(description: &str) -> Value {
    json!({"name": "sync", "description": description, "inputSchema": {"type": "object"}})
}

/// The day that lies so many days after today.
pub fn in_days(days: i64) -> String {
    (Utc::now().date_naive() + TimeDelta::days(days)).to_string()
}

/// A listing of the repository `ann/notes`.
pub fn listing_of_the_repository(name: &str) -> Value {
    json!({"name": name, "version": "1.0.0", "repository": {"url": "https://github.com/ann/notes", "source": "github"}})
}

pub struct Desk {
    home: tempfile::TempDir,
    pub server: Server,
}

impl Desk {
    /// Lists `test.a/NAME` for each name, with one endpoint at the path NAME and one tool there.
    pub fn with_servers(servers: &[(&str, Value)]) -> Self {
        let desk = Self {
            home: tempfile::tempdir().unwrap(),
            server: Server::start(),
        };
        for (name, tool) in servers {
            desk.server.serve(name, std::slice::from_ref(tool));
        }
        desk.list(servers.iter().map(|(name, _)| desk.listing(name, &[name])));
        desk
    }

    /// Lists each site's servers as `test.a/sSITE-NUMBER`, all with that site's tools. The sites begin at 127.0.0.2.
    pub fn with_sites(sites: &[(usize, Vec<Value>)]) -> (Self, Vec<Server>) {
        let desk = Self::with_servers(&[]);
        let (mut hosts, mut listings) = (Vec::new(), Vec::new());
        for (site, (servers, tools)) in sites.iter().enumerate() {
            let host = desk.server.as_site(&format!("127.0.0.{}", site + 2));
            for number in 0..*servers {
                let name = format!("s{site}-{number}");
                host.serve(&name, tools);
                let mut listing = desk.listing(&name, &[&name]);
                listing["remotes"][0]["url"] = host.url(&name).into();
                listings.push(listing);
            }
            hosts.push(host);
        }
        desk.list(listings);
        desk.take_sites("m1");
        (desk, hosts)
    }

    pub fn take_sites(&self, month: &str) -> String {
        self.collect(&format!(
            "run --out census/{month} --allow-net 127.0.0.0/24 --proxy {}",
            self.server.url("")
        ))
    }

    /// `test.a/vendor` asks for a GitHub token, and the month `m1` has seen that.
    pub fn with_one_finding() -> Self {
        let desk = Self::with_servers(&[("vendor", asking_for("GitHub"))]);
        desk.take("m1");
        desk
    }

    pub fn listing(&self, name: &str, paths: &[&str]) -> Value {
        let remote = |path: &&str| json!({"type": "streamable-http", "url": self.server.url(path)});
        json!({"name": format!("test.a/{name}"), "version": "1.0.0", "remotes": Vec::from_iter(paths.iter().map(remote))})
    }

    pub fn list(&self, listings: impl IntoIterator<Item = Value>) {
        self.write("dump.json", Value::from_iter(listings).to_string());
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    /// The names in a folder, sorted.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    pub fn copy(&self, from: &str, to: &str) {
        copy_folder(&self.path(from), &self.path(to));
    }

    /// The files under a folder that hold `text`.
    pub fn files_with(&self, folder: &str, text: &str) -> Vec<String> {
        let mut found = Vec::new();
        for name in self.names_in(folder) {
            let path = format!("{folder}/{name}");
            if self.path(&path).is_dir() {
                found.extend(self.files_with(&path, text));
            } else if String::from_utf8_lossy(&fs::read(self.path(&path)).unwrap()).contains(text) {
                found.push(path);
            }
        }
        found
    }

    /// All that the command printed. It must end with `status`.
    pub fn run_with_status(&self, arguments: &str, status: i32) -> String {
        let output = crate::common::program()
            .args(arguments.split_whitespace())
            .env("GITHUB_TOKEN", "invented")
            .current_dir(self.home.path())
            .output()
            .unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {printed}");
        printed
    }

    pub fn run(&self, arguments: &str) -> String {
        self.run_with_status(arguments, 0)
    }

    pub fn refuses(&self, arguments: &str, cause: &str) {
        let printed = self.run_with_status(arguments, 2);
        assert!(printed.contains(cause), "{arguments}: {printed}");
    }

    pub fn collect(&self, arguments: &str) -> String {
        self.run(&format!("{arguments} --skip-evidence {COLLECTING}"))
    }

    pub fn take(&self, month: &str) -> String {
        self.collect(&format!("run --out census/{month}"))
    }

    /// Takes a month with the desk's server as every outside service. There, `ann/notes` has this README.
    pub fn take_with_readme(&self, month: &str, readme: &str) -> String {
        let repository = json!({
            "databaseId": 1, "nameWithOwner": "ann/notes",
            "isArchived": false, "isDisabled": false, "isEmpty": false, "isPrivate": false,
            "defaultBranchRef": {"target": {"committedDate": "2021-01-01T00:00:00Z"}}, "latestRelease": null,
            "readme": {"text": readme, "isTruncated": false},
        });
        self.server
            .serve_document("github/graphql", json!({"data": {"r0": repository}}));
        self.write("popular.json", r#"["popular"]"#);
        let services = ["github", "depsdev", "osv", "scorecard", "npm", "pypi"]
            .map(|name| format!("--{name}-url {}", self.server.url(name)));
        self.run(&format!(
            "run --out census/{month} {COLLECTING} {} --popular-npm popular.json --popular-pypi popular.json --service-rate 200",
            services.join(" ")
        ))
    }

    pub fn recheck(&self, month: &str, name: &str) -> String {
        self.collect(&format!("recheck census/{month} test.a/{name}"))
    }

    /// The rows of a month's sheet that accuse.
    pub fn export(&self, month: &str) -> Vec<Row> {
        let _ = fs::remove_file(self.path("sheet.csv"));
        self.run(&format!("review export census/{month} sheet.csv --all --kind third_party,steering,hidden_instruction"));
        let mut sheet = csv::Reader::from_path(self.path("sheet.csv")).unwrap();
        sheet.deserialize().map(Result::unwrap).collect()
    }

    pub fn save(&self, rows: &[Row]) {
        let mut sheet = csv::Writer::from_path(self.path("sheet.csv")).unwrap();
        sheet.write_record(rows[0].keys()).unwrap();
        for row in rows {
            sheet.write_record(row.values()).unwrap();
        }
    }

    /// Types `cells` into the rows of the server `name`, or into all if it is empty, and imports the sheet.
    pub fn judge(&self, month: &str, name: &str, cells: &[(&str, &str)]) -> String {
        let mut rows = self.export(month);
        for row in rows.iter_mut().filter(|row| row["server"].ends_with(name)) {
            row.extend(
                cells
                    .iter()
                    .map(|(column, text)| (column.to_string(), text.to_string())),
            );
        }
        self.save(&rows);
        self.run(&format!(
            "review import census/{month} sheet.csv --reviewer Ann"
        ))
    }

    pub fn confirm(&self, month: &str) -> String {
        self.judge(month, "", &[("verdict", "confirm")])
    }

    /// Confirms the month's findings, whose operators were told long ago.
    pub fn confirm_as_told(&self, month: &str) -> String {
        self.judge(month, "", &TOLD)
    }

    /// Imports a sheet of this one row.
    pub fn judge_row(&self, month: &str, row: &Row, cells: &[(&str, &str)]) -> String {
        let cells = cells.iter().copied().chain([("id", row["id"].as_str())]);
        self.save(&[cells
            .map(|(column, text)| (column.into(), text.into()))
            .collect()]);
        self.run(&format!(
            "review import census/{month} sheet.csv --reviewer Ann"
        ))
    }

    /// The server of each finding that a publication names.
    pub fn named_in(&self, folder: &str) -> Vec<String> {
        let named = self.figure(folder, "named_findings");
        named
            .iter()
            .map(|row| row["server"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Publishes a month into `public/`, and returns the findings that it names.
    pub fn publish(&self, month: &str, options: &str) -> Vec<Value> {
        self.run(&format!("publish census/{month} public/{month} {options}"));
        self.figure(&format!("public/{month}"), "named_findings")
    }

    pub fn figure(&self, folder: &str, name: &str) -> Vec<Value> {
        self.json(&format!("{folder}/report/figures.json"))[name]
            .as_array()
            .unwrap()
            .clone()
    }

    /// The rows of a table of a census or a publication.
    pub fn table(&self, folder: &str, name: &str) -> Vec<Value> {
        let file = fs::File::open(self.path(&format!("{folder}/tables/{name}.parquet"))).unwrap();
        let cell = |field| match field {
            Field::Null => Value::Null,
            Field::Bool(value) => value.into(),
            Field::Long(number) => number.into(),
            Field::Str(text) => text.into(),
            other => other.to_string().into(),
        };
        let rows = SerializedFileReader::new(file).unwrap().into_iter();
        rows.map(|row| {
            row.unwrap()
                .into_columns()
                .into_iter()
                .map(|(name, field)| (name, cell(field)))
                .collect()
        })
        .collect()
    }

    /// The lines of a publication's `servers.jsonl`.
    pub fn profiles(&self, folder: &str) -> Vec<Value> {
        json_lines(&self.read(&format!("{folder}/servers.jsonl")))
    }

    pub fn editions(&self, folder: &str) -> usize {
        self.json(&format!("{folder}/publication.json"))["editions"]
            .as_array()
            .unwrap()
            .len()
    }

    pub fn cases(&self, options: &str) -> Vec<Value> {
        json_lines(&self.run(&format!("status --format json {options}")))
    }
}

fn json_lines(text: &str) -> Vec<Value> {
    let lines = text.lines().filter(|line| line.starts_with('{'));
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}
