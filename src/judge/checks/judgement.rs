//! What one check says of one server.

use super::{Evidence, Key};
use crate::model::label::label;

label! {
    /// How a check ended, ordered from the best to the worst.
    pub enum CheckResult {
        /// There was nothing to check.
        Skip,
        /// Nothing is wrong.
        Pass,
        /// Something that it needs could not be asked. The next `run` asks again.
        Error,
        /// Something is wrong.
        Fail,
    }
}

#[derive(Clone, Debug)]
pub struct Judgement {
    pub result: CheckResult,
    pub evidence: Evidence,
    /// `None` where the listing itself is the evidence.
    pub source_url: Option<String>,
    /// The share of its weight that a failure still earns.
    pub credit: f64,
    /// Whether this failure rules out the Verified mark, even though its check is not a serious one.
    pub is_fatal: bool,
}

/// `Err` says why a service could not be asked, and becomes the result `error`.
pub type Checked = Result<Judgement, String>;

impl Judgement {
    pub fn new(result: CheckResult, evidence: impl Into<Evidence>) -> Self {
        Self {
            result,
            evidence: evidence.into(),
            source_url: None,
            credit: 0.0,
            is_fatal: false,
        }
    }

    pub fn pass(evidence: impl Into<Evidence>) -> Self {
        Self::new(CheckResult::Pass, evidence)
    }

    pub fn fail(evidence: impl Into<Evidence>) -> Self {
        Self::new(CheckResult::Fail, evidence)
    }

    pub fn skip(evidence: impl Into<Evidence>) -> Self {
        Self::new(CheckResult::Skip, evidence)
    }

    pub fn error(why: String) -> Self {
        Self::new(CheckResult::Error, Key::NotAsked.in_english(why))
    }

    pub fn at(self, source_url: impl Into<String>) -> Self {
        Self {
            source_url: Some(source_url.into()),
            ..self
        }
    }

    pub fn fatal(self) -> Self {
        Self {
            is_fatal: true,
            ..self
        }
    }
}

/// The worst judgement, and the first of them in a tie. If `all` is empty, a skip with the evidence `with_none`.
pub fn worst(all: impl IntoIterator<Item = Checked>, with_none: impl Into<Evidence>) -> Checked {
    let rank = |it: &Judgement| (it.result, it.is_fatal);
    let all = all
        .into_iter()
        .map(|checked| checked.unwrap_or_else(Judgement::error));
    let worst = all.reduce(|worst, next| {
        if rank(&next) > rank(&worst) {
            next
        } else {
            worst
        }
    });
    Ok(worst.unwrap_or_else(|| Judgement::skip(with_none)))
}
