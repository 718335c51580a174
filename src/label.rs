//! Published labels: closed enums whose snake_case names and one-line definitions reach the tables and the docs.

/// Declares such an enum. The doc comment of each variant is its definition in `docs/tables.md`.
macro_rules! label {
    ($(#[$meta:meta])* pub enum $name:ident { $($variants:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::EnumMessage)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name { $($variants)* }

        impl $crate::tables::Field for $name {
            const KIND: $crate::tables::Kind = $crate::tables::Kind::Text;

            fn cell(&self) -> $crate::tables::Cell<'_> {
                $crate::tables::Cell::Text(self.into())
            }

            fn from_cell(cell: $crate::tables::Cell) -> Option<Self> {
                let $crate::tables::Cell::Text(text) = cell else { return None };
                text.parse().ok()
            }

            #[cfg(test)]
            fn labels() -> Vec<(&'static str, &'static str)> {
                let definition = |label| strum::EnumMessage::get_documentation(label).unwrap_or_default();
                <Self as strum::VariantArray>::VARIANTS.iter().map(|label| (label.into(), definition(label))).collect()
            }
        }
    };
}

pub(crate) use label;
