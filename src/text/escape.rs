//! Keeps a stranger's text inert in a terminal, a page, Markdown and a spreadsheet.

use std::fmt::Write;

/// Characters that take no room or change the direction of text.
pub fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
        | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}')
}

fn is_unprintable(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    character.is_control()
        || is_invisible(character)
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')
}

/// A fast path, since most text is printable ASCII. The loop has no early exit, so that it can be vectorised.
fn is_printable_ascii(text: &str) -> bool {
    text.bytes()
        .fold(true, |so_far, byte| so_far & matches!(byte, b' '..=b'~'))
}

fn with_escapes(text: &str, plain: impl Fn(char) -> Option<char>) -> String {
    if is_printable_ascii(text) {
        return text.to_owned();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match plain(character) {
            Some(replacement) => shown.push(replacement),
            None if is_unprintable(character) => shown.extend(character.escape_unicode()),
            None => shown.push(character),
        }
    }
    shown
}

/// One line, with control and invisible characters spelled as `\u{200b}`.
pub fn visible(text: &str) -> String {
    with_escapes(text, |character| {
        matches!(character, '\n' | '\r' | '\t').then_some(' ')
    })
}

/// Escapes like [`visible`], for our own messages, which may span lines.
pub fn terminal(text: &str) -> String {
    with_escapes(text, |character| (character == '\n').then_some('\n'))
}

/// JSON with the same meaning, and no character that a terminal would act on.
pub fn json(serialized: &str) -> String {
    if is_printable_ascii(serialized) {
        return serialized.to_owned();
    }
    let mut safe = String::with_capacity(serialized.len());
    for character in serialized.chars() {
        if character != '\n' && is_unprintable(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(safe, "\\u{unit:04x}");
            }
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Escapes for HTML and SVG, in text and in attributes.
pub fn markup(text: &str) -> String {
    if is_printable_ascii(text) || !text.contains(is_unprintable) {
        return html(text);
    }
    html(&visible(text))
}

/// Escapes our own text for HTML, and keeps its line breaks.
pub fn html(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    // Writing to a string cannot fail.
    let _ = pulldown_cmark_escape::escape_html(&mut safe, text);
    safe
}

/// Escapes for Markdown prose and table cells. It also breaks bare links and the template tags of blog engines.
pub fn markdown(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in visible(text).chars() {
        match character {
            '<' | '>' | '&' | '{' | '}' | '|' | '$' | '@' => {
                safe.push_str(&format!("&#{};", u32::from(character)))
            }
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '~' | '!' => safe.extend(['\\', character]),
            _ => safe.push(character),
        }
    }
    safe.replace("://", "\\://").replace("www.", "www\\.")
}

/// A Markdown code span, whose source can be copied as it stands.
pub fn markdown_code(text: &str) -> String {
    let text = visible(text);
    let runs = text.split(|character| character != '`').map(str::len);
    let fence = "`".repeat(runs.max().unwrap_or(0) + 1);
    let padding = if fence.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// One word of a POSIX shell's command line.
pub fn shell(text: &str) -> String {
    shell_words::quote(&visible(text)).into_owned()
}

const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// For CSV: an apostrophe stops a spreadsheet from running the cell as a formula.
/// In locales whose list separator is `;`, a spreadsheet splits even a quoted cell there, so each part is guarded.
pub fn spreadsheet(text: &str) -> String {
    let guarded = |cell: &str| {
        if is_formula(cell) {
            format!("'{cell}")
        } else {
            cell.to_owned()
        }
    };
    let cells: Vec<_> = visible(text).split(';').map(guarded).collect();
    cells.join(";")
}

fn is_formula(cell: &str) -> bool {
    cell.trim_start_matches(|first: char| first == '"' || first.is_whitespace())
        .starts_with(FORMULA_STARTS)
}

/// A CSV writer that begins with a byte-order mark, without which Excel takes UTF-8 for the local code page.
pub fn csv_writer() -> csv::Writer<Vec<u8>> {
    csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer("\u{feff}".as_bytes().to_vec())
}

/// Takes the apostrophe of [`spreadsheet`] off again.
pub fn from_spreadsheet(text: &str) -> String {
    let cells = text.split(';').map(|cell| {
        cell.strip_prefix('\'')
            .filter(|rest| is_formula(rest))
            .unwrap_or(cell)
    });
    cells.collect::<Vec<_>>().join(";")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_escapes_and_bidi_controls_are_spelled_out() {
        assert_eq!(
            visible("a\x1b[2J\u{202e}b\nc\u{9b}"),
            r"a\u{1b}[2J\u{202e}b c\u{9b}"
        );
    }

    #[test]
    fn json_keeps_its_meaning() {
        let text = "a\u{202e}\u{e0041}\u{9b}";
        let safe = json(&serde_json::to_string(text).unwrap());
        assert!(safe.is_ascii());
        assert_eq!(serde_json::from_str::<String>(&safe).unwrap(), text);
    }

    #[test]
    fn formulas_stay_text() {
        assert_eq!(spreadsheet("\t=1+1"), "' =1+1");
        assert_eq!(from_spreadsheet(&spreadsheet("=1+1")), "=1+1");
        assert_eq!(spreadsheet("plain"), "plain");
        assert_eq!(spreadsheet("x;=1+1; \"@y"), "x;'=1+1;' \"@y");
        assert_eq!(from_spreadsheet(&spreadsheet("x;=1+1")), "x;=1+1");
    }
}
