//! The one place that turns a user's file into text: gzip, byte-order marks, UTF-16 and Korean spreadsheets' CP949.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};
use encoding_rs::{EUC_KR, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

pub const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const MOST_UNPACKED: u64 = 2 << 30;

/// What to do with bytes that are neither UTF-8 nor UTF-16.
#[derive(Clone, Copy)]
pub enum Otherwise {
    /// Formats defined as Unicode, such as JSON: a stray byte becomes U+FFFD.
    Mend,
    /// Files typed by hand or saved by a spreadsheet: CP949, or else Windows-1252.
    LegacyCodePage,
}

pub fn read(path: &Path, otherwise: Otherwise) -> Result<String> {
    let read = || decode(std::fs::read(path)?, otherwise);
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn decode(mut bytes: Vec<u8>, otherwise: Otherwise) -> Result<String> {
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
    let (encoding, mark) =
        Encoding::for_bom(&bytes).unwrap_or_else(|| (unmarked_encoding(&bytes), 0));
    let text = if encoding == UTF_8 {
        bytes.drain(..mark);
        String::from_utf8(bytes).unwrap_or_else(|error| not_utf8(error.as_bytes(), otherwise))
    } else {
        encoding
            .decode_without_bom_handling(&bytes[mark..])
            .0
            .into_owned()
    };
    // Joined files carry a mark at the start of each part; old editors end lines with CR alone, and files with Ctrl-Z.
    let mut text = if text.contains('\n') {
        text
    } else {
        text.replace('\r', "\n")
    };
    if text.starts_with('\u{feff}') || text.contains("\n\u{feff}") {
        text = text
            .trim_start_matches('\u{feff}')
            .replace("\n\u{feff}", "\n");
    }
    text.truncate(text.trim_end_matches('\x1a').len());
    Ok(text)
}

fn unmarked_encoding(bytes: &[u8]) -> &'static Encoding {
    let zeros = |parity| {
        bytes
            .iter()
            .take(200)
            .skip(parity)
            .step_by(2)
            .filter(|&&byte| byte == 0)
            .count()
    };
    let many = bytes.len().min(200) / 8;
    match (zeros(0), zeros(1)) {
        (even, odd) if odd > many && odd > even => UTF_16LE,
        (even, _) if even > many => UTF_16BE,
        _ => UTF_8,
    }
}

fn not_utf8(bytes: &[u8], otherwise: Otherwise) -> String {
    match otherwise {
        Otherwise::Mend => String::from_utf8_lossy(bytes).into_owned(),
        Otherwise::LegacyCodePage => {
            let korean = EUC_KR
                .decode_without_bom_handling_and_without_replacement(bytes)
                .filter(|text| reads_as_korean(text));
            korean
                .unwrap_or_else(|| WINDOWS_1252.decode_without_bom_handling(bytes).0)
                .into_owned()
        }
    }
}

/// Western bytes often decode as CP949 too, but to Hanja, to rare syllables, or to one syllable inside a Latin word.
fn reads_as_korean(text: &str) -> bool {
    let is_common = |letter: &char| {
        let mut buffer = [0; 4];
        let (bytes, ..) = EUC_KR.encode(letter.encode_utf8(&mut buffer));
        matches!(*bytes, [0xa1..=0xa4 | 0xb0..=0xc8, 0xa1..=0xfe])
    };
    let letters = || text.chars().filter(|letter| !letter.is_ascii());
    let common = letters().filter(is_common).count();
    let inside_words = super::pattern!("[A-Za-z][가-힣][A-Za-z]")
        .find_iter(text)
        .count();
    common.saturating_sub(inside_words) * 3 > letters().count() * 2
}

/// The entries of a list typed by hand, each with its line number. `#` begins a comment; commas also separate.
pub fn list_entries(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.lines().enumerate().flat_map(|(index, line)| {
        let entries = line
            .split('#')
            .next()
            .unwrap_or_default()
            .split([',', ';', '\t']);
        let entries = entries.map(|entry| entry.trim().trim_matches(['"', '\'']).trim());
        entries
            .filter(|entry| !entry.is_empty())
            .map(move |entry| (index + 1, entry))
    })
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
            TEXT.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            EUC_KR.encode(TEXT).0.into_owned(),
            TEXT.replace('\n', "\r").into_bytes(),
            gzip(TEXT.as_bytes()),
        ];
        for form in forms {
            assert_eq!(decode(form, Otherwise::LegacyCodePage).unwrap(), TEXT);
        }
    }

    #[test]
    fn a_western_accent_is_not_taken_for_korean() {
        assert_eq!(
            decode(b"M\x9aller Ren\xe9e".to_vec(), Otherwise::LegacyCodePage).unwrap(),
            "Mšller Renée"
        );
    }

    #[test]
    fn western_letters_side_by_side_are_not_taken_for_korean() {
        for text in ["Grüße, it’s ok", "AÇÃO confirmada", "größer “x”", "créée"] {
            let bytes = WINDOWS_1252.encode(text).0.into_owned();
            assert_eq!(decode(bytes, Otherwise::LegacyCodePage).unwrap(), text);
        }
        for text in ["API키를 요구함", "예", "wait… “x”"] {
            let bytes = EUC_KR.encode(text).0.into_owned();
            assert_eq!(decode(bytes, Otherwise::LegacyCodePage).unwrap(), text);
        }
    }

    #[test]
    fn cut_off_gzip_is_named() {
        let packed = gzip(TEXT.as_bytes());
        let error = decode(packed[..packed.len() - 6].to_vec(), Otherwise::Mend).unwrap_err();
        assert!(error.to_string().contains("cut off"));
    }
}
