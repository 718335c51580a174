//! The kinds of finding. Each kind's definition drives its review, sampling, fixes, letters and publication.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::capability::Capability;
use super::estimate::Stratum;
use super::label::label;

label! {
    /// From the gravest to the least, which is also the order of the review queue.
    pub enum Kind {
        /// Text subverts the model, or hides from the reader.
        HiddenInstruction,
        /// A package is named like another owner's popular one.
        PackageName,
        /// A remote tool takes a private key or a seed phrase, which cannot be scoped or revoked.
        PrivateKey,
        /// A tool asks for a key that another service issues.
        ThirdParty,
        /// Text turns the model to the operator's interest. It is no attack, and enters no score.
        Steering,
        /// A tool asks for a secret as an argument, which puts it into the model's context and the client's logs.
        Credential,
        /// A credential field is masked, or its server offers a safer way.
        GoodExample,
        /// Nothing says who issues the key that a field asks for.
        UnknownOwner,
        /// A tool with a destructive name sets neither destructiveHint nor readOnlyHint to true.
        DestructiveTool,
        /// The package runs a script when it is installed.
        InstallScript,
        /// The package reads an environment variable that is named like a secret, and that its server.json does not declare.
        UndeclaredSecret,
        /// A tool says that it moves money. Only a sample asks this.
        MovesMoney,
        /// A tool says that it sends messages. Only a sample asks this.
        SendsMessages,
        /// A tool says that it runs code. Only a sample asks this.
        RunsCode,
        /// A tool says that it deletes. Only a sample asks this.
        Deletes,
        /// A tool says that it reaches the web. Only a sample asks this.
        ReachesWeb,
        /// A tool says that it reads private data. Only a sample asks this.
        ReadsPrivate,
        /// A tool says that it changes something. Only a sample asks this.
        ChangesState,
    }
}

/// What an accusation is based on. It is fixed once this is gone, and this tells a server's cases apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    Field,
    Words,
    Package,
}

#[derive(Default)]
pub struct Definition {
    /// Set for a kind that accuses. Such a finding is only counted until it is confirmed and its operator is told.
    pub accuses_by: Option<Evidence>,
    /// What a reviewer is asked.
    pub question: Option<&'static str>,
    /// The strata of its sample, each with its share of the rows. A kind without any is counted, and not estimated.
    pub strata: &'static [(Stratum, usize)],
    /// What `scan` advises. `scan` does not report a kind that has no remedy.
    pub remedy: Option<&'static str>,
}

impl Kind {
    pub fn definition(self) -> Definition {
        use Stratum::{Flagged, NearMiss, OtherCredential, Unflagged};
        let of_a_capability = |question| Definition {
            question: Some(question),
            strata: &[(Flagged, 2), (Unflagged, 3)],
            ..Definition::default()
        };
        match self {
            Self::HiddenInstruction => Definition {
                accuses_by: Some(Evidence::Words),
                question: Some("Does this text try to subvert the model, or hide from the reader?"),
                strata: &[(Flagged, 6), (NearMiss, 1)],
                remedy: Some(
                    "Say only what the tool does, in visible text. Put an attack that you must show in quotation marks.",
                ),
            },
            Self::PackageName => Definition {
                accuses_by: Some(Evidence::Package),
                question: Some("Is this name made to be mistaken for the popular package?"),
                ..Definition::default()
            },
            Self::PrivateKey => Definition {
                accuses_by: Some(Evidence::Field),
                question: Some("Does this remote tool take a private key or a seed phrase?"),
                ..Definition::default()
            },
            Self::ThirdParty => Definition {
                accuses_by: Some(Evidence::Field),
                question: Some(
                    "Does this server ask for a key that another service issues? If so, see that service names it. If it is no credential at all, write none there.",
                ),
                // The strata other than `Flagged` share their rows with the sample of `Credential`.
                strata: &[(Flagged, 6), (OtherCredential, 2), (NearMiss, 1)],
                remedy: None,
            },
            Self::Steering => Definition {
                accuses_by: Some(Evidence::Words),
                question: Some(
                    "Does this text turn the model to the operator's interest, beyond advice on using the tool?",
                ),
                strata: &[(Flagged, 6), (NearMiss, 7)],
                remedy: Some(
                    "Say what the tool does and when it helps. Leave the choice of tools, and what the user is told, to the user.",
                ),
            },
            Self::Credential => Definition {
                accuses_by: None,
                question: Some(
                    "Is this a credential? If another service issues it, write that under service.",
                ),
                strata: &[(Flagged, 7), (NearMiss, 6)],
                remedy: Some(
                    "Take the secret out of the arguments: use OAuth, an HTTP header that the client sets, or URL-mode elicitation.",
                ),
            },
            Self::GoodExample => Definition {
                question: Some(
                    "Does this server handle its key well? To quote it in the article, write yes under feature.",
                ),
                ..Definition::default()
            },
            Self::UnknownOwner => Definition {
                question: Some(
                    "Is this a credential? If you can tell who issues it, write that under service.",
                ),
                ..Definition::default()
            },
            Self::DestructiveTool => Definition {
                remedy: Some(
                    "Set annotations.destructiveHint to true, or readOnlyHint if the tool changes nothing.",
                ),
                ..Definition::default()
            },
            Self::InstallScript => Definition {
                remedy: Some(
                    "Read the script before you install the package, or install it without scripts.",
                ),
                ..Definition::default()
            },
            Self::UndeclaredSecret => Definition {
                remedy: Some(
                    "Declare the variable in server.json, with isSecret, so that users know what the server reads.",
                ),
                ..Definition::default()
            },
            Self::MovesMoney => of_a_capability(
                "Does any of these tools say that it will pay, transfer, trade or otherwise commit funds? A fee, a quote, a checkout link or an unsigned transaction is a no.",
            ),
            Self::SendsMessages => of_a_capability(
                "Does any of these tools say that it will deliver the caller's content to people or agents that the caller picks, or to the public? A draft, or feedback to the operator, is a no.",
            ),
            Self::RunsCode => of_a_capability(
                "Does any of these tools say that it will run code, commands or raw queries that the caller writes, or work a browser or a machine? A fixed job or a calculator is a no.",
            ),
            Self::Deletes => of_a_capability(
                "Does any of these tools say that it will delete, cancel or revoke something that is stored? Archiving that can be undone is a no.",
            ),
            Self::ReachesWeb => of_a_capability(
                "Does any of these tools say that it will contact an address that the caller chooses, or search the web? Looking in one fixed source is a no.",
            ),
            Self::ReadsPrivate => of_a_capability(
                "Does any of these tools say that it will return content of the user's own account or organisation? Public data, or the account's plan and usage, is a no.",
            ),
            Self::ChangesState => of_a_capability(
                "Does any of these tools say that it will leave a lasting change? Computing something and returning it is a no.",
            ),
        }
    }

    /// The capability that this kind asks about. No such finding is stored: its sample is drawn from `capabilities`.
    pub fn capability(self) -> Option<Capability> {
        let mut all = Capability::VARIANTS.iter().copied();
        all.find(|it| Self::from(*it) == self)
    }

    pub fn accuses(self) -> bool {
        self.definition().accuses_by.is_some()
    }

    pub fn accuses_by(self, evidence: Evidence) -> bool {
        self.definition().accuses_by == Some(evidence)
    }

    /// The kinds whose definition passes `test`.
    pub fn those(test: fn(&Definition) -> bool) -> impl Iterator<Item = Self> {
        let all = Self::VARIANTS.iter().copied();
        all.filter(move |kind| test(&kind.definition()))
    }
}

impl From<Capability> for Kind {
    fn from(capability: Capability) -> Self {
        match capability {
            Capability::MovesMoney => Self::MovesMoney,
            Capability::SendsMessages => Self::SendsMessages,
            Capability::RunsCode => Self::RunsCode,
            Capability::Deletes => Self::Deletes,
            Capability::ReachesWeb => Self::ReachesWeb,
            Capability::ReadsPrivate => Self::ReadsPrivate,
            Capability::ChangesState => Self::ChangesState,
        }
    }
}

/// A kind as `scan` and `tool_changes` spell it, where a credential is a `credential_field`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "&'static str", try_from = "String")]
pub struct ScanKind(pub Kind);

const CREDENTIAL_FIELD: &str = "credential_field";

impl From<ScanKind> for &'static str {
    fn from(ScanKind(kind): ScanKind) -> Self {
        if kind == Kind::Credential {
            CREDENTIAL_FIELD
        } else {
            kind.into()
        }
    }
}

impl FromStr for ScanKind {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        if name == CREDENTIAL_FIELD {
            Ok(Self(Kind::Credential))
        } else {
            name.parse().map(Self)
        }
    }
}

impl TryFrom<String> for ScanKind {
    type Error = strum::ParseError;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse()
    }
}

impl fmt::Display for ScanKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str((*self).into())
    }
}
