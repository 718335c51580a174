//! The eleven trust checks: one file and one pure function each, over the stored evidence and the census date.

pub mod advisories;
mod checked_server;
mod destructive_tools;
pub mod evidence;
pub mod handshake;
mod hidden_instructions;
mod judgement;
mod license;
mod maintenance;
mod package_match;
pub mod package_name;
mod provenance;
pub mod score;
mod scorecard;
mod source_repository;

pub use self::checked_server::{CheckedServer, Declared, Seen};
pub use self::evidence::{Evidence, Key};
use self::judgement::Checked;
pub use self::judgement::{CheckResult, Judgement};
use crate::model::kind::Kind;
use crate::model::label::label;

/// What defines a check. Each check's file has one, named `CHECK`.
pub struct Definition {
    pub weight: usize,
    /// Whether failing the check rules out the Verified mark.
    pub is_serious: bool,
    /// The kind of finding that fails the check. Findings depend on verdicts, so `run` leaves them out.
    pub fails_on: Option<Kind>,
    run: fn(&CheckedServer) -> Checked,
}

macro_rules! checks {
    ($($(#[$meaning:meta])+ $id:ident in $file:ident,)+) => {
        label! {
            pub enum CheckId { $($(#[$meaning])+ $id,)+ }
        }

        impl CheckId {
            pub fn definition(self) -> &'static Definition {
                match self { $(Self::$id => &$file::CHECK,)+ }
            }
        }
    };
}

checks! {
    /// It has a source repository that can be read.
    SourceRepository in source_repository,
    /// Its packages name that repository.
    PackageMatch in package_match,
    /// A verified attestation names that repository.
    Provenance in provenance,
    /// Its licence is OSI-approved.
    License in license,
    /// It had a commit or a release within a year.
    Maintenance in maintenance,
    /// Its OpenSSF Scorecard is 7 or more.
    Scorecard in scorecard,
    /// No package is named like another owner's popular one.
    PackageName in package_name,
    /// No critical advisory or malware record concerns it.
    Advisories in advisories,
    /// Its text hides no instructions.
    HiddenInstructions in hidden_instructions,
    /// Its destructive tools are marked.
    DestructiveTools in destructive_tools,
    /// Its endpoints answer, over TLS.
    Handshake in handshake,
}

impl CheckId {
    /// The check that a finding of this kind fails. Only through that check does a finding affect the mark.
    pub fn failed_by(kind: Kind) -> Option<Self> {
        let mut checks = <Self as strum::VariantArray>::VARIANTS.iter().copied();
        checks.find(|check| check.definition().fails_on == Some(kind))
    }

    pub fn run(self, server: &CheckedServer) -> Judgement {
        (self.definition().run)(server).unwrap_or_else(Judgement::error)
    }
}
