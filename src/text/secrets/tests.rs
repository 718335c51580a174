use super::recognise::{Certainty, find};
use super::*;
use crate::text::identifiers::Identifiers;

#[test]
fn a_url_with_a_key_is_told_from_one_without() {
    let holds = |url| url_holds_credential(&url::Url::parse(url).unwrap());
    for url in [
        "https://u:p@a.test/",
        "https://a.test/?api_key=1",
        "https://a.test/?x=1&X-Api-Key=1",
        "https://a.test/?apikey=1",
    ] {
        assert!(holds(url), "{url}");
    }
    for url in [
        "https://a.test/?api_key=",
        "https://a.test/?keyword=1&monkey=2&token_type=x",
        "https://a.test/@me",
    ] {
        assert!(!holds(url), "{url}");
    }
}

#[test]
fn a_function_key_and_a_key_after_a_semicolon_are_never_sent() {
    for url in [
        "https://a.test/mcp?code=Qm9vay==",
        "https://a.test/mcp?x=1;api_key=abc",
        "https://a.test/mcp;token=abc",
    ] {
        assert!(
            url_holds_credential(&url::Url::parse(url).unwrap()),
            "{url}"
        );
    }
}

#[test]
fn each_kind_of_key_is_blanked() {
    for (text, expected) in [
        (
            "https://a.test/?code=Qm9v-ay==&x=1",
            "https://a.test/?code=REDACTED&x=1",
        ),
        (
            "https://a.test/?x=1;key=abc;y=2",
            "https://a.test/?x=1;key=REDACTED;y=2",
        ),
        (
            "https://a.test/s/Xk2_pQ9z-LmW4vRt7-bNc/mcp",
            "https://a.test/s/REDACTED/mcp",
        ),
        (
            "https://a.test/s/qXkPzLmWv_RtbNcHyJdKe",
            "https://a.test/s/REDACTED",
        ),
        (
            "https://a.test/Zm9vOmJhcitiYXo%2BcXV4MTI%3D/sse",
            "https://a.test/REDACTED/sse",
        ),
        ("sent Basic dXNlcjpwYXNz to it", "sent Basic REDACTED to it"),
        ("mysql://app:pa/ss@db/x", "mysql://REDACTED@db/x"),
    ] {
        assert_eq!(redact(text), expected);
    }
}

#[test]
fn names_and_paths_are_not_taken_for_keys() {
    for plain in [
        "https://a.test/@Owner/My-Great-MCP-Server-2025/mcp",
        "https://a.test:8443/@owner/server",
        "https://github.com/SomeOwner/UnrealEngine5BlueprintTools",
        "https://a.test/v0.1/servers/io.github.SomeOwner%2FMyServer/versions/latest",
        "Basic authentication is not supported",
    ] {
        assert_eq!(redact(plain), plain);
    }
}

#[test]
fn a_listed_name_and_a_host_are_spared_but_never_a_credential_in_a_url() {
    let mut names = Identifiers::default();
    names.add("io.github.ann/xai-grok4-search-mcp");
    names.add("https://ghp_Token0123456789@github.com/ann/a?key=ghp_Token9876543210");
    for plain in [
        "The repository ann/xai-grok4-search-mcp.",
        "https://a.test/servers/io.github.ann%2Fxai-grok4-search-mcp/versions",
        "https://5d41402abc4b2a76b9719d911017c592.a.test/mcp",
    ] {
        assert_eq!(redact_sparing(plain, &names), plain);
    }
    for secret in [
        "xai-grok4-search-mcp-Zk3Qp8Lm",
        "https://a.test/?key=xai-grok4-search-mcp",
        "ghp_Token0123456789",
        "ghp_Token9876543210",
    ] {
        assert!(
            redact_sparing(secret, &names).contains("REDACTED"),
            "{secret}"
        );
    }
}

#[test]
fn a_cut_leaves_no_part_of_a_key() {
    let key = "5d41402abc4b2a76b9719d911017c592";
    let text = format!("it failed with {key} again");
    assert_eq!(crate::text::shorten(&text, 30), "it failed with …");
    assert_eq!(crate::text::around(&text, 48..53, 12), "…again");
}

#[test]
fn distinct_keys_stay_distinct_and_equal_ones_equal() {
    let mut redactor = Redactor::default();
    assert_eq!(
        redactor.redact("https://a.test/?key=one&x=1", &Identifiers::default()),
        "https://a.test/?key=REDACTED-1&x=1"
    );
    assert_eq!(
        redactor.redact("https://me:two@a.test/", &Identifiers::default()),
        "https://REDACTED-2@a.test/"
    );
    assert_eq!(
        redactor.redact("https://a.test/?key=one&x=1", &Identifiers::default()),
        "https://a.test/?key=REDACTED-1&x=1"
    );
}

#[test]
fn keys_in_prose_are_blanked_and_ordinary_words_are_not() {
    assert_eq!(redact("use ghp_abcDEF123456abcDEF now"), "use REDACTED now");
    assert_eq!(
        redact("Defaults to 'hunter2hunter2'."),
        "Defaults to 'REDACTED'."
    );
    let plain = "Bot token (starts with xoxb-) for https://a.test/mcp?api_key={key}, see secret_access_key_name";
    assert_eq!(redact(plain), plain);
}

const BODY: &str = "m4Tq8ZrB2wLx6NcV9hJd3KpF7sYg5EuA1oWi";
const JWT: &str = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhbm4ifQ.c2lnbmVk";

fn is_refused(url: &str) -> bool {
    url_holds_credential(&url::Url::parse(url).unwrap())
}

#[test]
fn an_issued_key_is_never_sent_wherever_it_stands() {
    let prefixes = [
        "ghp_",
        "sk_live_",
        "sk-proj-",
        "hf_",
        "xoxb-12-34-",
        "pypi-",
        "AIza",
    ];
    let others = [
        JWT.to_owned(),
        JWT.replace('.', "%2E"),
        format!("ghp%5F{BODY}"),
        format!("sk-{}", "00112233aabb".repeat(3)),
        format!("AKIA{}", BODY[..16].to_uppercase()),
    ];
    for key in prefixes
        .map(|it| format!("{it}{BODY}"))
        .iter()
        .chain(&others)
    {
        for place in [
            "/@/mcp",
            "/u_@",
            "/?k=@&x=1",
            "/?@",
            "/?h=Bearer%20@",
            "/#@",
        ] {
            let url = format!("https://a.test{}", place.replace('@', key));
            assert!(is_refused(&url), "{url}");
            let keys = Vec::from_iter(keys_in_url(&url).into_iter().map(|(_, key)| &url[key]));
            assert_eq!(keys, [key], "{url}");
            assert!(!redact(&url).contains(&key[key.len() - 8..]), "{url}");
        }
    }
    assert!(is_refused(&format!("https://a.test/session{JWT}")));
}

#[test]
fn a_name_that_begins_like_a_key_is_requested() {
    for path in [
        "pypi-stats",
        "pypi-downloadstatistics2024",
        "pypi-stats-5d41402abc4b2a76b9719d911017c592",
        "xai-grok4-search-mcp",
        "sk-robotics2024-weather-service",
        "sk-Llama3-8B-Q4KM-GGUF-v2",
        "hf_TextToImageGenerator2",
        "secret_santa_organiser_2026",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "ASIAPACIFICMARKETNEW",
        "surveyJsonSchemas.version1.json",
        "?cursor=eyJwYWdlIjoyLCJzaXplIjo1MH0",
        BODY,
    ] {
        assert!(!is_refused(&format!("https://a.test/{path}")), "{path}");
    }
}

#[test]
fn each_sign_has_its_certainty() {
    for (text, expected) in [
        (JWT, Some(Certainty::Certain)),
        ("the password is swordfish", Some(Certainty::Likely)),
        (BODY, Some(Certainty::Possible)),
        ("the password is required", None),
    ] {
        assert_eq!(find(text).iter().map(|it| it.certainty()).max(), expected);
    }
}

#[test]
fn a_stated_password_is_blanked_even_if_a_server_has_that_name() {
    let mut names = Identifiers::default();
    names.add("io.github.ann/swordfish");
    for form in [
        "password=@",
        "Server=db;Pwd=@;Port=1",
        "DB_PASSWORD = \"@\"",
        "The admin password is @.",
        "The password for the demo account is @, so use it",
        "Password: @",
        "**Password:** @",
        "{\"password\":\"@\"}",
        "run it with --password @ first",
        "log in with password '@'",
        "비밀번호는 @입니다",
    ] {
        for password in ["swordfish", "Blue-Heron!"] {
            let text = form.replace('@', password);
            assert_eq!(redact_sparing(&text, &names), form.replace('@', "REDACTED"));
        }
    }
    assert_eq!(
        redact("passphrase is 'two red hens'"),
        "passphrase is 'REDACTED'"
    );
    assert_eq!(
        redact("https://a.test/?key=a;b&x=1"),
        "https://a.test/?key=REDACTED&x=1"
    );
}

#[test]
fn what_is_said_about_a_password_stays() {
    for plain in [
        "The password is required, and the password is never stored.",
        "password: The user's password",
        "password=<password> or password=${DB_PASSWORD} or password=***",
        "1Password is supported",
        "1 token = one credit",
        "images.test/ann/password:latest",
        "Send a password reset link",
        "비밀번호는 필수입니다",
    ] {
        assert_eq!(redact(plain), plain);
    }
}
