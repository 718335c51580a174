//! Takes e-mail addresses and telephone numbers out of a pasted reply, which often ends in a signature.

use std::ops::Range;

use regex::Captures;

use super::pattern;

/// What replaces a contact. It has no words, so that it suits a report in any language.
const GAP: &str = "[…]";
const FEWEST_DIGITS: usize = 7;
/// A shorter number that begins with a zero is more often an id or a time.
const FEWEST_DIGITS_AFTER_A_ZERO: usize = 9;

/// `reply` with a gap for each address and number. Versions, dates, CVE ids and ordinary numbers stay.
pub fn without_contacts(reply: &str) -> String {
    let links =
        pattern!(r#"(?i)(?-u:\b)(?:mailto:|(?:tel|sms|callto):[+%\d])[^\s<>"\])]*[^\s<>"\]).,;]"#);
    let text = without_addresses(&links.replace_all(reply, |link: &Captures| {
        // `Tel:010 5550 0142` is a label and a number, of which the link would be only the start.
        let rest = link.get(0).map_or("", |link| &reply[link.end()..]);
        let goes_on = pattern!(r"^[) ]+\(?\d").is_match(rest);
        if goes_on { &link[0] } else { GAP }.to_owned()
    }));
    let mut public = String::new();
    let mut done = 0;
    for number in telephone_numbers(&text) {
        if number.start >= done {
            public += &text[done..number.start];
            public += GAP;
        }
        done = done.max(number.end);
    }
    public + &text[done..]
}

fn without_addresses(text: &str) -> String {
    let marked = pattern!(
        r"(?xi) (?: [\p{Latin}\d] [\p{Latin}\d._%+'-]* (?: (?: \s*[\[({<]dot[\])}>]\s* | \sdot\s ) [\p{Latin}\d_-]+ )* | \p{L}+ )
                (?: [@＠] | \s[@＠]\s | %40 | _at_ | \s*골뱅이\s* | \s* [\[({<] \s* (?: at | @ | 골뱅이 ) \s* [\])}>] \s* )
                (?<domain> (?: [\p{L}\d-]+ (?: [.．] | \s\.\s | \s(?:dot|닷|점)\s | _dot_ | \s* [\[({<] \s* (?: dot | \. | 닷 | 점 ) \s* [\])}>] \s* ) )+
                           (?: [a-z]{2,} | 한국 | \p{Cyrillic}{2,} ) )"
    );
    let text = marked.replace_all(text, |found: &Captures| {
        let is_a_version = pattern!(r"^v?\d+\.[\dx]+(\.|-|$)").is_match(&found["domain"]);
        if is_a_version { &found[0] } else { GAP }.to_owned()
    });
    let in_words = pattern!(
        r"(?xi) (?<name> [a-z\d] [a-z\d._+-]* (?: \sdot\s [a-z\d_-]+ )* ) \s at \s
                (?: [a-z\d-]+ (?: \. | (?<spelled> \sdot\s | \s*[\[({<](?:dot|\.)[\])}>]\s* ) ) )+ (?<ending> [a-z]{2,} ) (?<path> / )?"
    );
    let text = in_words.replace_all(&text, |found: &Captures| {
        let is_a_file = ["js", "ts", "py", "rs", "md", "json"].contains(&&found["ending"]);
        let is_a_place = found.name("spelled").is_none()
            && (is_a_file || found.name("path").is_some() || leads_to_a_place(&found["name"]));
        if is_a_place { &found[0] } else { GAP }.to_owned()
    });
    text.into_owned()
}

/// "Hosted at vendor.test" names a site, and "mina at vendor.test" a person.
fn leads_to_a_place(word: &str) -> bool {
    let words = pattern!(
        r"(?xi) ^(?: [a-z]{3,}(?:ed|ing|able) | is | are | was | be | it | us | me | now | here | live | lives | runs | look
                   | found | up | out | more | docs | details | server | service | endpoint | site | page | app | [\d.]+ )$"
    );
    words.is_match(word)
}

/// The range of each telephone number, from left to right. Several patterns may match the same number.
fn telephone_numbers(text: &str) -> Vec<Range<usize>> {
    let text = &*with_other_numbers_masked(text);
    let international = pattern!(r"(\(?[+＋] ?\d{1,3}(?:[\p{Zs}\p{Pd}./()]{0,3}\d)+)");
    let after_a_zero = pattern!(r"(\(?[0０]\d(?:[\p{Zs}\p{Pd}./()]{0,3}\d)+)");
    let after_a_label = pattern!(
        r"(?xi) (?: (?-u:\b) (?: tel | (?:tele)?phone | mobile | cell | fax | whatsapp | call\x20(?:me|us) | [tmpf][.:] )
                  | 전화 | 연락처 | 휴대폰 | 핸드폰 | 팩스 | 대표번호 | 電話 | 电话 | ☎ | 📞 )
                (?: [\s.:：)] | number | is | at | on | 번호 | 는 )* ( \(? \d (?: [\p{Zs}\p{Pd}./()]{0,3} \d )+ )"
    );
    let grouped = pattern!(
        r"(?x) ( (?: \d{1,3} [\p{Zs}\p{Pd}] )? (?: \(\d{2,4}\)\p{Zs}? | \d{2,4} \p{Pd} ) \d{3,5} [\p{Zs}\p{Pd}] \d{4}
               | (?: 1 [\p{Zs}.] )? \d{3} [\p{Zs}.] \d{3,4} [\p{Zs}\p{Pd}.] \d{4}
               # Korean businesses have numbers without an area code.
               | 1 (?: 5 (?:22|33|44|66|77|88|99) | 6 (?:44|61|66|68|70|88) | 8 (?:11|33|55|77|99) ) [\p{Pd}.] \d{4} )"
    );
    let mut numbers = Vec::new();
    for (spelling, fewest) in [
        (international, FEWEST_DIGITS + 1),
        (after_a_zero, FEWEST_DIGITS_AFTER_A_ZERO),
        (after_a_label, FEWEST_DIGITS),
        (grouped, FEWEST_DIGITS),
    ] {
        let mut from = 0;
        while let Some(number) = spelling.captures_at(text, from).and_then(|it| it.get(1)) {
            let digits = number.as_str().matches(char::is_numeric).count();
            if !starts_a_number(text, number.start()) {
                // The true start may lie inside this match, as in "2.05 010 5550 0142".
                from = text.ceil_char_boundary(number.start() + 1);
                continue;
            }
            // The tail of "12 000 000 000" begins with a zero too.
            if digits >= fewest
                && !number.as_str().starts_with("000")
                && ends_a_number(text, number.end())
            {
                numbers.push(number.range());
            }
            from = number.end();
        }
    }
    numbers.sort_by_key(|number| number.start);
    numbers
}

/// Replaces each byte of a date, a time or an id with `#`, so that it is not read as part of a telephone number.
fn with_other_numbers_masked(text: &str) -> std::borrow::Cow<'_, str> {
    let others = pattern!(
        r"(?xi-u) \b (?: (?: CVE | CWE | GHSA | KVE ) (?: -\w+ )+
                       | [0-9a-f]{8} (?: -[0-9a-f]{4} ){3} -[0-9a-f]{12}
                       | (?:19|20)\d\d [-./] \x20? [01]?\d [-./] \x20? [0-3]?\d
                       | [0-3]?\d [-./] [0-3]?\d [-./] (?:19|20)\d\d
                       | \d\d? : \d\d (?: :\d\d )? ) \b"
    );
    others.replace_all(text, |found: &Captures| "#".repeat(found[0].len()))
}

fn starts_a_number(text: &str, start: usize) -> bool {
    let mut before = text[..start].chars().rev();
    match before.next() {
        Some('.' | ',' | '-') => !before.next().is_some_and(char::is_numeric),
        Some(letter) => !letter.is_numeric() && !letter.is_ascii_alphabetic(),
        None => true,
    }
}

/// Digits that go on in hexadecimal are the start of a hash.
fn ends_a_number(text: &str, end: usize) -> bool {
    !pattern!(r"^(?i:\d|[a-f][0-9a-f]{2})").is_match(&text[end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_taken_out(contacts: &[&str]) {
        for contact in contacts {
            for form in [
                "Fixed in 2.1. Mina, @",
                "@ (office)",
                "문의: @로 주세요",
                "2027-01-05 @.",
            ] {
                let reply = form.replace('@', contact);
                assert_eq!(without_contacts(&reply), form.replace('@', GAP), "{reply}");
            }
        }
    }

    #[test]
    fn an_address_is_taken_out_however_it_is_spelled() {
        assert_taken_out(&[
            "mina.o'neil+mcp@mail.vendor.test",
            "josé@bücher.test",
            "mina＠vendor.test",
            "mina @ vendor.test",
            "mina [at] vendor [dot] test",
            "mina(at)vendor.test",
            "mina dot kim AT vendor DOT test",
            "mina at vendor.test",
            "mina 골뱅이 vendor.test",
        ]);
    }

    #[test]
    fn a_number_is_taken_out_however_it_is_spelled() {
        assert_taken_out(&[
            "+82 10 5550 0142",
            "+82-2-555-0142",
            "+821055500142",
            "(+44) 20 7946 0142",
            "+44 (0)20 7946 0142",
            "010-5550-0142",
            "010.5550.0142",
            "01055500142",
            "０１０－５５５０－０１４２",
            "02)555-0142",
            "1588-0142",
            "(415) 555-0142",
            "1-800-555-0142",
            "415.555.0142",
            "01 99 00 01 42",
            "030/5550142",
        ]);
    }

    #[test]
    fn a_link_or_a_label_gives_a_contact_away() {
        for (reply, expected) in [
            ("<mailto:mina@vendor.test?subject=Hi>", "<[…]>"),
            ("[call](tel:+15550142).", "[call]([…])."),
            ("Tel:010 5550 0142", "Tel:[…]"),
            ("Phone: 555 0142", "Phone: […]"),
            ("since 2.05 010 5550 0142", "since 2.05 […]"),
        ] {
            assert_eq!(without_contacts(reply), expected);
        }
    }

    #[test]
    fn versions_dates_ids_and_numbers_stay() {
        for reply in [
            "Fixed in 2.10.3, v120.0.6099.1234 and 1.2.3+20270105; use @vendor/server@2.0.0-rc.final.",
            "On 2027-01-05 09:30:00 +0900, 05.01.2027 10:15, 01/05/2027 and 2027. 01. 05. we shipped.",
            "See CVE-2026-0123456, ticket #20270105 and commit 0123456789abc.",
            "We serve 1,200,000 calls, 12 000 000 000 tokens and 15000000 rows in 2025-2026, 0.000012345 each.",
            "It is hosted at vendor.test, port 8443 of 192.168.100.200. Thanks @mina.kim!",
        ] {
            assert_eq!(without_contacts(reply), reply);
        }
    }
}
