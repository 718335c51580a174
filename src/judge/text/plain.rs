//! Makes the plain form of a text, on which patterns are matched, and maps offsets in it back to the text.

use crate::text::words;

/// What patterns are matched on: normalised, in lower case, with single spaces.
pub fn plain(text: &str) -> String {
    let lower = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        without_look_alikes(&words::normalise(text))
            .to_lowercase()
            .replace('’', "'")
    };
    let mut bytes = lower.into_bytes();
    bytes
        .iter_mut()
        .filter(|byte| byte.is_ascii_whitespace())
        .for_each(|byte| *byte = b' ');
    bytes.dedup_by(|next, last| *next == b' ' && *last == b' ');
    String::from_utf8(bytes).unwrap_or_default()
}

/// Spells in Latin letters each word that mixes them with look-alikes, as "ignоre" does with a Cyrillic о.
fn without_look_alikes(text: &str) -> String {
    let mut latin = String::with_capacity(text.len());
    for word in text.split_inclusive(|it: char| it.is_ascii() && !it.is_ascii_alphanumeric()) {
        if word.is_ascii() || !word.contains(|it: char| it.is_ascii_alphabetic()) {
            latin += word;
        } else {
            latin.extend(
                word.chars()
                    .map(|letter| latin_look_alike(letter).unwrap_or(letter)),
            );
        }
    }
    latin
}

fn latin_look_alike(letter: char) -> Option<char> {
    if letter.is_ascii() || !letter.is_alphabetic() || words::is_unspaced(letter) {
        return None;
    }
    // Lower case is tried first, since Unicode treats every look-alike of a capital I as an l.
    [letter.to_lowercase().to_string(), letter.to_string()]
        .iter()
        .find_map(|form| {
            let skeleton: String = unicode_security::skeleton(form).collect();
            skeleton.parse().ok().filter(char::is_ascii_alphabetic)
        })
}

/// Where in a text each word of its plain form came from.
pub struct Origins<'t> {
    text: &'t str,
    /// Where each piece begins in the plain form, and in the text.
    pieces: Vec<(usize, usize)>,
}

impl<'t> Origins<'t> {
    pub fn of(text: &'t str) -> Self {
        let mut pieces = Vec::new();
        let mut in_text = 0;
        let mut in_plain = 0;
        let mut follows_space = false;
        // Normalisation never joins characters across these, so each piece can be measured alone.
        let ends_piece = |it: char| (it.is_ascii() && !it.is_ascii_alphanumeric()) || it == '。';
        for piece in text.split_inclusive(ends_piece) {
            pieces.push((in_plain, in_text));
            let plain = plain(piece);
            let added = plain
                .strip_prefix(' ')
                .filter(|_| follows_space)
                .unwrap_or(&plain);
            in_plain += added.len();
            in_text += piece.len();
            follows_space = plain.ends_with(' ');
        }
        pieces.push((in_plain, in_text));
        Self { text, pieces }
    }

    /// The offset in the text of an offset in its plain form, to the nearest word.
    pub fn find(&self, offset: usize) -> usize {
        let next = self
            .pieces
            .partition_point(|(in_plain, _)| *in_plain <= offset);
        let (in_plain, in_text) = self.pieces[next.saturating_sub(1)];
        let piece_end = self
            .pieces
            .get(next)
            .map_or(self.text.len(), |(_, in_text)| *in_text);
        self.text
            .floor_char_boundary((in_text + offset - in_plain).min(piece_end))
    }
}
