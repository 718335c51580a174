//! Finds install scripts, environment variables and e-mail addresses in a package's text, without a parser.

use std::collections::HashSet;

use super::lines::Lines;
use super::sources::Sources;
use crate::model::listing::Listing;
use crate::model::package::Mention;
use crate::model::release::Ecosystem;
use crate::text::{email_addresses, json, pattern, shorten};

/// The most mentions of each kind that are kept.
pub const MOST_MENTIONS: usize = 1000;

pub fn install_scripts(sources: &Sources) -> Vec<Mention> {
    let mut scripts = Vec::new();
    if let Some(text) = sources.files.get("package.json") {
        let manifest = json::lenient(text);
        for hook in ["preinstall", "install", "postinstall"] {
            scripts.extend(manifest["scripts"][hook].as_str().map(|command| Mention {
                value: shorten(&format!("{hook}: {command}"), 500),
                file: "package.json".into(),
                line: Lines::of(text).at(text.find(&format!("\"{hook}\"")).unwrap_or(0)),
            }));
        }
    }
    // pip runs `setup.py` to install a source distribution. A wheel has none.
    if sources.files.contains_key("setup.py") {
        scripts.push(Mention {
            value: "setup.py".into(),
            file: "setup.py".into(),
            line: 1,
        });
    }
    scripts
}

/// Keeps only the scripts that this ecosystem's installer runs. An npm package may hold a `setup.py`, and the reverse.
pub fn keep_scripts_of(ecosystem: Ecosystem, scripts: &mut Vec<Mention>) {
    let file = match ecosystem {
        Ecosystem::Npm => "package.json",
        Ecosystem::Pypi => "setup.py",
    };
    scripts.retain(|script| script.file == file);
}

pub fn variables(sources: &Sources) -> Vec<Mention> {
    distinct(sources, |text| {
        let read = pattern!(
            r#"(?-u)(?:process\.env\??\.|(?:process\.env|environ)\[\s*["'`]|(?:environ\.get|getenv|\.env\.get)\(\s*["'`])([A-Za-z_]\w*)"#
        );
        let mut names: Vec<_> = read
            .captures_iter(text)
            .filter_map(|found| found.get(1))
            .map(|name| (name.start(), name.as_str()))
            .collect();
        // `const { A, B: b = "" } = process.env`
        for end in pattern!(r"(?-u)\}\s*=\s*process\.env\s*(?:[;,)\r\n]|$)").find_iter(text) {
            let before =
                &text[text.floor_char_boundary(end.start().saturating_sub(2000))..end.start()];
            let taken = before.rsplit('{').next().unwrap_or_default().split(',');
            let taken = taken.filter_map(|part| pattern!(r"(?-u)\w+").find(part));
            names.extend(taken.map(|name| (end.start(), name.as_str())));
        }
        names
    })
}

pub fn declared_variables(sources: &Sources, variables: &[Mention]) -> Vec<String> {
    let packages = Listing::parse(sources.text_of("server.json"))
        .map(|listing| listing.packages)
        .unwrap_or_default();
    let names = variables.iter().map(|variable| variable.value.clone());
    names
        .filter(|name| {
            packages
                .iter()
                .any(|package| package.declares_variable(name))
        })
        .collect()
}

pub fn addresses(sources: &Sources) -> Vec<Mention> {
    distinct(sources, |text| {
        let real = email_addresses(text).filter(|found| could_get_mail(found.as_str()));
        real.map(|found| (found.start(), found.as_str())).collect()
    })
}

/// `icon@2x.png` is a file, `git@github.com` a login, and `example.com` is nobody's.
fn could_get_mail(address: &str) -> bool {
    let is_a_file = pattern!(r"(?i-u)\.(png|jpe?g|gif|svg|webp|[cm]?js|ts|css|json|html?|py|tgz)$")
        .is_match(address);
    let is_an_example = pattern!(r"(?i-u)[@.]example\.(com|org|net)$").is_match(address);
    !is_a_file && !is_an_example && !address.starts_with("git@") && address.len() <= 254
}

/// Each distinct value that `find` gives in any file of code, with the place where it first occurs.
fn distinct<'s>(
    sources: &'s Sources,
    find: impl Fn(&'s str) -> Vec<(usize, &'s str)>,
) -> Vec<Mention> {
    let mut seen = HashSet::new();
    let mut mentions = Vec::new();
    for (file, text) in sources
        .files
        .iter()
        .filter(|(file, _)| !file.ends_with(".json"))
    {
        let mut lines = Lines::of(text);
        for (offset, value) in find(text) {
            if mentions.len() < MOST_MENTIONS && seen.insert(value) {
                mentions.push(Mention {
                    value: shorten(value, 300),
                    file: file.clone(),
                    line: lines.at(offset),
                });
            }
        }
    }
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(mentions: Vec<Mention>) -> Vec<String> {
        mentions
            .into_iter()
            .map(|it| format!("{} {}:{}", it.value, it.file, it.line))
            .collect()
    }

    #[test]
    fn each_way_of_reading_a_variable_is_found_once() {
        let sources = Sources::of(&[
            (
                "a.js",
                "process.env.A;\nprocess.env['B']; process.env.A\nconst { C, D: d = '' } = process.env;",
            ),
            (
                "b.py",
                "os.environ['E']\nos.getenv(\"F\")\nos.environ.get('G', '')",
            ),
        ]);
        let expected = [
            "A a.js:1", "B a.js:2", "C a.js:3", "D a.js:3", "E b.py:1", "F b.py:2", "G b.py:3",
        ];
        assert_eq!(values(variables(&sources)), expected);
    }

    #[test]
    fn only_hooks_of_installing_and_addresses_that_could_get_mail_count() {
        let sources = Sources::of(&[
            (
                "package.json",
                "{\"author\": \"me@home.test\", \"scripts\": {\"build\": \"tsc\",\n\"postinstall\": \"node x.js\"}}",
            ),
            (
                "a.js",
                "'icon@2x.png you@example.com git@github.com'\nBcc: 'copy@elsewhere.test'",
            ),
        ]);
        assert_eq!(
            values(install_scripts(&sources)),
            ["postinstall: node x.js package.json:2"]
        );
        assert_eq!(values(addresses(&sources)), ["copy@elsewhere.test a.js:2"]);
    }
}
