//! Reading what a tool can do from what it says of itself.

mod rules;
mod tool_words;
mod verbs;

pub use self::rules::CapabilityRules;
use self::tool_words::ToolWords;
use super::schema::Field;
use super::tool::Tool;
use crate::model::capability::Capability;

pub struct Shown {
    pub capability: Capability,
    /// The words that show it, each with its place in the tool.
    pub evidence: String,
}

impl CapabilityRules {
    /// Each capability of the tool once, the gravest first. The tool's hints are ignored, so that they can be compared
    /// with the result.
    pub fn of(&self, tool: &Tool, fields: &[Field]) -> Vec<Shown> {
        let tool_words = ToolWords::of(self, tool, fields);
        let mut shown: Vec<Shown> = Vec::new();
        for rule in &self.rules {
            if shown.iter().all(|it| it.capability != rule.capability)
                && let Some(evidence) = tool_words.evidence_for(rule)
            {
                shown.push(Shown {
                    capability: rule.capability,
                    evidence,
                });
            }
        }
        let says_so = |it: &Shown| it.capability == Capability::ChangesState;
        if !shown.iter().any(says_so)
            && let Some(change) = shown.iter().find(|it| it.capability.implies_a_change())
        {
            shown.push(Shown {
                capability: Capability::ChangesState,
                evidence: change.evidence.clone(),
            });
        }
        shown.sort_by_key(|it| it.capability);
        shown
    }
}

#[cfg(test)]
mod tests;
