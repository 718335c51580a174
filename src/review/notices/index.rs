//! `index.md`: each operator's drafts, and how to reach them.

use std::collections::BTreeMap;

use super::recipients::Recipient;
use super::record::Drafted;
use super::{LANGUAGES, Options};
use crate::text::{counted, escape, thousands};

pub const FILE: &str = "index.md";
/// Only a few are listed, since a gateway has a listing, repository and website for each of hundreds of servers.
const MOST_ADDRESSES_OF_A_KIND: usize = 3;

/// The index's first line. In a folder of an earlier release, nothing else says which census the letters are about.
pub fn heading(census: &str) -> String {
    format!("# Notices for {}", escape::markdown(census))
}

pub fn page(
    census: &str,
    options: &Options,
    drafts: &[(Recipient, Drafted)],
    to_registry: Option<&Drafted>,
    sent: &[Drafted],
) -> String {
    let mut page = format!(
        "{}\n\nDrafted as of {}. Send the drafts yourself, delete the folder of any that you do not send, and then run \
         `notices` with `--mark-sent`.\n",
        heading(census),
        options.as_of
    );
    for (recipient, Drafted { folder, .. }) in drafts {
        let links = LANGUAGES.iter().flat_map(|language| {
            ["md", "eml"].map(|kind| format!("[{language}.{kind}]({folder}/{language}.{kind})"))
        });
        let unnotified = recipient
            .sections
            .iter()
            .filter(|it| it.notified_on.is_none());
        page += &format!(
            "\n## {}\n\n{}, {} not yet notified. Drafts: {}\n\n",
            escape::markdown(&recipient.operator),
            counted(recipient.sections.len(), "finding"),
            unnotified.count(),
            Vec::from_iter(links).join(", ")
        );
        page += &contacts(recipient);
    }
    if let Some(Drafted { folder, names, .. }) = to_registry {
        page += &format!(
            "\n## The registry's maintainers\n\n{} at risk. Drafts: [en.md]({folder}/en.md), [en.eml]({folder}/en.eml)\n\n\
             Send it privately, in the way that the registry's security policy asks. It must not become a public issue.\n",
            counted(names.len(), "name")
        );
    }
    if !sent.is_empty() {
        page += "\n## Sent earlier\n\n";
    }
    for letter in sent {
        let day = letter.sent_on.unwrap_or_default();
        page += &format!(
            "- [{}]({}/en.md), on {day}\n",
            escape::markdown(&letter.operator),
            letter.folder
        );
    }
    page
}

/// An indented block shows an address as it is, and makes no link of it.
fn contacts(recipient: &Recipient) -> String {
    let mut by_way = BTreeMap::<_, Vec<_>>::new();
    for (way, address) in &recipient.contacts {
        by_way.entry(way).or_default().push(address);
    }
    let mut block = String::new();
    for (way, addresses) in by_way {
        for address in addresses.iter().take(MOST_ADDRESSES_OF_A_KIND) {
            block += &format!("    {way:<12}{}\n", escape::visible(address));
        }
        if addresses.len() > MOST_ADDRESSES_OF_A_KIND {
            let more = addresses.len() - MOST_ADDRESSES_OF_A_KIND;
            block += &format!("    {way:<12}and {} more\n", thousands(more as i64));
        }
    }
    block
}
