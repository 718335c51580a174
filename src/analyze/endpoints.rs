//! The rows that one endpoint's attempt gives.

use super::Analysis;
use super::budget::Budget;
use super::estimates::Question;
use super::fields::{FieldRows, Fields};
use super::text_findings::occurrence_of;
use crate::disclosure::former_verdicts::FormerVerdicts;
use crate::judge::auth::{Auth, Oauth};
use crate::judge::checks::Seen;
use crate::judge::credential::matches_by_name_alone;
use crate::judge::credential::owner::Operator;
use crate::judge::lists::ListStatus;
use crate::judge::located::Located;
use crate::judge::observation::{Observation, Session};
use crate::judge::outcome::{OurLimit, auth_by_first_reply};
use crate::judge::server::{Opened, Server, TextFinding};
use crate::judge::tool::{self, SchemaStatus};
use crate::model::accusation::Charge;
use crate::model::attempt::Attempt;
use crate::model::estimate::{Estimated, Stratum};
use crate::model::finding::Finding;
use crate::model::listing::Listing;
use crate::model::review::Review;
use crate::model::site::Hosting;
use crate::parse::challenge;
use crate::tables::Words;
use crate::tables::probed::{self, Endpoint, Prompt, Resource, Tool};
use crate::text::{fingerprint, json, shorten};

const KB_BANDS: [usize; 5] = [0, 2, 10, 50, 200];

#[derive(Default)]
pub struct Rows {
    pub endpoint: Endpoint,
    pub oauth: Option<probed::Oauth>,
    pub tools: Vec<Tool>,
    pub resources: Vec<Resource>,
    pub prompts: Vec<Prompt>,
    pub fields: FieldRows,
    pub probed: Probed,
}

/// What the rows of a listing need to know of an endpoint.
#[derive(Default)]
pub struct Probed {
    pub seen: Seen,
    pub auth: Option<Auth>,
    /// The text findings, each with its tool's name. One in the server's instructions has no tool.
    pub findings: Vec<(Option<String>, TextFinding)>,
}

/// What a tool's row holds beyond its own text.
struct Measures {
    schema_status: SchemaStatus,
    field_count: usize,
    names_alone_count: usize,
    hash: String,
}

impl Measures {
    fn of_unjudged(tool: &tool::Tool) -> Self {
        Self {
            schema_status: SchemaStatus::Cut,
            field_count: 0,
            names_alone_count: 0,
            hash: tool.hash(&serde_json::Value::Null, SchemaStatus::Cut),
        }
    }
}

pub fn judge(
    analysis: &Analysis,
    former: &FormerVerdicts,
    url: &str,
    listings: &[&Listing],
    attempt: Option<Attempt>,
) -> Rows {
    let hosting = Hosting::of_listed(url);
    let remotes = listings.iter().flat_map(|listing| &listing.remotes);
    let endpoint = Endpoint {
        url: url.to_owned(),
        host: hosting.as_ref().map(|hosting| hosting.host.clone()),
        site: hosting.as_ref().map(|hosting| hosting.site.clone()),
        platform: hosting.as_ref().map(|hosting| hosting.platform.clone()),
        listings: listings.len(),
        declares_secret_header: remotes
            .into_iter()
            .any(|remote| remote.url == url && remote.declares_secret_header()),
        ..Endpoint::default()
    };
    let mut rows = Rows {
        endpoint,
        ..Rows::default()
    };
    let session = attempt.as_ref().and_then(|attempt| {
        let observation = Observation::of(attempt)?;
        rows.add_handshake(attempt, &observation);
        observation.session
    });
    drop(attempt);
    if let Some(mut session) = session {
        let operator = Operator {
            hosting,
            namespaces: listings
                .iter()
                .map(|listing| listing.namespace().to_owned())
                .collect(),
        };
        let server = Server::new(
            &analysis.criteria.rules,
            operator,
            session.instructions.as_deref(),
            &session.tools.items,
        );
        let mut budget = Budget::new(session.tools.items.iter().map(String::len).sum());
        rows.add_tools(
            &mut budget,
            &Fields {
                analysis,
                server: &server,
                url,
                former,
                listings,
            },
        );
        if budget.is_used_up {
            session.tools.status = ListStatus::Cut;
            session.tools.note =
                Some("it has too many fields or findings to judge them all".into());
        }
        let tools_bytes = tool::list_bytes(&server.tools);
        rows.endpoint.tools_bytes =
            (session.tools.status == ListStatus::Listed).then_some(tools_bytes);
        rows.endpoint.tools_kb_band = rows
            .endpoint
            .tools_bytes
            .and_then(|bytes| KB_BANDS.into_iter().rfind(|band| bytes >= band * 1000));
        rows.add_session(session);
    }
    rows
}

impl Rows {
    fn add_handshake(&mut self, attempt: &Attempt, observation: &Observation) {
        let endpoint = &mut self.endpoint;
        let reply = &observation.deciding.reply;
        endpoint.probed_at = Some(attempt.started);
        endpoint.outcome = Some(observation.outcome);
        endpoint.trouble = observation.trouble();
        endpoint.failure = observation
            .deciding
            .carrier()
            .cause()
            .filter(|_| observation.session.is_none());
        endpoint.auth = observation.auth;
        endpoint.auth_detail = observation.auth_detail;
        endpoint.first_reply_auth = auth_by_first_reply(attempt);
        endpoint.http_status = reply.status;
        endpoint.www_authenticate =
            Some(challenge::header_lines(reply).join(", ")).filter(|lines| !lines.is_empty());
        endpoint.redirected_to = (reply.redirects > 0).then(|| reply.url.clone());
        self.oauth = observation
            .oauth
            .as_ref()
            .map(|oauth| oauth_row(&endpoint.url, oauth));
        self.probed.seen.outcome = Some(observation.outcome);
        self.probed.seen.our_limit = OurLimit::of(observation.deciding, observation.outcome);
        self.probed.auth = observation.auth;
    }

    fn add_tools(&mut self, budget: &mut Budget, judge: &Fields) {
        let server = judge.server;
        let found = self.add_to_sample(
            judge,
            None,
            server.findings_in_instructions(),
            server.near_misses_in_instructions(),
        );
        self.probed
            .findings
            .extend(found.into_iter().map(|finding| (None, finding)));
        let mut hashes = Vec::new();
        for tool in &server.tools {
            let mut measures = if budget.is_used_up {
                Measures::of_unjudged(tool)
            } else {
                self.add_findings(budget, judge, tool)
            };
            if !budget.take_fields(measures.field_count) {
                measures.schema_status = SchemaStatus::Cut;
            }
            hashes.push(measures.hash);
            self.tools.push(Tool {
                url: judge.url.to_owned(),
                name: tool.name.clone(),
                title: tool.title.clone(),
                description: tool.description.clone(),
                input_schema: tool.input_schema.map(str::to_owned),
                schema_status: measures.schema_status,
                read_only_hint: tool.read_only_hint,
                destructive_hint: tool.destructive_hint,
                idempotent_hint: tool.idempotent_hint,
                open_world_hint: tool.open_world_hint,
                field_count: measures.field_count,
                names_alone_count: measures.names_alone_count,
            });
        }
        hashes.sort();
        self.endpoint.toolset_hash = (!hashes.is_empty()).then(|| fingerprint(&hashes));
        self.probed.seen.tools = hashes.len();
        // These are held for every endpoint until the listings are judged.
        self.probed.findings.shrink_to_fit();
        self.probed.seen.unmarked.shrink_to_fit();
    }

    fn add_findings(
        &mut self,
        budget: &mut Budget,
        judge: &Fields,
        tool: &crate::judge::tool::Tool,
    ) -> Measures {
        let opened = Opened::new(tool);
        let ((fields, schema_status), findings) =
            (opened.fields(), judge.server.findings_in(&opened));
        for field in &fields {
            judge.add(
                &mut self.fields,
                budget,
                &Located::new(tool, field, &fields),
            );
        }
        let near_misses = judge.server.near_misses_in(tool, &fields);
        for finding in self.add_to_sample(
            judge,
            Some(&shorten(&tool.name, 1000)),
            findings,
            near_misses,
        ) {
            if !budget.take_row(
                judge.url.len()
                    + finding.location.len()
                    + finding.hit.excerpt.len()
                    + finding.context.as_ref().map_or(0, String::len),
            ) {
                break;
            }
            let is_destructive = finding.finding == Finding::DestructiveTool;
            self.probed
                .seen
                .unmarked
                .extend(is_destructive.then(|| finding.hit.excerpt.clone()));
            self.probed
                .findings
                .push((Some(shorten(&tool.name, 1000)), finding));
        }
        let names_alone_count = fields
            .iter()
            .filter(|field| matches_by_name_alone(field))
            .count();
        Measures {
            schema_status,
            field_count: fields.len(),
            names_alone_count,
            hash: opened.hash(),
        }
    }

    /// Offers the texts to the sample. Returns the findings, with the near misses that a reviewer has confirmed.
    fn add_to_sample(
        &mut self,
        judge: &Fields,
        tool: Option<&str>,
        mut findings: Vec<TextFinding>,
        near_misses: Vec<TextFinding>,
    ) -> Vec<TextFinding> {
        let mut offer = |found: &TextFinding, stratum| {
            let charge = found.finding.charge()?;
            let occurrence = occurrence_of(
                judge.analysis,
                judge.listings,
                [judge.site(), judge.url],
                tool,
                found,
                charge,
            );
            let answer = occurrence.item.review;
            let estimated = if charge == Charge::Steering {
                Estimated::Steering
            } else {
                Estimated::HiddenInstruction
            };
            let question = Question {
                stratum,
                is_unlikely: false,
                subject: occurrence.keys.concat(),
                answer,
            };
            self.fields.candidates.add(estimated, question, occurrence);
            Some(answer)
        };
        for found in &findings {
            offer(found, Stratum::Flagged);
        }
        for near_miss in near_misses {
            let is_found = findings
                .iter()
                .any(|it| it.hit.content == near_miss.hit.content);
            if !is_found && offer(&near_miss, Stratum::NearMiss) == Some(Review::Confirmed) {
                findings.push(near_miss);
            }
        }
        findings
    }

    fn add_session(&mut self, session: Session) {
        let endpoint = &mut self.endpoint;
        endpoint.transport = Some(session.transport);
        endpoint.era = Some(session.era);
        endpoint.speaks_stateless = session.speaks_stateless;
        endpoint.protocol_version = session.protocol_version;
        endpoint.server_name = session.server_name;
        endpoint.server_version = session.server_version;
        endpoint.instructions = session.instructions;
        endpoint.tool_count = session.tools.count();
        endpoint.tools_status = Some(session.tools.status);
        endpoint.resource_count = session.resources.count();
        endpoint.resources_status = Some(session.resources.status);
        endpoint.prompt_count = session.prompts.count();
        endpoint.prompts_status = Some(session.prompts.status);
        endpoint.list_trouble = session
            .tools
            .note
            .or(session.resources.note)
            .or(session.prompts.note);
        for resource in &session.resources.items {
            let [name, uri, mime_type] = json::pick(resource, ["name", "uri", "mimeType"])
                .unwrap_or_default()
                .map(json::string);
            self.resources.push(Resource {
                url: endpoint.url.clone(),
                name,
                uri,
                mime_type,
            });
        }
        for prompt in &session.prompts.items {
            let [name, description] = json::pick(prompt, ["name", "description"])
                .unwrap_or_default()
                .map(json::string);
            self.prompts.push(Prompt {
                url: endpoint.url.clone(),
                name,
                description,
            });
        }
    }
}

fn oauth_row(url: &str, oauth: &Oauth) -> probed::Oauth {
    let document = oauth.document.as_ref();
    probed::Oauth {
        url: url.to_owned(),
        issuer: oauth.issuer.clone(),
        found_by: oauth.found_by,
        metadata_url: oauth.metadata_url.clone(),
        issuer_match: oauth.issuer_match(),
        pkce_s256: oauth.has_pkce_s256(),
        scopes: oauth.scopes().map(Words::from_iter),
        iss_parameter: document
            .map(|it| it["authorization_response_iss_parameter_supported"] == true),
        meets_spec: oauth.meets_spec(),
        dynamic_registration: document.map(|it| json::text(&it["registration_endpoint"]).is_some()),
        client_id_metadata: document.map(|it| it["client_id_metadata_document_supported"] == true),
    }
}
