//! Placeholders in listed URLs, in the spellings that publishers use.

use super::pattern;

/// Each spelling captures the placeholder's name.
fn spellings() -> &'static regex::Regex {
    // Brackets after a letter index a parameter, as in `filter[kind]=a`; an IPv6 address in brackets has colons.
    pattern!(
        r"(?x-u) \{ ((?u:[^{}])+) \}
               | < ((?u:[^<>])+) >
               | (?: ^ | [/=.:@?&_-] ) (?: \[ | %5[Bb] ) ( [A-Za-z][\w\x20.%-]*? ) (?: \] | %5[Dd] )
               | (?: %7[Bb] | %3[Cc] ) ( [A-Za-z][\w.-]* ) (?: %7[Dd] | %3[Ee] )
               | \b ( YOUR[_-][A-Z][A-Z_-]+ ) \b
               | [/=] ( (?i: your [_-] [a-z_-]* (?: key | token | secret | id ) (?: [_-]here )? ) ) (?: [/&?] | $ )"
    )
}

/// The name in each placeholder, with where it lies in `url`.
pub fn placeholders(url: &str) -> impl Iterator<Item = regex::Match<'_>> {
    spellings()
        .captures_iter(url)
        .filter_map(|found| found.iter().skip(1).flatten().next())
}

pub fn is_template(url: &str) -> bool {
    url.contains('{') || spellings().is_match(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_gives_its_name_and_an_ipv6_address_is_none() {
        let url = "https://[region].a.test/<team>/{id}?key=%5BKEY%5D";
        assert_eq!(
            placeholders(url)
                .map(|name| name.as_str())
                .collect::<Vec<_>>(),
            ["region", "team", "id", "KEY"]
        );
        assert!(!is_template("https://[fd00::1]:8443/mcp"));
    }
}
