//! Follows redirects by hand, so that each hop keeps the request's body, passes the address guard and is paced.

use reqwest::Method;

use super::request::Request;
use crate::model::failure::{Cause, Failure};
use crate::model::limits;
use crate::model::reply::Reply;

/// Points `request` at where `reply` sends it. `Ok(false)` when the reply is no redirect.
pub fn follow(request: &mut Request, reply: &mut Reply) -> Result<bool, Failure> {
    let (Some(status @ (301..=303 | 307 | 308)), Some(location)) =
        (reply.status, reply.header("location"))
    else {
        return Ok(false);
    };
    if reply.redirects == limits::REDIRECTS {
        return Err(Cause::Redirects.because("too many redirects"));
    }
    let Ok(mut next) = request.url.join(location) else {
        return Ok(false);
    };
    if request.url.scheme() == "https" && next.scheme() == "http" {
        if next.host() != request.url.host() {
            return Err(Cause::Address.because("a redirect from https to http on another host"));
        }
        // A framework behind a TLS proxy often writes http here by mistake.
        let _ = next
            .set_scheme("https")
            .and_then(|()| next.set_port(request.url.port()));
        reply.downgraded = true;
    }
    if next.origin() != request.url.origin() {
        request
            .headers
            .retain(|(name, _)| !["authorization", "mcp-session-id"].contains(name));
        request.url_is_issued = false;
    }
    if status == 303 && request.method == Method::POST {
        request.method = Method::GET;
        request.body = None;
        request.rpc_method = None;
        request.headers.retain(|(name, _)| *name == "accept");
    }
    request.url = next;
    reply.redirects += 1;
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redirected(status: u16, location: &str) -> Result<Request, Cause> {
        let mut request =
            Request::get_json("https://a.test:8443/mcp".parse().unwrap(), 1).with_json(&1.into());
        request.headers.push(("authorization", "Bearer x".into()));
        let mut reply = Reply {
            status: Some(status),
            headers: vec![("location".into(), location.into())],
            ..Reply::default()
        };
        follow(&mut request, &mut reply)
            .map(|_| request)
            .map_err(|failure| failure.cause)
    }

    #[test]
    fn a_post_keeps_its_body_except_after_303() {
        for status in [301, 302, 307, 308] {
            assert!(redirected(status, "/mcp/").unwrap().body.is_some());
        }
        assert_eq!(redirected(303, "/login").unwrap().method, Method::GET);
    }

    #[test]
    fn nothing_goes_out_in_clear() {
        assert_eq!(
            redirected(307, "http://a.test/mcp/").unwrap().url.as_str(),
            "https://a.test:8443/mcp/"
        );
        assert_eq!(
            redirected(307, "http://b.test/").err(),
            Some(Cause::Address)
        );
    }

    #[test]
    fn a_token_stays_with_its_origin() {
        let has_token = |location| {
            redirected(307, location)
                .unwrap()
                .headers
                .iter()
                .any(|(name, _)| *name == "authorization")
        };
        assert!(
            has_token("/moved") && !has_token("https://b.test/") && !has_token("https://a.test/")
        );
    }
}
