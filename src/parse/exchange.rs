//! Interprets the exchanges of an attempt as MCP. The probe acts on the result, and the analysis derives it again.

use super::rpc::{self, Answer};
use crate::model::attempt::{Attempt, Exchange, List, Step};
use crate::model::failure::Cause;
use crate::text::{json, sse};

impl Exchange {
    pub fn answer(&self) -> Option<Answer> {
        rpc::answer(&self.carrier().body.text(), self.id.unwrap_or_default())
    }

    pub fn result(&self) -> Option<String> {
        self.answer()
            .filter(|_| self.reply.is_success())?
            .into_result()
    }

    /// What the server said of itself, if this exchange is an accepted handshake.
    pub fn greeting(&self) -> Option<InitializeResult> {
        let result = self.result()?;
        let keys = [
            "protocolVersion",
            "supportedVersions",
            "capabilities",
            "serverInfo",
            "instructions",
            "_meta",
        ];
        let [version, supported, capabilities, info, instructions, meta] =
            json::pick(&result, keys)?;
        version.or(supported).or(capabilities).or(info)?;
        let info = info.or_else(|| json::member(meta?, "io.modelcontextprotocol/serverInfo"));
        let [name, server_version] = info
            .and_then(|info| json::pick(info, ["name", "version"]))
            .unwrap_or_default();
        let is_advertised = |list: &List| {
            capabilities
                .and_then(|all| json::member(all, list.key()))
                .is_some_and(|it| it != "false")
        };
        Some(InitializeResult {
            protocol_version: json::string(version),
            supported_versions: supported
                .and_then(|versions| serde_json::from_str(versions).ok())
                .unwrap_or_default(),
            advertised: List::ALL.into_iter().filter(is_advertised).collect(),
            server_name: json::string(name),
            server_version: json::string(server_version),
            instructions: json::string(instructions),
        })
    }

    /// Where an HTTP+SSE stream wants its messages posted.
    pub fn stream_endpoint(&self) -> Option<String> {
        let event = sse::events(self.reply.body.text().as_bytes())
            .find(|event| event.name == "endpoint")?;
        self.reply
            .is_success()
            .then(|| event.data.trim().to_owned())
    }

    /// Whether it is how an HTTP+SSE server answers a POST.
    pub fn suggests_stream(&self) -> bool {
        let is_refused = matches!(self.reply.status, Some(400 | 404 | 405));
        (is_refused || self.stream_endpoint().is_some())
            && self.answer().is_none()
            && !self.is_bot_challenge()
    }

    /// Whether the other transport would get the same result, so that it need not be tried.
    pub fn is_conclusive(&self) -> bool {
        let reply = &self.reply;
        let was_not_reached =
            reply.status.is_none() && !matches!(reply.cause(), Some(Cause::Timeout | Cause::Lost));
        was_not_reached
            || matches!(reply.status, Some(402 | 429))
            || self.demands_credentials()
            || self.is_bot_challenge()
            || self.meets_sign_in()
    }

    /// Whether, as the answer to `server/discover`, it says more than the refusal of `initialize` did.
    pub fn settles_discovery(&self) -> bool {
        matches!(self.reply.status, Some(401..=403 | 429)) || self.greeting().is_some()
    }

    pub fn is_bot_challenge(&self) -> bool {
        self.reply.is_bot_challenge()
    }

    /// Whether the request was sent on to a sign-in page, and got no answer in the protocol.
    pub fn meets_sign_in(&self) -> bool {
        self.reply.leads_to_sign_in() && self.answer().is_none() && self.stream_endpoint().is_none()
    }

    /// A 403 without a challenge, which may come from the server's own authentication or from a firewall.
    pub fn is_bare_403(&self) -> bool {
        self.reply.status == Some(403) && !self.is_bot_challenge() && !self.demands_credentials()
    }

    /// 401, or 403 with a challenge.
    pub fn demands_credentials(&self) -> bool {
        let has_challenge = || !super::challenge::header_lines(&self.reply).is_empty();
        !self.is_bot_challenge()
            && (self.reply.status == Some(401)
                || (self.reply.status == Some(403) && has_challenge()))
    }
}

pub struct InitializeResult {
    pub protocol_version: Option<String>,
    pub supported_versions: Vec<String>,
    pub advertised: Vec<List>,
    pub server_name: Option<String>,
    pub server_version: Option<String>,
    pub instructions: Option<String>,
}

impl Attempt {
    /// The exchange that decides the outcome.
    pub fn deciding(&self) -> Option<&Exchange> {
        if let Some(on_stream) = self.handshake(Step::InitializeOnStream) {
            return Some(on_stream);
        }
        if let Some(discovered) = self
            .first(Step::Discover)
            .filter(|it| it.settles_discovery())
        {
            return Some(discovered);
        }
        match (
            self.handshake(Step::Initialize),
            self.first(Step::OpenStream),
        ) {
            (Some(post), Some(get)) => {
                let get_came_first = self
                    .exchanges
                    .first()
                    .is_some_and(|first| first.step == Step::OpenStream);
                // A 400 shows that the endpoint understood the POST, which tells more than its refusal of a GET does.
                let post_found_nothing = post.suggests_stream() && post.reply.status != Some(400);
                let get_met_a_gate = get.is_conclusive() && get.reply.status.is_some();
                let get_says_more = (get_came_first && post_found_nothing) || get_met_a_gate;
                Some(if get_says_more { get } else { post })
            }
            (post, get) => post.or(get),
        }
    }

    /// The first `initialize`, unless a second with an older version got further.
    fn handshake(&self, step: Step) -> Option<&Exchange> {
        let mut sent = self
            .exchanges
            .iter()
            .filter(|exchange| exchange.step == step);
        let first = sent.next()?;
        let got_further =
            |second: &&Exchange| second.greeting().is_some() || second.is_conclusive();
        Some(sent.next().filter(got_further).unwrap_or(first))
    }
}
