//! Keeps a few fields that no rule suspects, so that a verdict that called one a credential still finds its field.
//!
//! It keeps those with the lowest content hashes, since such fields were drawn for review in that order.

use std::collections::BTreeMap;

use crate::tables::analyzed::Finding;

/// This is several times what was drawn, so that a field that was judged is still kept as the registry grows.
const KEPT: usize = 200;

#[derive(Default)]
pub struct PlainFields(BTreeMap<String, Vec<Finding>>);

impl PlainFields {
    pub fn may_keep(&self, content_id: &str) -> bool {
        self.0.len() < KEPT
            || self
                .0
                .last_key_value()
                .is_some_and(|(last, _)| content_id <= last.as_str())
    }

    pub fn add(&mut self, field: Finding) {
        let copies = self.0.entry(field.content_id.clone().unwrap_or_default());
        copies.or_default().push(field);
        if self.0.len() > KEPT {
            self.0.pop_last();
        }
    }

    pub fn into_rows(self) -> impl Iterator<Item = Finding> {
        self.0.into_values().flatten()
    }
}
