//! The one place that turns a user's file into text: UTF-8, or what a byte-order mark says. No code page is guessed.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::pattern;

pub const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const MOST_UNPACKED: u64 = 2 << 30;

struct Decoded {
    text: String,
    /// Whether some bytes did not decode. A file can also hold U+FFFD as a character of its own.
    is_mended: bool,
}

/// Like [`decode`], for a file.
pub fn read(path: &Path) -> Result<String> {
    let read = || decode(std::fs::read(path)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Reads a file in which every line matters. Bytes that do not decode are an error, except in comments.
pub fn read_strictly(path: &Path) -> Result<String> {
    let read = || -> Result<String> {
        let Decoded { text, is_mended } = decoded(std::fs::read(path)?)?;
        if is_mended || text.contains('\0') {
            for (index, line) in without_comments(&text, path).lines().enumerate() {
                check_line(index + 1, line)?;
            }
        }
        Ok(text)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Bytes that do not decode become U+FFFD, so a caller should check the parts that it uses with [`is_garbled`].
pub fn decode(bytes: Vec<u8>) -> Result<String> {
    Ok(decoded(bytes)?.text)
}

/// Whether `text` was decoded wrongly. A zero counts, since UTF-16 without a byte-order mark reads as UTF-8 with zeros.
pub fn is_garbled(text: &str) -> bool {
    text.contains([char::REPLACEMENT_CHARACTER, '\0'])
}

fn check_line(number: usize, used: &str) -> Result<()> {
    if is_garbled(used) {
        bail!("line {number} is not in UTF-8; save the file as UTF-8");
    }
    Ok(())
}

/// Removes the comments and keeps the line numbers. Strings are matched too, so that no comment begins inside one.
fn without_comments(text: &str, path: &Path) -> String {
    let syntax = match path.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => {
            pattern!(r#"(?s:""".*?"""|\x27{3}.*?\x27{3})|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|(#.*)"#)
        }
        Some("sql") => pattern!(r#"'[^']*'|"[^"]*"|(--.*|(?s:/\*.*?\*/))"#),
        Some("css") => pattern!(r#"'[^'\n]*'|"[^"\n]*"|(?s:(/\*.*?\*/))"#),
        Some("md" | "html") => pattern!(r"(?s)(\{#.*?#\})"),
        _ => return text.to_owned(),
    };
    let kept = syntax.replace_all(text, |found: &regex::Captures| match found.get(1) {
        Some(comment) => comment.as_str().matches('\n').collect(),
        None => found[0].to_owned(),
    });
    kept.into_owned()
}

fn decoded(mut bytes: Vec<u8>) -> Result<Decoded> {
    if bytes.starts_with(&GZIP_MAGIC) {
        let mut unpacked = Vec::new();
        let mut unpacker = flate2::read::MultiGzDecoder::new(&bytes[..]).take(MOST_UNPACKED);
        if let Err(error) = unpacker.read_to_end(&mut unpacked) {
            bail!(
                "the gzip data is cut off or damaged after {} unpacked bytes: {error}",
                unpacked.len()
            );
        }
        if unpacker.limit() == 0 {
            bail!("it unpacks to more than 2 GiB");
        }
        bytes = unpacked;
    }
    if bytes.starts_with(b"PK\x03\x04") {
        bail!("it is a zip archive or a workbook; save it as CSV or plain text");
    }
    let (text, _, is_mended) = encoding_rs::UTF_8.decode(&bytes);
    // Joined files carry a mark at the start of each part; old editors end lines with CR alone, and files with Ctrl-Z.
    let mut text = if text.contains('\n') {
        text.into_owned()
    } else {
        text.replace('\r', "\n")
    };
    if text.starts_with('\u{feff}') || text.contains("\n\u{feff}") {
        text = text
            .trim_start_matches('\u{feff}')
            .replace("\n\u{feff}", "\n");
    }
    text.truncate(text.trim_end_matches('\x1a').len());
    Ok(Decoded { text, is_mended })
}

/// The entries of a list typed by hand, each with its line number. `#` begins a comment; commas also separate.
pub fn list_entries(text: &str) -> Result<Vec<(usize, &str)>> {
    let entries = text.lines().enumerate().flat_map(|(index, line)| {
        let entries = line
            .split('#')
            .next()
            .unwrap_or_default()
            .split([',', ';', '\t']);
        let entries = entries.map(|entry| entry.trim().trim_matches(['"', '\'']).trim());
        entries
            .filter(|entry| !entry.is_empty())
            .map(move |entry| (index + 1, entry))
    });
    entries
        .map(|(line, entry)| check_line(line, entry).map(|()| (line, entry)))
        .collect()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const TEXT: &str = "key,note\n1,확인함\n";

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(bytes).unwrap();
        packer.finish().unwrap()
    }

    #[test]
    fn every_way_of_saving_reads_alike() {
        let marked = format!("\u{feff}{TEXT}");
        let forms = [
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            TEXT.replace('\n', "\r").into_bytes(),
            gzip(TEXT.as_bytes()),
        ];
        for form in forms {
            assert_eq!(decode(form).unwrap(), TEXT);
        }
    }

    /// `text` as a Korean Windows saves it.
    fn in_a_code_page(text: &str) -> Vec<u8> {
        encoding_rs::EUC_KR.encode(text).0.into_owned()
    }

    #[test]
    fn a_list_is_refused_for_an_entry_in_a_code_page_and_not_for_a_comment() {
        let list = decode(in_a_code_page("# 요청\na.test # 메일\n")).unwrap();
        assert_eq!(list_entries(&list).unwrap(), [(2, "a.test")]);
        let list = decode(in_a_code_page("a.test\n예시.test\n")).unwrap();
        let error = list_entries(&list).unwrap_err().to_string();
        assert!(error.starts_with("line 2 is not in UTF-8"), "{error}");
    }

    #[test]
    fn a_file_is_refused_for_the_first_used_line_that_does_not_decode() {
        let folder = tempfile::tempdir().unwrap();
        for (name, comments, used) in [
            ("a.toml", "# 설명\na = 'b' # 설명\n", "c = '# 값'"),
            ("a.sql", "/* 설명\n*/ -- 설명\n", "select '-- 값'"),
            ("a.md", "{# 설명\n#}\n", "# 제목"),
            ("a.jsonl", "{}\n{}\n", "{\"reply\": \"답\"}"),
        ] {
            let path = folder.path().join(name);
            std::fs::write(&path, in_a_code_page(comments)).unwrap();
            assert!(read_strictly(&path).is_ok(), "{name}");
            std::fs::write(&path, in_a_code_page(&format!("{comments}{used}"))).unwrap();
            let error = format!("{:#}", read_strictly(&path).unwrap_err());
            assert!(
                error.contains(&format!("{name}: line 3 is not in UTF-8")),
                "{error}"
            );
            std::fs::write(&path, "\u{fffd}").unwrap();
            assert_eq!(read_strictly(&path).unwrap(), "\u{fffd}");
        }
    }

    #[test]
    fn cut_off_gzip_is_named() {
        let packed = gzip(TEXT.as_bytes());
        let error = decode(packed[..packed.len() - 6].to_vec()).unwrap_err();
        assert!(error.to_string().contains("cut off"));
    }
}
