//! Just enough grammar to tell "API key for the account" from "Name of the API key".

use crate::judge::rules::Vocabulary;
use crate::model::credential::CredentialKind;
use crate::text::pattern;
use crate::text::sentences::sentences;
use crate::text::words::is_unspaced;

const WORDS_BEFORE_A_SUBJECT: usize = 5;

pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// The first sentence that says more than "Optional.".
pub fn lead(text: &str) -> &str {
    let is_remark = |word: &str| {
        ["optional", "required", "deprecated", "sensitive"]
            .iter()
            .any(|it| word.eq_ignore_ascii_case(it))
    };
    sentences(text)
        .find(|sentence| !words(sentence).all(is_remark))
        .unwrap_or_default()
}

fn opens_the_sentence(vocabulary: &Vocabulary, before: &str) -> bool {
    let is_in_brackets = before.matches('(').count() > before.matches(')').count();
    let is_in_a_list = before.contains([',', '"', '、']) && !before.starts_with("optional");
    let is_short = words(before).count() <= WORDS_BEFORE_A_SUBJECT
        && before.chars().filter(|c| is_unspaced(*c)).count() <= 16;
    is_short
        && !is_in_brackets
        && !is_in_a_list
        && !words(before).any(|word| vocabulary.subject_ends.contains(word))
}

fn closes_the_subject(vocabulary: &Vocabulary, after: &str) -> bool {
    let after = after.trim_start();
    let is_closed =
        !after.starts_with(|next: char| next.is_alphanumeric() || next == '/' || next == '\'');
    let is_polite_ending = ["입니다", "です", "를 입력", "을 입력", "を入力"]
        .iter()
        .any(|ending| after.starts_with(ending));
    is_closed
        || is_polite_ending
        || words(after)
            .next()
            .is_some_and(|word| vocabulary.subject_followers.contains(word))
}

/// The credential that the folded sentence is about, if any.
pub fn credential_subject(vocabulary: &Vocabulary, lead: &str) -> Option<CredentialKind> {
    let mut mentions = vocabulary.descriptions.all(lead).into_iter();
    let subject = mentions.find(|found| {
        opens_the_sentence(vocabulary, &lead[..found.range.start])
            && closes_the_subject(vocabulary, &lead[found.range.end..])
    });
    subject.map(|found| found.meaning)
}

/// Whether the sentence asks the caller to choose, as "Which agent does it" does.
pub fn asks_for_a_choice(lead: &str) -> bool {
    pattern!(r"^(which|one of|choose|select|pick)(?-u:\b)").is_match(lead)
}

/// Whether the folded sentence is about the name, id or path of something.
pub fn is_about_a_reference(vocabulary: &Vocabulary, lead: &str) -> bool {
    let credential = vocabulary.descriptions.first(lead).map(|found| found.range);
    let subject = vocabulary
        .reference_subjects
        .all(lead)
        .into_iter()
        .find(|found| {
            let before = &lead[..found.range.start];
            let after = &lead[found.range.end..];
            let is_part_of_credential = credential
                .as_ref()
                .is_some_and(|range| range.contains(&found.range.start));
            let next = words(after).next();
            // "ID or API key" may be a key; "name of" and "whether" never are.
            let is_the_subject = match next {
                Some("or" | "and") => false,
                _ if words(before).next().is_none() => credential
                    .as_ref()
                    .is_none_or(|range| range.start != found.range.end + 1),
                _ => closes_the_subject(vocabulary, after) || matches!(next, Some("key" | "keys")),
            };
            let before = before
                .strip_prefix("list of")
                .or(before.strip_prefix("array of"))
                .unwrap_or(before);
            !is_part_of_credential && is_the_subject && opens_the_sentence(vocabulary, before)
        });
    let clause = lead
        .split(['(', ',', '.', '。', ':'])
        .next()
        .unwrap_or_default()
        .trim();
    let is_head_final = clause.contains(is_unspaced)
        && vocabulary
            .reference_endings
            .iter()
            .any(|ending| clause.ends_with(ending));
    subject.is_some() || is_head_final
}

/// Whether a description, as written, names the tool that gave the value: "returned by create_list".
pub fn names_its_source(description: &str) -> bool {
    let identifier = pattern!(
        r"(?-u)\b([a-z][a-z0-9]*(_[a-z0-9]+)+\b|(create|register|start|open|get|join|sign|login|new|claim|publish)[A-Z]\w+|[a-z]+\(\))"
    );
    let gives_before = pattern!(
        r#"(?i-u)\b(from|(returned|issued|given|minted|created|generated|provided|obtained|received|out) (by|via|through|with)) ((the|a|calling|previous|earlier|prior) )*[`'"]?$"#
    );
    let gives_after =
        pattern!(r#"^[`'"]? (call |tool )?(gave|gives|returned|returns|issued|issues|handed)"#);
    identifier.find_iter(description).any(|tool| {
        let is_a_file = description[tool.end()..].starts_with('.')
            && description[tool.end() + 1..].starts_with(char::is_alphabetic);
        !is_a_file
            && (gives_before.is_match(&description[..tool.start()])
                || gives_after.is_match(&description[tool.end()..]))
    })
}

/// Whether a folded description says that the server gave the value: "shown once, when the list was made".
pub fn was_handed_out(folded: &str) -> bool {
    pattern!(r"(?x) (?-u:\b)(given|returned|issued|received|got|shown|minted|generated|handed\x20(out|back))\x20([a-z,]+\x20){0,3}(when|at|on|upon|during|after|by|from)\x20([a-z']+\x20){0,4}(creat|made|regist|sign|publish|start|open|join|submit|post|book|log\x20?in|upload)
        | from\x20(the\x20)?([a-z]+\x20){0,2}(create|creation|register|registration|signup|login|publish|join)\x20(tool|call|response|step)
        | (생성|등록|가입|로그인)\x20?(시|할\x20때)\x20?(받은|발급|반환) | (创建|注册|登录)(时|后)(返回|获得|获取) | (作成|登録)時に(返|発行)").is_match(folded)
}
