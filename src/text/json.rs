//! Reads untrusted JSON piece by piece and within limits, so that a bad piece does not spoil the rest.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// serde_json stops at 128 levels, and would lose the whole value there.
const DEEPEST: usize = 100;
const MOST_NODES: usize = 50_000;

/// Replaces each escape of half a surrogate pair, as left by cutting an emoji in two, with U+FFFD.
pub fn mend(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(text);
    let mut at = 0;
    while let Some(found) = text
        .as_bytes()
        .get(at..)
        .and_then(|rest| memchr::memchr(b'\\', rest))
    {
        at += found;
        at += match unit(at) {
            Some(0xd800..=0xdbff) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => 12,
            Some(0xd800..=0xdfff) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// The unparsed values of `keys` in an object; `null` counts as absent. `None` when `text` is no object.
pub fn pick<'a, const N: usize>(text: &'a str, keys: [&str; N]) -> Option<[Option<&'a str>; N]> {
    struct Picker<'k, const N: usize>([&'k str; N]);

    #[derive(Deserialize)]
    struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

    impl<'a, const N: usize> Visitor<'a> for Picker<'_, N> {
        type Value = [Option<&'a str>; N];

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut picked = [None; N];
            while let Some((Key(key), value)) = map.next_entry::<Key, &RawValue>()? {
                if let Some(index) = self.0.iter().position(|wanted| *wanted == key) {
                    picked[index] = Some(value.get()).filter(|value| *value != "null");
                }
            }
            Ok(picked)
        }
    }

    serde_json::Deserializer::from_str(text)
        .deserialize_map(Picker(keys))
        .ok()
}

/// The unparsed value of one key.
pub fn member<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    pick(text, [key])?[0]
}

/// The first `most` items of an array, unparsed. `None` when `text` is no array.
pub fn items(text: &str, most: usize) -> Option<Vec<&str>> {
    struct Splitter(usize);

    impl<'a> Visitor<'a> for Splitter {
        type Value = Vec<&'a str>;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("an array")
        }

        fn visit_seq<A: SeqAccess<'a>>(self, mut array: A) -> Result<Self::Value, A::Error> {
            let mut items = Vec::new();
            while let Some(item) = array.next_element::<&RawValue>()? {
                if items.len() < self.0 {
                    items.push(item.get());
                }
            }
            Ok(items)
        }
    }

    // This check is for speed: serde would build an error for every object.
    if !text.trim_start().starts_with('[') {
        return None;
    }
    serde_json::Deserializer::from_str(text)
        .deserialize_seq(Splitter(most))
        .ok()
}

/// The length of `text` without the white space between its tokens.
pub fn compact_size(text: &str) -> usize {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let mut size = 0;
    for byte in text.bytes() {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        size += usize::from(is_in_string || !byte.is_ascii_whitespace());
    }
    size
}

pub fn is_valid(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

pub fn string(raw: Option<&str>) -> Option<String> {
    serde_json::from_str(raw?).ok()
}

pub fn boolean(raw: Option<&str>) -> Option<bool> {
    raw?.parse().ok()
}

/// Finds where an object or array ends, in bytes that arrive piece by piece.
#[derive(Default)]
pub struct EndFinder {
    read: usize,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl EndFinder {
    /// `buffer` is all that has arrived. Each byte is read once.
    pub fn has_ended(&mut self, buffer: &[u8]) -> bool {
        while let Some(byte) = self.next_byte_that_matters(buffer) {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = true,
                b'"' => self.is_in_string = !self.is_in_string,
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth <= 1 => return true,
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
        }
        false
    }

    fn next_byte_that_matters(&mut self, buffer: &[u8]) -> Option<u8> {
        if self.is_in_string && !self.is_escaped {
            let rest = buffer.get(self.read..)?;
            self.read += memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len());
        }
        let byte = *buffer.get(self.read)?;
        self.read += 1;
        Some(byte)
    }
}

/// A value with whatever lay beyond the bounds on depth and size left out.
pub struct Bounded {
    pub value: Value,
    pub cut: bool,
}

/// Brings each number that JSON parsers refuse into range: `1.8e308`, and Python's `Infinity` and `NaN`.
/// `None` when there is none. It reads every byte, so it is for text that has failed to parse.
pub fn mend_numbers(text: &str) -> Option<String> {
    let tokens = super::pattern!(r#""(?:[^"\\]|\\.)*"|Infinity|NaN|[0-9][0-9.eE+-]*"#);
    let mended = tokens.replace_all(text, |found: &regex::Captures| match &found[0] {
        "NaN" => "null".to_owned(),
        token if token.parse::<f64>().is_ok_and(|number| number >= 1e308) => "1e308".to_owned(),
        token => token.to_owned(),
    });
    (mended != text).then(|| mended.into_owned())
}

pub fn bounded(text: &str) -> Option<Bounded> {
    parse_within_bounds(text).or_else(|| parse_within_bounds(&mend_numbers(text)?))
}

fn parse_within_bounds(text: &str) -> Option<Bounded> {
    let nodes = Cell::new(0);
    let cut = Cell::new(false);
    let builder = Builder {
        depth: 0,
        nodes: &nodes,
        cut: &cut,
    };
    let value = builder
        .deserialize(&mut serde_json::Deserializer::from_str(text))
        .ok()?;
    Some(Bounded {
        value,
        cut: cut.get(),
    })
}

/// A small document as a value, or null when it is no JSON.
pub fn lenient(text: &str) -> Value {
    bounded(&mend(text))
        .map(|parsed| parsed.value)
        .unwrap_or_default()
}

/// The items of `value`, or none when it is no array.
pub fn each(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or(&[][..], Vec::as_slice).iter()
}

/// The text of `value`, unless it is empty or no string.
pub fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.trim().is_empty())
        .map(str::to_owned)
}

#[derive(Clone, Copy)]
struct Builder<'b> {
    depth: usize,
    nodes: &'b Cell<usize>,
    cut: &'b Cell<bool>,
}

impl Builder<'_> {
    fn is_full(&self) -> bool {
        self.depth >= DEEPEST || self.nodes.get() >= MOST_NODES
    }

    fn deeper(self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self
        }
    }
}

impl<'a> DeserializeSeed<'a> for Builder<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'a>>(self, source: D) -> Result<Value, D::Error> {
        self.nodes.set(self.nodes.get() + 1);
        source.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'a> Visitor<'a> for Builder<'_> {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut array: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while !self.is_full() {
            let Some(item) = array.next_element_seed(self.deeper())? else {
                return Ok(items.into());
            };
            items.push(item);
        }
        while array.next_element::<IgnoredAny>()?.is_some() {
            self.cut.set(true);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Value, A::Error> {
        let mut members = serde_json::Map::new();
        while let Some(key) = object.next_key::<String>()? {
            if self.is_full() {
                object.next_value::<IgnoredAny>()?;
                self.cut.set(true);
            } else {
                members.insert(key, object.next_value_seed(self.deeper())?);
            }
        }
        Ok(members.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_found_however_it_is_escaped() {
        assert_eq!(member(r#"{"\u0069d": 7}"#, "id"), Some("7"));
    }

    #[test]
    fn a_value_ends_at_its_own_bracket_wherever_the_chunks_break() {
        let value = br#"{"a": "}\"\\", "b": ["]"]}"#;
        for chunk in 1..value.len() {
            let mut finder = EndFinder::default();
            for arrived in (0..value.len()).step_by(chunk) {
                assert!(!finder.has_ended(&value[..arrived]), "{chunk} {arrived}");
            }
            assert!(finder.has_ended(value), "{chunk}");
        }
    }

    #[test]
    fn half_an_emoji_is_mended_and_nothing_else() {
        assert_eq!(
            lenient(r#""\ud83d \ud83d\ude00 \\ud83d \ude00""#),
            "\u{fffd} 😀 \\ud83d \u{fffd}"
        );
    }

    #[test]
    fn deep_nesting_costs_only_the_deep_part() {
        let text = format!(
            r#"{{"deep":{}{},"kept":1}}"#,
            "[".repeat(100_000),
            "]".repeat(100_000)
        );
        let parsed = bounded(&text).unwrap();
        assert!(parsed.cut);
        assert_eq!(parsed.value["kept"], 1);
        assert_eq!(member(&text, "kept"), Some("1"));
    }

    #[test]
    fn serde_jsons_private_marker_is_an_ordinary_key() {
        assert_eq!(
            lenient(r#"{"$serde_json::private::RawValue":"x","a":1}"#)["a"],
            1
        );
    }
}
