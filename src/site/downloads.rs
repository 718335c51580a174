//! Copies each publication to `data/`, file by file and as one archive. Only the files in its checksums are copied.
//! The site adds `findings.csv`, and adds its own URL to a citation that has none.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, bail};
use url::Url;

use super::months::Month;
use super::packed::{self, Content, Member};
use super::seals::Seals;
use crate::publication::format::{CHECKSUMS, SERVERS_FILE};
use crate::store::destination::{self, Draft};
use crate::store::files;
use crate::tables::Folder;
use crate::tables::reviewed::Disclosure;
use crate::text::escape;

const FINDINGS_FILE: &str = "findings.csv";
const CITATION_FILE: &str = "CITATION.cff";
/// The queries that lead to the number in an article's title.
const MAIN_QUERIES: [&str; 4] = [
    "queries/views.sql",
    "queries/figures/estimates.sql",
    "queries/figures/credentials.sql",
    "queries/figures/authentication.sql",
];

/// The files that the data page offers for each month's folder, each with its size.
pub type Files = BTreeMap<String, Vec<(String, u64)>>;

/// Refuses a publication whose files no longer match its checksums.
pub fn verify(month: &Month) -> Result<()> {
    for (file, hash) in destination::read_checksums(&month.path.join(CHECKSUMS)) {
        let source = month.path.join(&file);
        if !destination::is_file_within(&month.path, &file) || files::sha256(&source)? != hash {
            bail!(
                "{} is missing, or is not as it was published; publish the census again",
                source.display()
            );
        }
    }
    Ok(())
}

/// The months must have passed [`verify`].
pub fn copy(months: &[Month], draft: &Draft, seals: &Seals, base_url: &Url) -> Result<Files> {
    let copy_month = |month: &Month| {
        let mut sizes = write_month(month, draft, seals, base_url)?;
        sizes.retain(|(name, _)| is_offered(name));
        sizes.sort_by_key(|(name, _)| name.starts_with("tables/"));
        Ok((month.folder.clone(), sizes))
    };
    months.iter().map(copy_month).collect()
}

fn is_offered(name: &str) -> bool {
    !name.contains('/')
        || name.starts_with("tables/")
        || name.ends_with("/figures.json")
        || MAIN_QUERIES.contains(&name)
}

/// Returns the name and the size of each file.
fn write_month(
    month: &Month,
    draft: &Draft,
    seals: &Seals,
    base_url: &Url,
) -> Result<Vec<(String, u64)>> {
    let mut members = Vec::new();
    let mut checksums = String::new();
    for (name, hash) in destination::read_checksums(&month.path.join(CHECKSUMS)) {
        let source = month.path.join(&name);
        let member = if name == CITATION_FILE {
            let url = format!("{base_url}months/{}/", month.folder);
            Member::of_bytes(&name, with_url(fs::read_to_string(&source)?, &url).into())
        } else {
            Member {
                name,
                hash,
                content: Content::File(source),
            }
        };
        checksums += &format!("{}  {}\n", member.hash, member.name);
        members.push(member);
    }
    members.push(Member::of_bytes(CHECKSUMS, checksums.into()));
    members.push(Member::of_bytes(FINDINGS_FILE, named_findings(month)?));

    let mut sizes = packed::write(&month.folder, &members, draft, seals)?;
    for member in members.into_iter().filter(|it| it.name != SERVERS_FILE) {
        let bytes = match member.content {
            Content::File(path) => {
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?
            }
            Content::Bytes(bytes) => bytes,
        };
        draft.write(&format!("data/{}/{}", month.folder, member.name), &bytes)?;
        sizes.push((member.name, bytes.len() as u64));
    }
    Ok(sizes)
}

/// A publication knows its URL only if `publish` was given one.
fn with_url(citation: String, url: &str) -> String {
    if citation.lines().any(|line| line.starts_with("url:")) {
        return citation;
    }
    let quoted = serde_json::Value::from(url);
    format!("{}\nurl: {quoted}\n", citation.trim_end())
}

/// The named findings as CSV. Each row says which edition it is from, since a later one may withdraw it.
fn named_findings(month: &Month) -> Result<Vec<u8>> {
    let edition = month.editions.last().map(|it| it.number.to_string());
    let corrections = Vec::from_iter(
        month
            .editions
            .iter()
            .filter_map(|it| it.correction.as_deref()),
    )
    .join(" ");
    let mut sheet = escape::csv_writer();
    sheet.write_record([
        "census",
        "server",
        "finding",
        "tool",
        "field",
        "service",
        "quotation",
        "notified_on",
        "reply",
        "fixed_on",
        "edition",
        "correction",
    ])?;
    for row in Folder(month.path.join("tables")).select(|row: &Disclosure| row.named)? {
        let cells = [
            Some(month.folder.clone()),
            row.server,
            Some(row.finding.to_string()),
            row.tool,
            row.field,
            row.service,
            row.quotation.as_deref().map(str::to_owned),
            row.notified_on,
            row.reply,
            row.fixed_on,
            edition.clone(),
            Some(corrections.clone()),
        ];
        sheet.write_record(cells.map(|cell| escape::spreadsheet(&cell.unwrap_or_default())))?;
    }
    Ok(sheet.into_inner()?)
}
