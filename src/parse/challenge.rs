//! `WWW-Authenticate` as servers really write it, which is looser than its grammar.

use crate::model::reply::Reply;

pub const RENAMED_BY_AWS: &str = "x-amzn-remapped-www-authenticate";

#[derive(Debug, Default, PartialEq)]
pub struct Challenge {
    /// The scheme in lower case, as are the names of parameters. It is empty when parameters came without a scheme.
    pub scheme: String,
    pub parameters: Vec<(String, String)>,
}

pub fn header_lines(reply: &Reply) -> Vec<&str> {
    let lines = reply
        .headers_named("www-authenticate")
        .chain(reply.headers_named(RENAMED_BY_AWS));
    lines.filter(|line| !line.trim().is_empty()).collect()
}

pub fn of_reply(reply: &Reply) -> Vec<Challenge> {
    header_lines(reply).into_iter().flat_map(parse).collect()
}

/// Every `resource_metadata` value, in order.
pub fn metadata_hints(challenges: &[Challenge]) -> impl Iterator<Item = &str> {
    let parameters = challenges
        .iter()
        .flat_map(|challenge| &challenge.parameters);
    parameters
        .filter(|(name, value)| name == "resource_metadata" && !value.is_empty())
        .map(|(_, value)| value.as_str())
}

pub fn parse(line: &str) -> Vec<Challenge> {
    let is_separator =
        |character: char| character.is_whitespace() || matches!(character, ',' | ';');
    let mut challenges: Vec<Challenge> = Vec::new();
    let mut rest = line;
    loop {
        let start = rest.trim_start_matches(is_separator);
        let follows_comma = challenges.is_empty() || rest[..rest.len() - start.len()].contains(',');
        if start.is_empty() {
            return challenges;
        }
        if start.starts_with('"') {
            rest = value_of(start).1;
            continue;
        }
        let (word, after) = start.split_at(
            start
                .find(|c| is_separator(c) || c == '=')
                .unwrap_or(start.len()),
        );
        rest = after;
        if let Some(after_equals) = after.trim_start().strip_prefix('=') {
            let (value, after_value) = value_of(after_equals.trim_start());
            rest = after_value;
            if challenges.is_empty() {
                challenges.push(Challenge::default());
            }
            // Padding of a token68, as in `Negotiate YQ==`, is no parameter.
            if let Some(challenge) = challenges
                .last_mut()
                .filter(|_| !value.trim_matches('=').is_empty())
            {
                challenge.parameters.push((word.to_lowercase(), value));
            }
        } else if follows_comma {
            challenges.push(Challenge {
                scheme: word.trim_end_matches(':').to_lowercase(),
                parameters: Vec::new(),
            });
        }
    }
}

/// A quoted or bare value, and what follows it.
fn value_of(text: &str) -> (String, &str) {
    let Some(quote) = text
        .chars()
        .next()
        .filter(|first| matches!(first, '"' | '\''))
    else {
        let (value, rest) = text.split_at(
            text.find(|c: char| c.is_whitespace() || c == ',')
                .unwrap_or(text.len()),
        );
        // Some frameworks escape the quotes themselves.
        return (
            value
                .trim_end_matches(';')
                .trim_matches(['\\', '"'])
                .to_owned(),
            rest,
        );
    };
    let mut value = String::new();
    let mut characters = text[1..].chars();
    while let Some(character) = characters.next().filter(|character| *character != quote) {
        value.extend(if character == '\\' {
            characters.next()
        } else {
            Some(character)
        });
    }
    (value, characters.as_str())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn summary(line: &str) -> String {
        let challenges = parse(line);
        let schemes: Vec<_> = challenges
            .iter()
            .map(|challenge| challenge.scheme.as_str())
            .collect();
        format!(
            "{} {}",
            schemes.join("+"),
            metadata_hints(&challenges).collect::<Vec<_>>().join("+")
        )
    }

    #[test]
    fn loose_syntax_is_understood() {
        for (line, expected) in [
            ("Bearer", "bearer "),
            (
                "BEARER Resource_Metadata = 'https://a/m'",
                "bearer https://a/m",
            ),
            (
                "Bearer realm=x resource_metadata=https://a/m?b=c, error=e",
                "bearer https://a/m?b=c",
            ),
            (
                r#"Basic realm="a, \"b\"", Bearer resource_metadata="u",resource_metadata="v""#,
                "basic+bearer u+v",
            ),
            (r#"Basic realm="resource_metadata=none""#, "basic "),
            (
                r#"Negotiate YQ==, Bearer scope=a b; resource_metadata="u"#,
                "negotiate+bearer u",
            ),
            (r#"resource_metadata="u""#, " u"),
        ] {
            assert_eq!(summary(line), expected, "{line}");
        }
    }

    #[test]
    #[ignore = "reads the reference material"]
    fn every_recorded_challenge_gives_its_scheme_and_its_metadata() {
        let recorded =
            std::fs::read_to_string(crate::internal::support::shared("corpus/challenges.jsonl"))
                .unwrap();
        let headers = recorded.lines().filter_map(|line| {
            crate::text::json::text(&crate::text::json::lenient(line)["www_authenticate"])
        });
        let headers: Vec<_> = headers.collect();
        assert!(!headers.is_empty());
        for header in headers {
            let challenges = parse(&header);
            let hint = crate::text::pattern!(r#"resource_metadata="?([^", ]+)"#)
                .captures(&header)
                .map(|found| found[1].to_owned());
            assert_eq!(
                challenges[0].scheme,
                header.split([' ', ',']).next().unwrap().to_lowercase(),
                "{header}"
            );
            assert_eq!(
                metadata_hints(&challenges).next(),
                hint.as_deref(),
                "{header}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::internal::support::seeded())]

        #[test]
        fn a_hint_is_found_whatever_is_quoted_beside_it(realm in "\\PC{0,20}", hint in "https://[a-z./?=&]{1,20}", gap in ",| |, ") {
            let realm = realm.replace('\\', "\\\\").replace('"', "\\\"");
            prop_assert_eq!(summary(&format!(r#"Bearer realm="{realm}"{gap}resource_metadata="{hint}""#)), format!("bearer {hint}"));
        }

        #[test]
        fn no_line_gives_more_challenges_than_its_commas_allow(line in r#"([=",' \\]|\PC){0,40}"#) {
            prop_assert!(parse(&line).len() <= line.matches(',').count() + 1);
        }
    }
}
