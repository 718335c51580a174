//! Lets two threads blank secrets at once, with the numbers that they would give if one ran after the other.

use std::borrow::Cow;

use parking_lot::{Condvar, Mutex};

use crate::text::identifiers::Identifiers;
use crate::text::secrets::{self, Redactor};

#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    First,
    /// It waits at a secret without a number until the first thread has numbered it, or has ended.
    Second,
}

#[derive(Default)]
pub struct Numbering {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    redactor: Redactor,
    has_first_ended: bool,
}

/// Ends the first turn when it is dropped, so that no failure leaves the second thread waiting.
pub struct FirstTurn<'n>(&'n Numbering);

impl Drop for FirstTurn<'_> {
    fn drop(&mut self) {
        self.0.state.lock().has_first_ended = true;
        self.0.changed.notify_all();
    }
}

impl Numbering {
    pub fn first_turn(&self) -> FirstTurn<'_> {
        FirstTurn(self)
    }

    pub fn redact<'t>(&self, turn: Turn, text: &'t str, spared: &Identifiers) -> Cow<'t, str> {
        // Nearly every text has no secret, and needs no lock.
        if let Cow::Borrowed(text) = secrets::redact_sparing(text, spared) {
            return text.into();
        }
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| {
            turn == Turn::Second
                && !state.has_first_ended
                && !state.redactor.has_numbered(text, spared)
        });
        let redacted = state.redactor.redact(text, spared);
        self.changed.notify_all();
        redacted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_thread_numbers_its_secrets_after_the_first_however_early_it_meets_them() {
        let (numbering, spared) = (Numbering::default(), Identifiers::default());
        let redact = |turn, key| {
            numbering
                .redact(turn, &format!("https://a.test/?api_key={key}"), &spared)
                .into_owned()
        };
        let (tell, told) = std::sync::mpsc::channel();
        let second = std::thread::scope(|scope| {
            let first = numbering.first_turn();
            let second = scope.spawn(|| {
                tell.send(redact(Turn::Second, "shared123")).unwrap();
                redact(Turn::Second, "its0wn456")
            });
            assert!(redact(Turn::First, "first7890").ends_with("REDACTED-1"));
            assert!(redact(Turn::First, "shared123").ends_with("REDACTED-2"));
            assert!(told.recv().unwrap().ends_with("REDACTED-2"));
            assert!(redact(Turn::First, "later2345").ends_with("REDACTED-3"));
            drop(first);
            second.join().unwrap()
        });
        assert!(second.ends_with("REDACTED-4"));
    }
}
