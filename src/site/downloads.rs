//! Copies each publication to `data/`: the files that its checksums list, and no other that lies beside them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::months::Month;
use crate::publication::format::{CHECKSUMS, SERVERS_FILE};
use crate::store::{destination, files};

/// By a month's folder, the files that the data page offers, each with its size.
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
        for (file, hash) in listed.into_iter().chain([own_hash]) {
            let source = month.path.join(&file);
            if !destination::is_file_within(&month.path, &file) || files::sha256(&source)? != hash {
                bail!(
                    "{} is missing, or is not as it was published; publish the census again",
                    source.display()
                );
            }
            let name = if file == SERVERS_FILE {
                format!("{file}.gz")
            } else {
                file
            };
            let target = site.join("data").join(&month.folder).join(&name);
            let size = copy_file(&source, &target)
                .with_context(|| format!("cannot write {}", target.display()))?;
            if !name.contains('/') || name.starts_with("tables/") || name.ends_with("/figures.json")
            {
                sizes.push((name, size));
            }
        }
        sizes.sort_by_key(|(name, _)| name.starts_with("tables/"));
        offered.insert(month.folder.clone(), sizes);
    }
    Ok(offered)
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
