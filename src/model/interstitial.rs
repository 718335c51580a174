//! Replies that come from something in front of the server: a bot challenge, or a sign-in page.

use url::Url;

use super::reply::Reply;
use crate::text::{pattern, words};

/// A header, and the values by which Cloudflare, Vercel, AWS WAF and SiteGround mark a challenge.
const CHALLENGE_HEADERS: [(&str, &[&str]); 4] = [
    ("cf-mitigated", &["challenge"]),
    ("x-vercel-mitigated", &["challenge"]),
    ("x-amzn-waf-action", &["challenge", "captcha"]),
    ("sg-captcha", &["challenge"]),
];
const SIGN_IN_WORDS: [&str; 8] = [
    "login",
    "signin",
    "logon",
    "sso",
    "saml",
    "authorize",
    "authenticate",
    "servicelogin",
];
/// These words mean a sign-in only in a URL that also has an address to come back to.
const ACCOUNT_WORDS: [&str; 8] = [
    "auth", "oauth", "oidc", "account", "accounts", "session", "sessions", "idp",
];
const RETURN_PARAMETERS: [&str; 9] = [
    "rd",
    "next",
    "continue",
    "redirect",
    "redirecturl",
    "redirecturi",
    "returnto",
    "returnurl",
    "callbackurl",
];

impl Reply {
    pub fn is_bot_challenge(&self) -> bool {
        let has_marker = |(name, values): &(&str, &[&str])| {
            self.header(name)
                .is_some_and(|value| values.iter().any(|it| value.eq_ignore_ascii_case(it)))
        };
        CHALLENGE_HEADERS.iter().any(has_marker) || self.shows_challenge_page()
    }

    /// Looks only for markers that challenge pages alone have, since an ordinary page may load a captcha for a form.
    fn shows_challenge_page(&self) -> bool {
        let body = self.body.text();
        if !body.trim_start().starts_with('<') {
            return pattern!(r#"^\s*\{\s*"message":\s*"Access denied by Imunify360"#)
                .is_match(&body);
        }
        let markers = pattern!(
            r"(?ix-u) _cf_chl_opt | cf-browser-verification | /\.well-known/sgcaptcha/ | /\.well-known/ddos-guard/
                | captcha-delivery\.com | px-captcha | Incapsula\x20incident\x20ID | sucuri_cloudproxy_js
                | anubis_challenge | slowAES\.decrypt | window\.gokuProps
                | <title(?u:[^>])*> \s* (?: just\x20a\x20moment | one\x20moment,\x20please | attention\x20required
                    | checking\x20your\x20browser | vercel\x20security\x20checkpoint | pardon\x20our\x20interruption
                    | (?:bot|human)\x20verification | are\x20you\x20a\x20(?:robot|human) | verify(?:ing)?\x20you\x20are\x20human
                    | robot\x20challenge | client\x20challenge | captcha\s*< )"
        );
        markers.is_match(&body)
    }

    /// A redirect that points to a sign-in page, or that was followed to one.
    pub fn leads_to_sign_in(&self) -> bool {
        if let (Some(300..400), Some(location)) = (self.status, self.header("location")) {
            let target = Url::parse(&self.url).and_then(|url| url.join(location));
            return target.is_ok_and(|target| is_sign_in_address(&target));
        }
        self.redirects > 0
            && Url::parse(&self.url)
                .is_ok_and(|url| is_sign_in_address(&url) || self.shows_sign_in_page())
    }

    fn shows_sign_in_page(&self) -> bool {
        let markers = pattern!(
            r#"(?ix-u) <input (?u:[^>])+ type=["']?password | <title(?u:[^>])*> (?u:[^<]){0,40} \b(?:sign|log)[\x20-]?in\b"#
        );
        let body = self.body.text();
        body.trim_start().starts_with('<') && markers.is_match(&body)
    }
}

fn is_sign_in_address(url: &Url) -> bool {
    let segments: Vec<_> = url
        .path()
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    let is_endpoint = segments
        .last()
        .is_some_and(|last| ["mcp", "sse", "messages"].contains(last));
    let is_article = segments
        .first()
        .is_some_and(|first| ["docs", "blog", "help", "guides"].contains(first));
    if is_endpoint || is_article {
        return false;
    }
    let subdomain = url
        .domain()
        .filter(|host| host.matches('.').count() >= 2)
        .and_then(|host| host.split('.').next());
    let names: Vec<_> = segments
        .into_iter()
        .chain(subdomain)
        .flat_map(names_in)
        .collect();
    let parameters: Vec<_> = url
        .query_pairs()
        .map(|(name, _)| words::of_name(&name).concat())
        .collect();
    let has_name = |wanted: &[&str]| names.iter().any(|name| wanted.contains(&name.as_str()));
    let has_parameter = |wanted: &[&str]| {
        parameters
            .iter()
            .any(|name| wanted.contains(&name.as_str()))
    };
    let starts_oauth =
        has_parameter(&["clientid"]) && has_parameter(&["redirecturi", "responsetype"]);
    has_name(&SIGN_IN_WORDS)
        || starts_oauth
        || has_parameter(&["samlrequest"])
        || (has_name(&ACCOUNT_WORDS) && has_parameter(&RETURN_PARAMETERS))
}

/// `wp-login.php` gives "wp", "login" and "wplogin". A segment of more than two words is a title, and gives nothing.
fn names_in(segment: &str) -> Vec<String> {
    let stem = segment
        .trim_start_matches('.')
        .split('.')
        .next()
        .unwrap_or_default();
    let mut names = words::of_name(stem);
    if names.len() > 2 {
        return Vec::new();
    }
    names.push(names.concat());
    names
}
