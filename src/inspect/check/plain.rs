//! Which arguments are plainly not secrets. Any word can be a password, so only words of a known form are printed.

use super::Checked;
use crate::parse::clients::{Address, Package, Target, is_a_path, name_of};
use crate::text::{pattern, secrets};

pub fn are_no_secret(words: &[String], checked: &Checked) -> bool {
    let mut before = "";
    words.iter().all(|word| {
        let option = std::mem::replace(&mut before, word);
        is_plain(option, word, checked) || is_a_plain_line(word, checked)
    })
}

fn is_a_plain_line(line: &str, checked: &Checked) -> bool {
    // Splitting drops a comment, which could hold anything.
    !line.contains('#')
        && shell_words::split(line)
            .is_ok_and(|words| words.len() > 1 && are_no_secret(&words, checked))
}

/// `before` is the word before it, and is empty for the program.
fn is_plain(before: &str, word: &str, checked: &Checked) -> bool {
    if let Some(found) = pattern!(r"^(--[a-z][a-z-]*)=(.*)$").captures(word) {
        return is_plain(&found[1], &found[2], checked);
    }
    if word.contains("://") {
        return is_a_plain_url(word, checked);
    }
    if is_its_package(word, checked) {
        return true;
    }
    let is_an_option =
        pattern!(r"^(--|-[A-Za-z]|-it|-ti|-[il]{1,2}c|/[A-Za-z]|--[a-z][A-Za-z-]*)$")
            .is_match(word);
    let is_a_command = pattern!(
        r"(?x) ^( npx | npm | pnpm | bunx | uvx | uv | pipx | docker | node | python3? | mcp-remote(@[\w.]+)? | run | exec | dlx | x | tool
                | container | mcp | serve | server | start | stdio | sse | http )$"
    )
    .is_match(word);
    let is_a_file = is_a_path(word)
        && before != "-p"
        && pattern!(r"^([A-Za-z]:)?[\w ./\\@~-]+$").is_match(word)
        && !word.contains(" -");
    let is_a_variables_name =
        matches!(before, "-e" | "--env") && pattern!(r"^[A-Z]+(_[A-Z]+)+$").is_match(word);
    let is_a_program =
        before.is_empty() && !name_of(word).is_empty() && pattern!(r"^[\w.-]+$").is_match(word);
    let has_a_reason = is_an_option
        || is_a_command
        || is_a_file
        || is_a_variables_name
        || is_a_program
        || is_a_setting(before, word);
    has_a_reason && secrets::find(word).is_empty()
}

/// A simple value under a name that is never that of a secret.
fn is_a_setting(name: &str, value: &str) -> bool {
    let names = pattern!(
        r"(?x) (^|[_-]) ( port | host | transport | mode | region | level | loglevel | timeout | tools | toolsets | features | browser | python
                        | platform | pull | network | format | locale | lang | language | timezone | dir | directory | path | read_?only )$"
    );
    names.is_match(name) && pattern!(r"^[\w.,/-]{1,60}$").is_match(value)
}

fn is_its_package(word: &str, checked: &Checked) -> bool {
    let readings = [
        Package::of_npm(word),
        Package::of_pypi(word),
        Package::of_image(word),
    ];
    let version = pattern!(
        r"^@?[\w./-]+(\[[a-z,-]+\])?([@:=<>~^]+(latest|next|v?[0-9][\w.+-]{0,20}))?(@sha256:[0-9a-f]{64})?$"
    );
    let is_started = |it: Package| checked.entry.starts.targets.contains(&Target::Package(it));
    version.is_match(word) && readings.into_iter().flatten().any(is_started)
}

/// What a listing has made public is no secret, however random it looks.
fn is_a_plain_url(word: &str, checked: &Checked) -> bool {
    let mut endpoints = checked.listings.iter().flat_map(|it| &it.endpoints);
    if endpoints.any(|it| it.url == word) {
        return true;
    }
    let is_its_own = Address::of(word)
        .is_some_and(|it| checked.entry.starts.targets.contains(&Target::Url(it)))
        || checked
            .entry
            .starts
            .registries
            .iter()
            .any(|(_, url)| url == word);
    let has_plain_parts = url::Url::parse(word).is_ok_and(|url| {
        (is_its_own || url.path() == "/")
            && url.fragment().is_none()
            && url
                .query_pairs()
                .all(|(name, value)| is_a_setting(&name, &value))
    });
    has_plain_parts && !word.contains([' ', ';']) && secrets::find(word).is_empty()
}
