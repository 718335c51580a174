//! Each publication under `data/`, file by file and as one archive: the files that its checksums list, and no other that
//! lies beside them. The site adds `findings.csv`, and its URL to a citation that has none.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use url::Url;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::months::Month;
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
pub fn copy(months: &[Month], draft: &Draft, base_url: &Url) -> Result<Files> {
    let mut offered = Files::new();
    for month in months {
        let folder = draft.path.join("data").join(&month.folder);
        let written = write_month(month, &folder, base_url)
            .with_context(|| format!("cannot write {}", folder.display()))?;
        let mut sizes = Vec::new();
        for name in written {
            let size = fs::metadata(folder.join(&name))?.len();
            draft.drop_if_unchanged(&format!("data/{}/{name}", month.folder))?;
            if is_offered(&name) {
                sizes.push((name, size));
            }
        }
        sizes.sort_by_key(|(name, _)| name.starts_with("tables/"));
        offered.insert(month.folder.clone(), sizes);
    }
    Ok(offered)
}

fn is_offered(name: &str) -> bool {
    !name.contains('/')
        || name.starts_with("tables/")
        || name.ends_with("/figures.json")
        || MAIN_QUERIES.contains(&name)
}

/// Returns the names of the files in `folder`.
fn write_month(month: &Month, folder: &Path, base_url: &Url) -> Result<Vec<String>> {
    fs::create_dir_all(folder)?;
    let archive_name = format!("{}.zip", month.folder);
    let mut archive = ZipWriter::new(BufWriter::new(File::create(folder.join(&archive_name))?));
    let in_archive = |file: &str| format!("{}/{file}", month.folder);
    let (mut names, mut checksums) = (Vec::new(), String::new());
    for (file, mut hash) in destination::read_checksums(&month.path.join(CHECKSUMS)) {
        let mut source = month.path.join(&file);
        let target = folder.join(&file);
        if file == CITATION_FILE {
            let url = format!("{base_url}months/{}/", month.folder);
            files::write(&target, with_url(fs::read_to_string(&source)?, &url))?;
            hash = files::sha256(&target)?;
            source = target;
        } else if file != SERVERS_FILE {
            target.parent().map_or(Ok(()), fs::create_dir_all)?;
            io::copy(&mut File::open(&source)?, &mut File::create(target)?)?;
        }
        add_to(&mut archive, &in_archive(&file), &source)?;
        checksums += &format!("{hash}  {file}\n");
        names.push(file);
    }
    for (file, bytes) in [
        (CHECKSUMS, checksums.into_bytes()),
        (FINDINGS_FILE, named_findings(month)?),
    ] {
        files::write(&folder.join(file), bytes)?;
        add_to(&mut archive, &in_archive(file), &folder.join(file))?;
        names.push(file.to_owned());
    }
    archive.finish()?.flush()?;
    // It is larger than static hosts allow, and so is packed.
    if let Some(name) = names.iter_mut().find(|name| *name == SERVERS_FILE) {
        name.push_str(".gz");
        copy_as_gzip(
            &folder.join(&archive_name),
            &in_archive(SERVERS_FILE),
            &folder.join(name),
        )?;
    }
    names.push(archive_name);
    Ok(names)
}

/// A publication knows its URL only if `publish` was given one.
fn with_url(citation: String, url: &str) -> String {
    if citation.lines().any(|line| line.starts_with("url:")) {
        return citation;
    }
    let quoted = serde_json::Value::from(url);
    format!("{}\nurl: {quoted}\n", citation.trim_end())
}

fn add_to(archive: &mut ZipWriter<BufWriter<File>>, name: &str, source: &Path) -> Result<()> {
    let options = SimpleFileOptions::DEFAULT
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(3));
    archive.start_file(name, options)?;
    io::copy(
        &mut BufReader::with_capacity(1 << 16, File::open(source)?),
        archive,
    )?;
    Ok(())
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

/// Zip and gzip wrap the same packed bytes, so the largest file is packed only once. RFC 1952 has the wrapping.
fn copy_as_gzip(archive: &Path, name: &str, target: &Path) -> Result<()> {
    const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
    let mut archive = ZipArchive::new(BufReader::new(File::open(archive)?))?;
    let place = archive
        .index_for_name(name)
        .with_context(|| format!("the archive lacks {name}"))?;
    let mut packed = archive.by_index_raw(place)?;
    let mut file = BufWriter::with_capacity(1 << 16, File::create(target)?);
    file.write_all(&HEADER)?;
    io::copy(&mut packed, &mut file)?;
    file.write_all(&packed.crc32().to_le_bytes())?;
    file.write_all(&(packed.size() as u32).to_le_bytes())?;
    Ok(file.flush()?)
}
