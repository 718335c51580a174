//! Where a text says that a value comes from. A key from a sign-up is a secret, and a key from a list is an id.

use super::clues::Clues;
use super::prose;
use crate::text::phrases::fold;
use crate::text::{head_of, pattern};

/// A source is named soon after the field.
const READ_BYTES: usize = 160;

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// It was mailed to its holder, who may also have made it in an account.
    Holder,
    /// A sign-up, a login or a purchase gave it.
    Account,
    /// A tool that looks things up gave it.
    Lookup,
    /// Some other tool gave it.
    Tool,
}

impl Source {
    /// Reads the field's description, and then what follows the field's name in its tool's description.
    pub fn of(clues: &Clues) -> Option<Self> {
        let in_tool = clues.mentions().into_iter().map(|mention| {
            // What follows "and" or "or" is said of something else.
            let end = pattern!(r";|^\W*(and|or|plus) ").find(mention.after);
            &mention.after[..end.map_or(mention.after.len(), |it| it.start())]
        });
        std::iter::once(clues.description)
            .chain(in_tool)
            .find_map(|text| Self::named_in(head_of(text, READ_BYTES)))
    }

    fn named_in(text: &str) -> Option<Self> {
        let folded = fold(text);
        let by_lookup = pattern!(
            r"(?-u)\b(from|by|see|via) (the |a )?`?([a-z]+ )?(list|search|find|browse|lookup|query|results?)\b"
        );
        let by_its_holder = pattern!(
            r"(?-u)\b(e ?mailed|(from|in|by|via) (the |an? |your |their )?([a-z]+ ){0,2}(e ?mail|magic link)( (we|that|you|they|sent|after)\b| ?[,.)]|$)|sent to (your|their|the [a-z']+) (e ?mail|inbox)|(generates?d?|creates?d?|cop(y|ied)|from) (it |one )?(in |at |on |from )?(the|your|their) ([a-z']+ )?(app|dashboard|account|portal)( settings| page)?( and\b| ?[,.)]|$))"
        );
        let by_an_account = pattern!(
            r"(?-u)\b(from|by|at|after|on|via|when you) (the |an? |your |calling )?`?([a-z]+ )?(regist|sign(ed)? ?up|log(ged)? ?in|sign(ed)? ?in|authenticat|enrol|onboard|subscri|purchas|(create|open|claim|get|request) (an? |free |trial |api )?(account|agent|identity|key))"
        );
        if by_lookup.is_match(&folded) {
            Some(Self::Lookup)
        } else if by_its_holder.is_match(&folded) {
            Some(Self::Holder)
        } else if by_an_account.is_match(&folded) {
            Some(Self::Account)
        } else {
            (prose::names_its_source(text) || prose::was_handed_out(&folded)).then_some(Self::Tool)
        }
    }
}
