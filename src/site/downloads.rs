//! Each publication under `data/`, file by file and as one archive: the files that its checksums list, and no other that
//! lies beside them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::months::Month;
use crate::publication::format::{CHECKSUMS, SERVERS_FILE};
use crate::store::{destination, files};
use crate::tables::Folder;
use crate::tables::reviewed::Disclosure;
use crate::text::escape;

const FINDINGS_FILE: &str = "findings.csv";

/// The files that the data page offers for each month's folder, each with its size.
pub type Files = BTreeMap<String, Vec<(String, u64)>>;

pub fn copy(months: &[Month], site: &Path) -> Result<Files> {
    let mut offered = Files::new();
    for month in months {
        let listed = destination::read_checksums(&month.path.join(CHECKSUMS));
        let own_hash = (
            CHECKSUMS.to_owned(),
            files::sha256(&month.path.join(CHECKSUMS))?,
        );
        let mut sizes = Vec::new();
        let folder = site.join("data").join(&month.folder);
        fs::create_dir_all(&folder)?;
        let archive_name = format!("{}.zip", month.folder);
        let mut archive = ZipWriter::new(BufWriter::new(File::create(folder.join(&archive_name))?));
        for (file, hash) in listed.into_iter().chain([own_hash]) {
            let source = month.path.join(&file);
            if !destination::is_file_within(&month.path, &file) || files::sha256(&source)? != hash {
                bail!(
                    "{} is missing, or is not as it was published; publish the census again",
                    source.display()
                );
            }
            add_to(&mut archive, &format!("{}/{file}", month.folder), &source)?;
            let name = if file == SERVERS_FILE {
                format!("{file}.gz")
            } else {
                file
            };
            let target = folder.join(&name);
            let size = copy_file(&source, &target)
                .with_context(|| format!("cannot write {}", target.display()))?;
            if !name.contains('/') || name.starts_with("tables/") || name.ends_with("/figures.json")
            {
                sizes.push((name, size));
            }
        }
        archive.finish()?.flush()?;
        files::write(&folder.join(FINDINGS_FILE), named_findings(month)?)?;
        for name in [archive_name, FINDINGS_FILE.to_owned()] {
            sizes.push((name.clone(), fs::metadata(folder.join(name))?.len()));
        }
        sizes.sort_by_key(|(name, _)| name.starts_with("tables/"));
        offered.insert(month.folder.clone(), sizes);
    }
    Ok(offered)
}

fn add_to(archive: &mut ZipWriter<BufWriter<File>>, name: &str, source: &Path) -> Result<()> {
    let options = SimpleFileOptions::DEFAULT
        .compression_method(CompressionMethod::Deflated)
        .compression_level(Some(3));
    archive.start_file(name, options)?;
    io::copy(&mut File::open(source)?, archive)?;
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

/// `servers.jsonl` is larger than static hosts allow, and so is packed.
fn copy_file(source: &Path, target: &Path) -> io::Result<u64> {
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    if !source.ends_with(SERVERS_FILE) {
        return fs::copy(source, target);
    }
    let mut packer = GzEncoder::new(File::create(target)?, Compression::new(3));
    io::copy(&mut File::open(source)?, &mut packer)?;
    Ok(packer.finish()?.metadata()?.len())
}
