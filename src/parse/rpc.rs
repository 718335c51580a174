//! Finding the JSON-RPC answer in a reply, whether it came as JSON, as a batch or as an event stream.

use crate::text::{json, sse};

pub const UNSUPPORTED_VERSION: i64 = -32022;
pub const HEADER_MISMATCH: i64 = -32020;
pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
const LONGEST_BATCH: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The unparsed `result`.
    Result(String),
    Error {
        code: Option<i64>,
        message: String,
        data: Option<String>,
    },
}

impl Answer {
    pub fn into_result(self) -> Option<String> {
        match self {
            Self::Result(result) => Some(result),
            Self::Error { .. } => None,
        }
    }
}

/// Whether a message is all that a reply holds, or one of a batch or a stream.
#[derive(Clone, Copy, PartialEq)]
enum Framing {
    Alone,
    AmongOthers,
}

pub fn answer(body: &str, id: u64) -> Option<Answer> {
    if body.trim_start().starts_with(['{', '[']) {
        // The sole message of a reply answers its request, whatever id it bears.
        return find_mended(body, id, Framing::Alone);
    }
    sse::events(body.as_bytes())
        .find_map(|event| find_mended(&event.data, id, Framing::AmongOthers))
}

pub fn is_answer(message: &str, id: u64) -> bool {
    find(message, id, Framing::AmongOthers).is_some()
        || find_mended(message, id, Framing::AmongOthers).is_some()
}

fn find_mended(text: &str, id: u64, company: Framing) -> Option<Answer> {
    match find(text, id, company) {
        Some(found) => Some(owned(found)),
        None if json::is_valid(text) => None,
        None => find(&json::mend_numbers(text)?, id, company).map(owned),
    }
}

/// The `result` as `Ok`, or the `error` as `Err`.
fn find(text: &str, id: u64, company: Framing) -> Option<Result<&str, &str>> {
    match json::items(text, LONGEST_BATCH) {
        Some(batch) => batch
            .into_iter()
            .find_map(|message| find_in_one(message, id, Framing::AmongOthers)),
        None => find_in_one(text, id, company),
    }
}

fn find_in_one(message: &str, id: u64, company: Framing) -> Option<Result<&str, &str>> {
    let [version, their_id, result, error] =
        json::pick(message, ["jsonrpc", "id", "result", "error"])?;
    let their_number = their_id.and_then(|id| id.trim_matches('"').parse::<f64>().ok());
    let is_alone = company == Framing::Alone;
    let is_ours = their_number == Some(id as f64);
    match (result, error) {
        (Some(result), _) if is_ours || (version.is_some() && is_alone) => Some(Ok(result)),
        // Transport errors carry no id, or "server-error".
        (_, Some(error))
            if is_ours || (version.is_some() && (is_alone || their_number.is_none())) =>
        {
            Some(Err(error))
        }
        _ => None,
    }
}

fn owned(found: Result<&str, &str>) -> Answer {
    let error = match found {
        Ok(result) => return Answer::Result(json::mend(result).into_owned()),
        Err(error) => json::mend(error),
    };
    let [code, message, data] =
        json::pick(&error, ["code", "message", "data"]).unwrap_or([None, Some(&*error), None]);
    Answer::Error {
        code: code.and_then(|code| code.parse().ok()),
        message: json::string(message).unwrap_or_default(),
        data: data.map(str::to_owned),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_is_found_among_other_messages() {
        let stream = "data: {\"jsonrpc\":\"2.0\",\"id\":2,\"method\":\"ping\"}\n\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":1}\n\n\
                      data: [{\"jsonrpc\":\"2.0\",\"id\":\"2\",\"result\":{}}]\n\n";
        assert_eq!(answer(stream, 2), Some(Answer::Result("{}".into())));
    }

    #[test]
    fn an_error_without_our_id_answers_but_a_rest_error_does_not() {
        let refusal =
            r#"{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"No"}}"#;
        assert_eq!(
            answer(refusal, 1),
            Some(Answer::Error {
                code: Some(-32600),
                message: "No".into(),
                data: None
            })
        );
        assert_eq!(
            answer(r#"{"error":{"code":404,"message":"Not found"}}"#, 1),
            None
        );
        assert_eq!(answer(r#"{"result":"ok"}"#, 1), None);
    }
}
