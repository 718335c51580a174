//! Splitting names and prose into words, so that rules match whole words in any casing.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::escape::is_invisible;

/// Compatibility-normalised (NFKC), without invisible characters.
pub fn normalise(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(
        text.chars()
            .filter(|&character| !is_invisible(character))
            .nfkc()
            .collect(),
    )
}

/// Scripts in which a word may touch its neighbour or a particle, so that no boundary can be demanded.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
}

/// The lower-case words of an identifier: `x-APIKey2` gives `x`, `api`, `key`, `2`.
pub fn of_name(name: &str) -> Vec<String> {
    let letters: Vec<char> = normalise(name).chars().collect();
    let mut words: Vec<String> = Vec::new();
    for (index, &letter) in letters
        .iter()
        .enumerate()
        .filter(|(_, letter)| letter.is_alphanumeric())
    {
        let before = index
            .checked_sub(1)
            .map(|index| letters[index])
            .filter(|before| before.is_alphanumeric());
        let continues = before.is_some_and(|before| {
            let follows = |offset: usize| {
                letters
                    .get(index + offset)
                    .is_some_and(|next| next.is_lowercase())
            };
            // The plural of an acronym, as in `tokenIDs`, starts no word.
            let plural = letters.get(index + 1) == Some(&'s') && !follows(2);
            let hump = letter.is_uppercase() && (before.is_lowercase() || (follows(1) && !plural));
            !hump
                && before.is_numeric() == letter.is_numeric()
                && is_unspaced(before) == is_unspaced(letter)
        });
        match words.last_mut() {
            Some(word) if continues => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
    }
    words
}

/// Whether `text[range]` is not part of a longer word.
pub fn stands_alone(text: &str, range: std::ops::Range<usize>) -> bool {
    let joins =
        |character: Option<char>| character.is_some_and(|c| c.is_alphanumeric() && !is_unspaced(c));
    let found = &text[range.clone()];
    let joined_before =
        joins(found.chars().next()) && joins(text[..range.start].chars().next_back());
    let joined_after = joins(found.chars().next_back()) && joins(text[range.end..].chars().next());
    !joined_before && !joined_after
}

/// The name with a capital at the start of each word, unless it is a domain.
pub fn capitalised(name: &str) -> String {
    let with_capital = |word: &str| {
        let mut letters = word.chars();
        letters
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .chain(letters)
            .collect::<String>()
    };
    if name.contains('.') {
        return name.to_owned();
    }
    Vec::from_iter(name.split(' ').map(with_capital)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_in_every_casing() {
        for name in [
            "x_api_key",
            "X-API-Key",
            "xApiKey",
            "xAPIKey",
            "x.api key",
            "ｘ_ａｐｉ_k\u{200b}ey",
        ] {
            assert_eq!(of_name(name), ["x", "api", "key"], "{name}");
        }
        assert_eq!(of_name("tokenIDs"), ["token", "ids"]);
        assert_eq!(of_name("token0"), ["token", "0"]);
        assert_eq!(of_name("api키"), ["api", "키"]);
    }
}
