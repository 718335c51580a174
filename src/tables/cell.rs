//! The six types that a column can have, and the Rust types that stand for them.

use std::fmt::Display;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::model::kind::ScanKind;
use crate::model::label::Label;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColumnType {
    Text,
    Integer,
    Real,
    Boolean,
    Time,
    /// A list of words. Its cell is text, with spaces between them.
    List,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'c> {
    Null,
    Text(&'c str),
    Integer(i64),
    Real(f64),
    Boolean(bool),
    Time(DateTime<Utc>),
}

pub trait Field: Sized {
    const TYPE: ColumnType;
    const IS_SERVER_TEXT: bool = false;

    fn cell(&self) -> Cell<'_>;

    fn from_cell(cell: Cell) -> Option<Self>;

    /// Each value of a label, with its definition.
    #[cfg(test)]
    fn labels() -> Vec<(&'static str, &'static str)> {
        Vec::new()
    }
}

macro_rules! field {
    ($type:ty, $kind:ident, |$own:ident| $into:expr) => {
        impl Field for $type {
            const TYPE: ColumnType = ColumnType::$kind;

            fn cell(&self) -> Cell<'_> {
                let $own = self;
                Cell::$kind($into)
            }

            fn from_cell(cell: Cell) -> Option<Self> {
                let Cell::$kind(value) = cell else {
                    return None;
                };
                Self::try_from(value).ok()
            }
        }
    };
}

field!(String, Text, |text| text);
field!(i64, Integer, |number| *number);
field!(u16, Integer, |number| i64::from(*number));
field!(usize, Integer, |count| *count as i64);
field!(f64, Real, |number| *number);
field!(bool, Boolean, |truth| *truth);
field!(DateTime<Utc>, Time, |time| *time);

/// A list of words, such as labels, hosts or scopes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Words(String);

impl Words {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }

    pub fn contains(&self, word: impl Display) -> bool {
        let word = word.to_string();
        self.iter().any(|it| it == word)
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }
}

impl<T: Display> FromIterator<T> for Words {
    fn from_iter<I: IntoIterator<Item = T>>(words: I) -> Self {
        let words: Vec<_> = words.into_iter().map(|word| word.to_string()).collect();
        Self(words.join(" "))
    }
}

impl From<Vec<String>> for Words {
    fn from(words: Vec<String>) -> Self {
        Self::from_iter(words)
    }
}

impl From<Words> for Vec<String> {
    fn from(words: Words) -> Self {
        words.iter().map(str::to_owned).collect()
    }
}

impl Field for Words {
    const TYPE: ColumnType = ColumnType::List;

    fn cell(&self) -> Cell<'_> {
        Cell::Text(&self.0)
    }

    fn from_cell(cell: Cell) -> Option<Self> {
        String::from_cell(cell).map(Self)
    }
}

/// Text that a server wrote for the model. It may show a finding that nobody has reviewed, so a column of this type
/// cannot be declared `public`, and only the publication's gate can quote from it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ServerText(String);

impl<T: Into<String>> From<T> for ServerText {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl std::ops::Deref for ServerText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Field for ServerText {
    const TYPE: ColumnType = ColumnType::Text;
    const IS_SERVER_TEXT: bool = true;

    fn cell(&self) -> Cell<'_> {
        Cell::Text(&self.0)
    }

    fn from_cell(cell: Cell) -> Option<Self> {
        String::from_cell(cell).map(Self)
    }
}

impl Field for ScanKind {
    const TYPE: ColumnType = ColumnType::Text;

    fn cell(&self) -> Cell<'_> {
        Cell::Text((*self).into())
    }

    fn from_cell(cell: Cell) -> Option<Self> {
        String::from_cell(cell)?.parse().ok()
    }
}

impl<T: Field> Field for Option<T> {
    const TYPE: ColumnType = T::TYPE;
    const IS_SERVER_TEXT: bool = T::IS_SERVER_TEXT;

    fn cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Null, T::cell)
    }

    fn from_cell(cell: Cell) -> Option<Self> {
        if cell == Cell::Null {
            Some(None)
        } else {
            T::from_cell(cell).map(Some)
        }
    }

    #[cfg(test)]
    fn labels() -> Vec<(&'static str, &'static str)> {
        T::labels()
    }
}

impl<L: Label> Field for L {
    const TYPE: ColumnType = ColumnType::Text;

    fn cell(&self) -> Cell<'_> {
        Cell::Text((*self).into())
    }

    fn from_cell(cell: Cell) -> Option<Self> {
        let Cell::Text(text) = cell else { return None };
        text.parse().ok()
    }

    #[cfg(test)]
    fn labels() -> Vec<(&'static str, &'static str)> {
        let with_definition = |label: &L| {
            (
                (*label).into(),
                label.get_documentation().unwrap_or_default(),
            )
        };
        L::VARIANTS.iter().map(with_definition).collect()
    }
}
