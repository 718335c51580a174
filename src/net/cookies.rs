//! The cookies of one visit. A load balancer finds a session only when its affinity cookie comes back.

use cookie::Cookie;
use cookie::time::OffsetDateTime;
use url::{Origin, Url};

const MOST_COOKIES: usize = 20;
/// The size that browsers allow for one cookie.
const COOKIE_BYTES: usize = 4096;

/// A cookie goes back to the very origin that set it, whatever its `Domain` says.
#[derive(Default)]
pub struct CookieJar {
    cookies: Vec<(Origin, Cookie<'static>)>,
}

impl CookieJar {
    pub fn store(&mut self, url: &Url, set_cookie: &str) {
        let Ok(cookie) = Cookie::parse(set_cookie.to_owned()) else {
            return;
        };
        let origin = url.origin();
        self.cookies.retain(|(known_origin, known)| {
            *known_origin != origin || known.name() != cookie.name()
        });
        let fits = set_cookie.len() <= COOKIE_BYTES && self.cookies.len() < MOST_COOKIES;
        if fits && !is_expired(&cookie) {
            self.cookies.push((origin, cookie));
        }
    }

    pub fn header_for(&self, url: &Url) -> Option<String> {
        let applies = |(origin, cookie): &&(Origin, Cookie)| {
            *origin == url.origin()
                && url
                    .path()
                    .starts_with(cookie.path().unwrap_or("/").trim_end_matches('/'))
        };
        let pairs: Vec<_> = self
            .cookies
            .iter()
            .filter(applies)
            .map(|(_, it)| it.stripped().to_string())
            .collect();
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }
}

fn is_expired(cookie: &Cookie) -> bool {
    match cookie.max_age() {
        Some(age) => !age.is_positive(),
        None => cookie
            .expires_datetime()
            .is_some_and(|time| time < OffsetDateTime::now_utc()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_is_replaced_deleted_and_kept_to_its_origin_and_path() {
        let url = |text: &str| Url::parse(text).unwrap();
        let mut jar = CookieJar::default();
        for line in [
            "a=1",
            "a=2; Domain=.test",
            "b=1",
            "b=; Max-Age=0",
            "c=1; Path=/admin",
            "d=1; Path=/mcp",
        ] {
            jar.store(&url("https://a.test/mcp"), line);
        }
        assert_eq!(
            jar.header_for(&url("https://a.test/mcp")).unwrap(),
            "a=2; d=1"
        );
        for other in [
            "https://b.a.test/mcp",
            "http://a.test/mcp",
            "https://a.test:8443/mcp",
        ] {
            assert_eq!(jar.header_for(&url(other)), None);
        }
    }
}
