//! Where a package's archive is, and its digest, from its registry's document.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use sha2::Digest;

use crate::model::package::ArchiveStatus::{DigestMismatch, Gone};
use crate::model::package::NotRead;
use crate::model::release::Ecosystem;
use crate::text::json::{each, text};

#[derive(Clone, Debug, PartialEq)]
pub struct Download {
    pub version: Option<String>,
    pub url: String,
    /// The algorithm, a colon, and the hash in hex.
    pub digest: String,
    /// The archive's size, which only PyPI gives.
    pub size: Option<u64>,
}

impl Download {
    pub fn of(ecosystem: Ecosystem, document: &Value) -> Result<Self, NotRead> {
        let (version, url, digest, size) = match ecosystem {
            Ecosystem::Npm => (
                &document["version"],
                &document["dist"]["tarball"],
                npm_digest(&document["dist"]),
                None,
            ),
            Ecosystem::Pypi => {
                let file = pypi_file(&document["urls"]).unwrap_or(&Value::Null);
                let digest = text(&file["digests"]["sha256"]).map(|hash| format!("sha256:{hash}"));
                (
                    &document["info"]["version"],
                    &file["url"],
                    digest,
                    file["size"].as_u64(),
                )
            }
        };
        Ok(Self {
            version: text(version),
            url: text(url).ok_or_else(|| Gone.because("its registry lists no archive"))?,
            digest: digest
                .ok_or_else(|| DigestMismatch.because("its registry gives no digest"))?
                .to_lowercase(),
            size,
        })
    }

    pub fn matches(&self, bytes: &[u8]) -> bool {
        match self.digest.split_once(':') {
            Some(("sha512", hash)) => hash == hex::encode(sha2::Sha512::digest(bytes)),
            Some(("sha256", hash)) => hash == hex::encode(sha2::Sha256::digest(bytes)),
            Some(("sha1", hash)) => hash == hex::encode(sha1::Sha1::digest(bytes)),
            _ => false,
        }
    }
}

/// `integrity` may list several hashes. Packages from before 2017 have only `shasum`.
fn npm_digest(dist: &Value) -> Option<String> {
    let mut listed = dist["integrity"]
        .as_str()
        .unwrap_or_default()
        .split_whitespace();
    let sha512 =
        listed.find_map(|entry| BASE64_STANDARD.decode(entry.strip_prefix("sha512-")?).ok());
    let sha512 = sha512.map(|hash| format!("sha512:{}", hex::encode(hash)));
    sha512.or_else(|| text(&dist["shasum"]).map(|hash| format!("sha1:{hash}")))
}

/// A wheel for any platform, else the smallest wheel, else the source distribution.
fn pypi_file(files: &Value) -> Option<&Value> {
    let usable = each(files)
        .filter(|file| file["packagetype"] == "bdist_wheel" || file["packagetype"] == "sdist");
    usable.min_by_key(|file| {
        let is_for_any = file["filename"]
            .as_str()
            .is_some_and(|name| name.ends_with("-any.whl"));
        (
            file["packagetype"] == "sdist",
            !is_for_any,
            file["size"].as_u64(),
        )
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wheel_for_any_platform_comes_first() {
        let file = |kind: &str, name: &str, size: u64| json!({"packagetype": kind, "filename": name, "url": name, "size": size, "digests": {"sha256": "AB"}});
        let mut files = vec![
            file("sdist", "a.tar.gz", 1),
            file("bdist_wheel", "a-win.whl", 2),
            file("bdist_wheel", "a-py3-none-any.whl", 3),
        ];
        for expected in ["a-py3-none-any.whl", "a-win.whl", "a.tar.gz"] {
            assert_eq!(
                Download::of(Ecosystem::Pypi, &json!({"urls": files}))
                    .unwrap()
                    .url,
                expected
            );
            files.pop();
        }
        assert_eq!(
            Download::of(Ecosystem::Pypi, &json!({"urls": files}))
                .unwrap_err()
                .status,
            Gone
        );
    }

    #[test]
    fn an_old_npm_package_is_checked_by_its_sha1() {
        let dist = json!({"dist": {"tarball": "a.tgz", "shasum": "A9993E364706816ABA3E25717850C26C9CD0D89D"}});
        let download = Download::of(Ecosystem::Npm, &dist).unwrap();
        assert!(download.matches(b"abc") && !download.matches(b"abd"));
    }
}
