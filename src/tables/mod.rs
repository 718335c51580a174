//! The Parquet tables: each is a struct, whose doc comments are also its entry in `docs/tables.md`.

pub mod analyzed;
pub mod answered;
pub mod capabilities;
mod cell;
pub mod context;
pub mod estimated;
pub mod findings;
mod folder;
mod identifiers;
pub mod listed;
pub mod ownership;
pub mod packaged;
pub mod probed;
pub mod reviewed;
pub mod trust;
mod writer;

pub use self::cell::{Cell, ColumnType, Field, ServerText, Words};
pub use self::folder::Folder;
pub use self::writer::Writer;

/// What `publish` does with a column. Each column is declared with one of these words.
#[derive(Clone, Copy, PartialEq)]
pub enum Exposure {
    /// `public`: published. Anything that looks like a secret is blanked, unless it identifies a server.
    Public,
    /// `verbatim`: published as it is. This is for our own text that would be taken for a secret, such as a hash.
    Verbatim,
    /// `quoted`: a server's own words. Null unless the gate quotes them, with unnamed findings cut out.
    Quoted,
    /// `private`: null in every publication.
    Private,
}

impl Exposure {
    /// Stops the build if a column would publish a server's words as they are.
    pub const fn of<T: Field>(self) -> Self {
        assert!(
            !T::IS_SERVER_TEXT || matches!(self, Self::Quoted | Self::Private),
            "a column of ServerText is `quoted` or `private`"
        );
        self
    }
}

pub struct Column {
    pub name: &'static str,
    pub column_type: ColumnType,
    pub exposure: Exposure,
    /// Whether the column has a default for months from before it was added. If not, such a month is judged afresh.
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

/// A column that is named like a keyword of Rust is declared as `r#type`.
const fn column_name(identifier: &'static str) -> &'static str {
    match identifier.as_bytes() {
        [b'r', b'#', ..] => identifier.split_at(2).1,
        _ => identifier,
    }
}

macro_rules! exposure {
    (public) => {
        $crate::tables::Exposure::Public
    };
    (verbatim) => {
        $crate::tables::Exposure::Verbatim
    };
    (quoted) => {
        $crate::tables::Exposure::Quoted
    };
    (private) => {
        $crate::tables::Exposure::Private
    };
}
use exposure;

/// Declares a table and its row type. Each column is written `EXPOSURE name: Type`. A column that is added later ends
/// in `= value`, which is its default for older months.
macro_rules! table {
    (
        $(#[doc = $about:literal])+ $(#[derive($($derive:ident),*)])?
        pub struct $row:ident in $name:literal { $($(#[doc = $meaning:literal])+ $exposure:ident $column:ident: $type:ty $(= $older:expr)?,)+ }
    ) => {
        $(#[doc = $about])+
        #[derive(Clone, Debug, serde::Serialize $($(, $derive)*)?)]
        pub struct $row { $($(#[doc = $meaning])+ pub $column: $type,)+ }

        // A column that is missing from stored JSON gets the same default as one that is missing from a table.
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
                    name: $crate::tables::column_name(stringify!($column)),
                    column_type: <$type as $crate::tables::Field>::TYPE,
                    exposure: $crate::tables::exposure!($exposure).of::<$type>(),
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

/// The tables that early releases lacked. In a month from before one was added, it reads as empty.
const ADDED_LATER: [&str; 24] = [
    capabilities::CapabilityRow::NAME,
    capabilities::FieldRow::NAME,
    estimated::SampleSite::NAME,
    reviewed::AccusationCount::NAME,
    analyzed::Finding::NAME,
    analyzed::CheckResults::NAME,
    ownership::OwnershipCount::NAME,
    ownership::Ownership::NAME,
    context::ToolChangeCount::NAME,
    context::ToolChange::NAME,
    context::CapabilityGain::NAME,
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

/// Calls the macro `$take` with the row type of every table. The publication's gate uses this, so a table without a
/// policy does not compile.
macro_rules! with_every_table {
    ($take:ident) => {
        $take![
            $crate::tables::listed::Server,
            $crate::tables::listed::Remote,
            $crate::tables::listed::Package,
            $crate::tables::probed::Endpoint,
            $crate::tables::probed::Oauth,
            $crate::tables::probed::Tool,
            $crate::tables::probed::Resource,
            $crate::tables::probed::Prompt,
            $crate::tables::capabilities::CapabilityRow,
            $crate::tables::capabilities::FieldRow,
            $crate::tables::findings::CredentialField,
            $crate::tables::findings::ExcludedField,
            $crate::tables::findings::TextFinding,
            $crate::tables::listed::DeclaredSecret,
            $crate::tables::listed::BrandMention,
            $crate::tables::packaged::PackageArchive,
            $crate::tables::packaged::PackageTool,
            $crate::tables::packaged::PackageCredentialField,
            $crate::tables::packaged::PackageFactRow,
            $crate::tables::probed::Request,
            $crate::tables::trust::Check,
            $crate::tables::trust::Score,
            $crate::tables::reviewed::ReviewItem,
            $crate::tables::reviewed::Disclosure,
            $crate::tables::reviewed::FixCount,
            $crate::tables::reviewed::AccusationCount,
            $crate::tables::findings::FindingCount,
            $crate::tables::estimated::Estimate,
            $crate::tables::estimated::EstimateStratum,
            $crate::tables::estimated::SampleItem,
            $crate::tables::estimated::SampleSite,
            $crate::tables::trust::AdvisoryRow,
            $crate::tables::trust::RepositoryRow,
            $crate::tables::listed::Version,
            $crate::tables::context::ToolChange,
            $crate::tables::context::ToolChangeCount,
            $crate::tables::context::CapabilityGain,
            $crate::tables::ownership::Ownership,
            $crate::tables::ownership::OwnershipCount,
            $crate::tables::context::About,
            $crate::tables::context::Trend,
            $crate::tables::context::HeadlineChange,
            $crate::tables::context::Change,
            $crate::tables::context::ReferenceFigure,
            $crate::tables::analyzed::Finding,
            $crate::tables::analyzed::CheckResults,
        ]
    };
}
pub(crate) use with_every_table;

macro_rules! schemas {
    ($($row:ty,)+) => {
        &[$(<$row>::TABLE),+]
    };
}

pub const ALL: &[Table] = with_every_table!(schemas);
