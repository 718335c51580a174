//! All that one attempt shows of its endpoint.

use super::auth::{self, Auth, AuthDetail};
use super::lists::{Listed, trouble_of};
use super::oauth::Oauth;
use super::outcome::{self, Outcome, Transport};
use crate::model::attempt::{Attempt, Exchange, List};
use crate::model::revision::{Era, MODERN};
use crate::text::shorten;

pub struct Observation<'a> {
    pub deciding: &'a Exchange,
    pub outcome: Outcome,
    pub auth: Option<Auth>,
    pub auth_detail: Option<AuthDetail>,
    pub oauth: Option<Oauth>,
    /// Present when a handshake was accepted.
    pub session: Option<Session>,
}

pub struct Session {
    pub transport: Transport,
    pub era: Era,
    pub speaks_stateless: Option<bool>,
    pub protocol_version: Option<String>,
    pub server_name: Option<String>,
    pub server_version: Option<String>,
    pub instructions: Option<String>,
    pub tools: Listed,
    pub resources: Listed,
    pub prompts: Listed,
}

impl<'a> Observation<'a> {
    pub fn of(attempt: &'a Attempt) -> Option<Self> {
        let deciding = attempt.deciding()?;
        let outcome = Outcome::decided_by(deciding, attempt);
        let session = (outcome == Outcome::Ok)
            .then(|| Session::of(attempt, deciding))
            .flatten();
        let is_refused = matches!(deciding.reply.status, Some(401 | 403));
        let oauth = (outcome == Outcome::AuthRequired && is_refused)
            .then(|| Oauth::of(attempt, &deciding.reply))
            .flatten();
        let auth = match outcome {
            Outcome::Ok => Some(Auth::Open),
            Outcome::AuthRequired => Some(if oauth.is_some() {
                Auth::Oauth
            } else {
                Auth::Other
            }),
            _ => None,
        };
        let auth_detail = match &session {
            Some(session) => Some(auth::detail_of_open(&[
                session.tools.status,
                session.resources.status,
                session.prompts.status,
            ])),
            None => auth::detail_of_refusal(attempt, deciding, outcome, oauth.as_ref()),
        };
        Some(Self {
            deciding,
            outcome,
            auth,
            auth_detail,
            oauth,
            session,
        })
    }

    /// Why no handshake was accepted.
    pub fn trouble(&self) -> Option<String> {
        self.session.is_none().then(|| trouble_of(self.deciding))
    }
}

impl Session {
    fn of(attempt: &Attempt, accepted: &Exchange) -> Option<Self> {
        let greeting = accepted.greeting()?;
        let era = Era::of(accepted);
        let [tools, resources, prompts] =
            List::ALL.map(|list| Listed::of(attempt, list, greeting.advertised.contains(&list)));
        let brief = |text: Option<String>| text.map(|text| shorten(&text, 200));
        Some(Self {
            transport: Transport::of(accepted),
            era,
            speaks_stateless: if era == Era::Modern {
                Some(true)
            } else {
                outcome::speaks_stateless(attempt)
            },
            protocol_version: if era == Era::Modern {
                Some(MODERN.into())
            } else {
                brief(greeting.protocol_version)
            },
            server_name: brief(greeting.server_name),
            server_version: brief(greeting.server_version),
            instructions: greeting.instructions,
            tools,
            resources,
            prompts,
        })
    }
}
