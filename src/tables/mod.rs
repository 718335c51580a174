//! The Parquet tables: each is a struct, whose doc comments are also its entry in `docs/tables.md`.

pub mod answered;
mod cell;
pub mod context;
pub mod estimated;
pub mod findings;
mod folder;
mod identifiers;
mod judged;
pub mod listed;
pub mod ownership;
pub mod packaged;
pub mod probed;
pub mod reviewed;
pub mod trust;
mod writer;

pub use self::cell::{Cell, ColumnType, Field, Words};
pub use self::folder::Folder;
pub use self::judged::JudgedTables;
pub use self::writer::Writer;

/// What `publish` does with a column. Each column is declared with one of these words.
#[derive(Clone, Copy, PartialEq)]
pub enum Exposure {
    /// `public`: published, with anything blanked that looks like a secret and identifies no server.
    Public,
    /// `verbatim`: text of our own that would be taken for a secret, such as a hash.
    Verbatim,
    /// `private`: null in every publication.
    Private,
}

pub struct Column {
    pub name: &'static str,
    pub column_type: ColumnType,
    pub exposure: Exposure,
    /// Whether it says what a month from before it was added reads as. Without that, such a month is judged afresh.
    pub may_be_absent: bool,
    #[cfg(test)]
    pub about: &'static str,
    #[cfg(test)]
    pub labels: fn() -> Vec<(&'static str, &'static str)>,
}

pub struct Table {
    pub name: &'static str,
    /// Every table also has `census`, which comes first.
    pub columns: &'static [Column],
    #[cfg(test)]
    pub about: &'static str,
}

/// The first column of every table: the name of its census.
pub const CENSUS: Column = Column {
    name: "census",
    column_type: ColumnType::Text,
    exposure: Exposure::Verbatim,
    may_be_absent: false,
    #[cfg(test)]
    about: "",
    #[cfg(test)]
    labels: Vec::new,
};

impl Table {
    pub fn all_columns(&self) -> impl Iterator<Item = &'static Column> + use<> {
        [&CENSUS].into_iter().chain(self.columns)
    }
}

pub trait Row: Sized + serde::Serialize {
    const NAME: &str = Self::TABLE.name;
    const TABLE: Table;

    fn cells(&self) -> impl Iterator<Item = Cell<'_>>;

    /// `None` when a cell does not fit its column.
    fn from_cells(cells: &[Cell]) -> Option<Self>;
}

macro_rules! exposure {
    (public) => {
        $crate::tables::Exposure::Public
    };
    (verbatim) => {
        $crate::tables::Exposure::Verbatim
    };
    (private) => {
        $crate::tables::Exposure::Private
    };
}
use exposure;

/// A column reads `EXPOSURE name: Type`. One that is added later ends in `= value`: what an older month reads as.
macro_rules! table {
    (
        $(#[doc = $about:literal])+ $(#[derive($($derive:ident),*)])?
        pub struct $row:ident in $name:literal { $($(#[doc = $meaning:literal])+ $exposure:ident $column:ident: $type:ty $(= $older:expr)?,)+ }
    ) => {
        $(#[doc = $about])+
        #[derive(Clone, Debug, serde::Serialize $($(, $derive)*)?)]
        pub struct $row { $($(#[doc = $meaning])+ pub $column: $type,)+ }

        // A column that stored JSON lacks reads as one that a stored table lacks.
        impl<'de> serde::Deserialize<'de> for $row {
            fn deserialize<D: serde::Deserializer<'de>>(json: D) -> std::result::Result<Self, D::Error> {
                #[derive(serde::Deserialize)]
                struct Stored { $($column: Option<$type>,)+ }

                let stored = Stored::deserialize(json)?;
                Ok(Self { $($column: stored.$column
                    .or_else(|| $crate::tables::Field::from_cell($crate::tables::Cell::Null))
                    $(.or(Some($older)))?
                    .ok_or_else(|| serde::de::Error::missing_field(stringify!($column)))?),+ })
            }
        }

        impl $crate::tables::Row for $row {
            const TABLE: $crate::tables::Table = $crate::tables::Table {
                name: $name,
                columns: &[$($crate::tables::Column {
                    name: stringify!($column),
                    column_type: <$type as $crate::tables::Field>::TYPE,
                    exposure: $crate::tables::exposure!($exposure),
                    may_be_absent: !stringify!($($older)?).is_empty(),
                    #[cfg(test)]
                    about: concat!($($meaning),+),
                    #[cfg(test)]
                    labels: <$type as $crate::tables::Field>::labels,
                }),+],
                #[cfg(test)]
                about: concat!($($about),+),
            };

            fn cells(&self) -> impl Iterator<Item = $crate::tables::Cell<'_>> {
                [$($crate::tables::Field::cell(&self.$column)),+].into_iter()
            }

            fn from_cells(cells: &[$crate::tables::Cell]) -> Option<Self> {
                let mut cells = cells.iter().copied();
                Some(Self { $($column: $crate::tables::Field::from_cell(cells.next()?)$(.or(Some($older)))??),+ })
            }
        }
    };
}

use table;

/// A month from before these were added reads as if they were empty.
const ADDED_LATER: [&str; 17] = [
    ownership::OwnershipCount::NAME,
    ownership::Ownership::NAME,
    context::ToolChangeCount::NAME,
    context::ToolChange::NAME,
    listed::Version::NAME,
    trust::RepositoryRow::NAME,
    trust::AdvisoryRow::NAME,
    estimated::SampleItem::NAME,
    estimated::EstimateStratum::NAME,
    estimated::Estimate::NAME,
    reviewed::FixCount::NAME,
    reviewed::Disclosure::NAME,
    findings::FindingCount::NAME,
    packaged::PackageArchive::NAME,
    packaged::PackageTool::NAME,
    packaged::PackageCredentialField::NAME,
    packaged::PackageFactRow::NAME,
];

pub const ALL: [Table; 39] = [
    listed::Server::TABLE,
    listed::Remote::TABLE,
    listed::Package::TABLE,
    probed::Endpoint::TABLE,
    probed::Oauth::TABLE,
    probed::Tool::TABLE,
    probed::Resource::TABLE,
    probed::Prompt::TABLE,
    findings::CredentialField::TABLE,
    findings::ExcludedField::TABLE,
    findings::TextFinding::TABLE,
    listed::DeclaredSecret::TABLE,
    listed::BrandMention::TABLE,
    packaged::PackageArchive::TABLE,
    packaged::PackageTool::TABLE,
    packaged::PackageCredentialField::TABLE,
    packaged::PackageFactRow::TABLE,
    probed::Request::TABLE,
    trust::Check::TABLE,
    trust::Score::TABLE,
    reviewed::ReviewItem::TABLE,
    reviewed::Disclosure::TABLE,
    reviewed::FixCount::TABLE,
    findings::FindingCount::TABLE,
    estimated::Estimate::TABLE,
    estimated::EstimateStratum::TABLE,
    estimated::SampleItem::TABLE,
    trust::AdvisoryRow::TABLE,
    trust::RepositoryRow::TABLE,
    listed::Version::TABLE,
    context::ToolChange::TABLE,
    context::ToolChangeCount::TABLE,
    ownership::Ownership::TABLE,
    ownership::OwnershipCount::TABLE,
    context::About::TABLE,
    context::Trend::TABLE,
    context::HeadlineChange::TABLE,
    context::Change::TABLE,
    context::ReferenceFigure::TABLE,
];
