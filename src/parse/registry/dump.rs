//! A saved registry: JSON Lines, one array, or API pages one after another.

use std::io::BufRead;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::value::RawValue;

use super::catalog::{entries_of, next_cursor_of};
use crate::model::listing::Listing;
use crate::model::registry::Page;
use crate::store::files;
use crate::text::{Fingerprint, decode, json};

const ENTRIES_A_PAGE: usize = 100;
/// A dump of every version has hundreds of megabytes, so it is parsed in pieces of about this size.
const PIECE_BYTES: usize = 4 << 20;

pub struct Dump {
    /// The body of each page, compressed.
    bodies: Vec<Vec<u8>>,
    pub hash: String,
    /// Whether it holds API pages, and the last page of the walk is not among them.
    pub lacks_last_page: bool,
}

/// What has been read of a dump so far.
#[derive(Default)]
struct PartialDump {
    bodies: Vec<Vec<u8>>,
    /// The entries of the page that is being filled.
    entries: Vec<String>,
    fingerprint: Fingerprint,
    has_a_listing: bool,
    /// For each saved API page, whether it names a next one.
    has_more: Vec<bool>,
}

impl Dump {
    pub fn read(path: &Path) -> Result<Self> {
        let file = files::open_unpacked(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(file).with_context(|| format!("{} is no registry dump", path.display()))
    }

    pub fn parse(mut file: impl BufRead) -> Result<Self> {
        let mut reading = PartialDump::default();
        let mut first_line = 1;
        while let Some(piece) = next_piece(&mut file).context("the data is cut off or damaged")? {
            let text = decode::decode(piece)?;
            let added = reading.add(&text);
            if first_line > 1 {
                added.with_context(|| format!("counting from line {first_line}"))?;
            } else {
                added?;
            }
            first_line += text.matches('\n').count();
        }
        reading.finish()
    }

    pub fn into_pages(self) -> impl Iterator<Item = Result<Page>> {
        let count = self.bodies.len();
        let cursor = move |index: usize| (1..count).contains(&index).then(|| index.to_string());
        self.bodies
            .into_iter()
            .enumerate()
            .map(move |(index, body)| {
                let body = String::from_utf8(zstd::decode_all(&body[..])?)?;
                Ok(Page {
                    cursor: cursor(index),
                    next: cursor(index + 1),
                    body,
                })
            })
    }
}

/// A piece ends where a line ends with `}` and the next begins with `{`, which no JSON value has inside it.
fn next_piece(file: &mut impl BufRead) -> std::io::Result<Option<Vec<u8>>> {
    let mut piece = Vec::new();
    while file.read_until(b'\n', &mut piece)? > 0 {
        let may_end = piece.len() >= PIECE_BYTES && piece.trim_ascii_end().ends_with(b"}");
        if may_end && file.fill_buf()?.starts_with(b"{") {
            break;
        }
    }
    Ok((!piece.is_empty()).then_some(piece))
}

impl PartialDump {
    fn add(&mut self, text: &str) -> Result<()> {
        let text = json::mend(text);
        for value in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
            let value = match value {
                Ok(value) => value.get(),
                Err(error) if error.is_eof() => bail!("it is cut off: {error}"),
                Err(error) => bail!("it is not JSON: {error}"),
            };
            for item in json::items(value, usize::MAX).unwrap_or_else(|| vec![value]) {
                let page = entries_of(item);
                if page.is_some() {
                    self.has_more.push(next_cursor_of(item).is_some());
                }
                for entry in page.unwrap_or_else(|| vec![item]) {
                    self.add_entry(entry)?;
                }
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, entry: &str) -> Result<()> {
        self.has_a_listing = self.has_a_listing || Listing::parse(entry).is_some();
        self.fingerprint.add(entry.as_bytes());
        if self.entries.len() == ENTRIES_A_PAGE {
            self.end_page()?;
        }
        self.entries.push(entry.to_owned());
        Ok(())
    }

    fn end_page(&mut self) -> Result<()> {
        let body = format!("{{\"servers\":[{}]}}", self.entries.join(","));
        self.bodies.push(zstd::encode_all(body.as_bytes(), 1)?);
        self.entries.clear();
        Ok(())
    }

    fn finish(mut self) -> Result<Dump> {
        if !self.has_a_listing {
            bail!("it holds no entry with a server name");
        }
        self.end_page()?;
        Ok(Dump {
            bodies: self.bodies,
            hash: self.fingerprint.finish(),
            lacks_last_page: !self.has_more.is_empty() && self.has_more.iter().all(|more| *more),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::fingerprint;

    const A: &str = r#"{"name":"a/a"}"#;
    const B: &str = r#"{"server":{"name":"b/b"}}"#;

    #[test]
    fn every_layout_gives_the_same_entries() {
        let pages = [
            format!(r#"{{"servers":[{A}],"metadata":{{"nextCursor":"x"}}}}"#),
            format!(r#"{{"servers":[{B}]}}"#),
        ];
        for text in [
            format!("{A}\r\n\r\n{B}\r\n"),
            format!("[{A},\n{B}]"),
            pages.concat(),
            format!("[{}]", pages.join(",")),
        ] {
            let dump = Dump::parse(text.as_bytes()).unwrap();
            assert_eq!(
                (dump.hash, dump.lacks_last_page),
                (fingerprint([A, B]), false),
                "{text}"
            );
        }
        assert!(Dump::parse(pages[0].as_bytes()).unwrap().lacks_last_page);
    }

    #[test]
    fn a_cut_off_dump_names_the_place() {
        let error = Dump::parse(format!("{A}\n{}", &B[..9]).as_bytes())
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.contains("cut off") && error.contains("line 2"),
            "{error}"
        );
    }

    #[test]
    fn a_dump_of_several_pieces_gives_every_entry_once() {
        let entry = |number| {
            format!(
                "{{\r\n\"name\":\"a/{number}\",\"_meta\":{{}}\r\n,\"description\":\"{}\"}}",
                "x".repeat(9000)
            )
        };
        let entries = Vec::from_iter((0..1001).map(entry));
        let text = entries.join("\r\n");
        assert!(text.len() > 2 * PIECE_BYTES);
        let dump = Dump::parse(text.as_bytes()).unwrap();
        assert_eq!(dump.hash, fingerprint(&entries));
        let sizes = dump
            .into_pages()
            .map(|page| entries_of(&page.unwrap().body).unwrap().len());
        assert_eq!(
            Vec::from_iter(sizes),
            [100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 1]
        );
    }
}
