//! The rows that one endpoint's attempt gives.

use super::budget::Budget;
use super::findings::{Gatherer, Origin};
use super::plain_fields::PlainFields;
use super::{Analysis, capabilities};
use crate::judge::auth::{Auth, auth_by_first_reply};
use crate::judge::checks::Seen;
use crate::judge::credential::matches_by_name_alone;
use crate::judge::credential::owner::Operator;
use crate::judge::lists::ListStatus;
use crate::judge::oauth::Oauth;
use crate::judge::observation::{Observation, Session};
use crate::judge::outcome::OurLimit;
use crate::judge::server::{ParsedTool, Server};
use crate::judge::tool::{self, SchemaStatus};
use crate::model::attempt::Attempt;
use crate::model::finding::Source;
use crate::model::listing::Listing;
use crate::model::reply::Reply;
use crate::model::site::Hosting;
use crate::parse::challenge;
use crate::tables::Words;
use crate::tables::analyzed::Finding;
use crate::tables::capabilities::{CapabilityRow, FieldRow};
use crate::tables::probed::{self, Endpoint, Prompt, Resource, Tool};
use crate::text::{fingerprint, json, shorten};

const KB_BANDS: [usize; 5] = [0, 2, 10, 50, 200];
const LONGEST_HEADER: usize = 200;

#[derive(Default)]
pub struct Rows {
    pub endpoint: Endpoint,
    pub oauth: Option<probed::Oauth>,
    pub tools: Vec<Tool>,
    pub capabilities: Vec<CapabilityRow>,
    pub fields: Vec<FieldRow>,
    pub resources: Vec<Resource>,
    pub prompts: Vec<Prompt>,
    pub findings: Vec<Finding>,
    pub probed: Probed,
}

/// What the rows of a listing need to know of an endpoint.
#[derive(Default)]
pub struct Probed {
    pub seen: Seen,
    pub auth: Option<Auth>,
}

/// The columns of a tool's row that are computed, and not copied from the tool.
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
    plain_fields: &PlainFields,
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
            analysis.rules,
            operator,
            session.instructions.as_deref(),
            &session.tools.items,
        );
        let site = rows.endpoint.site.as_deref().unwrap_or(url);
        let origin = Origin::new(Source::Endpoint, url, site.to_owned());
        let size = session.tools.items.iter().map(String::len).sum();
        let mut gatherer = Gatherer::new(&server, origin, size, Some(plain_fields));
        rows.add_tools(&server, &mut gatherer, size);
        rows.findings = gatherer.rows;
        if gatherer.budget.is_used_up {
            session.tools.status = ListStatus::Cut;
            session.tools.note =
                Some("it has too many fields or findings to judge them all".into());
        }
        rows.probed.seen.is_cut = session.tools.status == ListStatus::Cut;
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
        endpoint.server_header = header_as_sent(reply, "server");
        endpoint.powered_by = header_as_sent(reply, "x-powered-by");
        endpoint.redirected_to = (reply.redirects > 0).then(|| reply.url.clone());
        self.oauth = observation
            .oauth
            .as_ref()
            .map(|oauth| oauth_row(&endpoint.url, oauth));
        self.probed.seen.outcome = Some(observation.outcome);
        self.probed.seen.our_limit = OurLimit::of(observation.deciding, observation.outcome);
        self.probed.auth = observation.auth;
    }

    fn add_tools(&mut self, server: &Server, gatherer: &mut Gatherer, size: usize) {
        // The rows of `fields` have their own budget, so that using it up does not mark the tool list as cut.
        let mut budget_of_fields = Budget::new(size);
        gatherer.add_texts(
            None,
            server.findings_in_instructions(),
            server.near_misses_in_instructions(),
        );
        let mut hashes = Vec::new();
        for tool in &server.tools {
            let mut measures = if gatherer.budget.is_used_up {
                Measures::of_unjudged(tool)
            } else {
                self.add_judged(server, gatherer, &mut budget_of_fields, tool)
            };
            if !gatherer.budget.take_fields(measures.field_count) {
                measures.schema_status = SchemaStatus::Cut;
            }
            hashes.push(measures.hash);
            self.tools.push(Tool {
                url: self.endpoint.url.clone(),
                name: tool.name.clone(),
                title: tool.title.clone().map(Into::into),
                second_title: tool.second_title.clone().map(Into::into),
                description: tool.description.clone().map(Into::into),
                input_schema: tool.input_schema.map(Into::into),
                output_schema: tool.output_schema.map(Into::into),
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
        // These names stay in memory for every endpoint until the listings are judged.
        self.probed.seen.unmarked.shrink_to_fit();
    }

    fn add_judged(
        &mut self,
        server: &Server,
        gatherer: &mut Gatherer,
        budget_of_fields: &mut Budget,
        tool: &tool::Tool,
    ) -> Measures {
        let parsed = ParsedTool::new(tool);
        let (fields, schema_status) = parsed.fields();
        gatherer.add_fields(tool, &fields);
        let url = &self.endpoint.url;
        self.fields.extend(capabilities::fields_of(
            url,
            tool,
            &fields,
            budget_of_fields,
        ));
        let rows = capabilities::of_tool(server.rules, tool, &fields);
        self.capabilities.extend(rows.map(|row| CapabilityRow {
            url: Some(url.clone()),
            ..row
        }));
        let near_misses = server.near_misses_in(tool, &fields);
        let unmarked =
            gatherer.add_texts(Some(&tool.name), server.findings_in(&parsed), near_misses);
        self.probed.seen.unmarked.extend(unmarked);
        let names_alone_count = fields
            .iter()
            .filter(|field| matches_by_name_alone(field))
            .count();
        Measures {
            schema_status,
            field_count: fields.len(),
            names_alone_count,
            hash: parsed.hash(),
        }
    }

    fn add_session(&mut self, session: Session) {
        let endpoint = &mut self.endpoint;
        endpoint.transport = Some(session.transport);
        endpoint.era = Some(session.era);
        endpoint.speaks_stateless = session.speaks_stateless;
        endpoint.protocol_version = session.protocol_version;
        endpoint.server_name = session.server_name;
        endpoint.server_version = session.server_version;
        let mut texts = Vec::from_iter(session.tools.items.iter().map(String::as_str));
        texts.sort_unstable();
        texts.push(session.instructions.as_deref().unwrap_or_default());
        endpoint.text_hash = Some(fingerprint(texts));
        endpoint.instructions = session.instructions.map(Into::into);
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
                description: description.map(Into::into),
            });
        }
    }
}

fn header_as_sent(reply: &Reply, name: &str) -> Option<String> {
    let lines = Vec::from_iter(reply.headers_named(name));
    (!lines.is_empty()).then(|| shorten(&lines.join(", "), LONGEST_HEADER))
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
