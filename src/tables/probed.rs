//! What the endpoints answered, and what we sent.

use chrono::{DateTime, Utc};

use super::{ServerText, Words, table};
use crate::judge::auth::{Auth, AuthDetail};
use crate::judge::lists::ListStatus;
use crate::judge::oauth::IssuerMatch;
use crate::judge::outcome::{Outcome, Transport};
use crate::judge::tool::SchemaStatus;
use crate::model::attempt::FoundBy;
use crate::model::failure::Cause;
use crate::model::revision::Era;
use crate::model::sent::Stage;

table! {
    /// One row for each distinct URL, spelled as listed.
    #[derive(Default)]
    pub struct Endpoint in "endpoints" {
        /// As listed.
        public url: String,
        /// Null when the URL has none, or a placeholder in it.
        public host: Option<String>,
        /// The registrable domain by the whole Public Suffix List, so each tenant of a platform is its own site.
        public site: Option<String>,
        /// The registrable domain by the list's ICANN section alone, which all tenants of a platform share.
        public platform: Option<String>,
        /// The listings that name it.
        public listings: usize,
        /// Whether a listing declares a secret header for it.
        public declares_secret_header: bool,
        /// When its latest attempt began.
        public probed_at: Option<DateTime<Utc>>,
        /// How the handshake ended. Null only in an incomplete census, for an endpoint not yet probed.
        public outcome: Option<Outcome>,
        /// Why there was no usable answer, in more detail than `outcome`.
        public failure: Option<Cause>,
        /// The failure in words, or the server's error.
        public trouble: Option<String>,
        /// How it authenticates. Null unless it answered (`ok` or `auth_required`).
        public auth: Option<Auth>,
        /// How it authenticates, in more detail than `auth`.
        public auth_detail: Option<AuthDetail>,
        /// What `auth` would be by the first `initialize` reply alone, without OAuth metadata or another transport.
        public first_reply_auth: Option<Auth>,
        /// The status of the reply that decided `outcome`.
        public http_status: Option<u16>,
        /// That reply's challenges, as received.
        public www_authenticate: Option<String>,
        /// That reply's `Server` header, as sent, up to 200 characters. It may be a proxy's.
        public server_header: Option<String> = None,
        /// The same for `X-Powered-By`.
        public powered_by: Option<String> = None,
        /// Where redirects led. Null when there were none.
        public redirected_to: Option<String>,
        /// The transport that worked. Null unless `ok`.
        public transport: Option<Transport>,
        /// The handshake that worked. Null unless `ok`.
        public era: Option<Era>,
        /// Whether it speaks the stateless 2026 revision. True for `modern`. For `legacy` it is null unless
        /// `--detect-dual` asked.
        public speaks_stateless: Option<bool>,
        /// The version that the server agreed to.
        public protocol_version: Option<String>,
        /// What the server calls itself.
        public server_name: Option<String>,
        /// The version that it gives.
        public server_version: Option<String>,
        /// Its instructions to the model.
        private instructions: Option<ServerText>,
        /// A hash of its instructions and of its tools as they were sent, in any order. Null without a session.
        private text_hash: Option<String> = None,
        /// Null when no list was given.
        public tool_count: Option<usize>,
        /// What became of `tools/list`. Null unless `ok`.
        public tools_status: Option<ListStatus>,
        /// Null when the list was not advertised or failed.
        public resource_count: Option<usize>,
        /// What became of `resources/list`.
        public resources_status: Option<ListStatus>,
        /// Null when the list was not advertised or failed.
        public prompt_count: Option<usize>,
        /// What became of `prompts/list`.
        public prompts_status: Option<ListStatus>,
        /// Why a list was cut or failed.
        public list_trouble: Option<String>,
        /// A hash of the tools' names, descriptions and schemas, in any order. Null with no tools.
        private toolset_hash: Option<String>,
        /// The size of the list that a client puts before the model: each tool's name, description and input schema, as
        /// compact JSON. Null unless the whole list was read.
        private tools_bytes: Option<usize> = None,
        /// `tools_bytes` rounded down to 0, 2, 10, 50 or 200 kB, since the exact size could reveal which field a tool
        /// has.
        public tools_kb_band: Option<usize> = None,
    }
}

table! {
    /// One row for each endpoint with OAuth. What the authorization server offers is null where its metadata could not
    /// be read.
    pub struct Oauth in "oauth" {
        /// Joins `endpoints.url`.
        public url: String,
        /// The first authorization server that the metadata names.
        public issuer: Option<String>,
        /// How OAuth was recognised.
        public found_by: FoundBy,
        /// Where the metadata is, or is said to be.
        public metadata_url: Option<String>,
        /// Whether the authorization server's metadata names the issuer that was asked for.
        public issuer_match: Option<IssuerMatch>,
        /// Whether it advertises PKCE with S256.
        public pkce_s256: Option<bool>,
        /// Whether it has a registration endpoint.
        public dynamic_registration: Option<bool>,
        /// Whether it takes client ID metadata documents.
        public client_id_metadata: Option<bool>,
        /// The scopes that the resource advertises, or else its authorization server. Null when neither does.
        public scopes: Option<Words> = None,
        /// Whether it says that its responses carry `iss` (RFC 9207).
        public iss_parameter: Option<bool> = None,
        /// Whether its metadata meets the requirements of MCP 2026-07-28: resource metadata, exactly the issuer that
        /// was asked for, HTTPS and PKCE with S256. Null when the metadata could not be read.
        public meets_spec: Option<bool> = None,
    }
}

table! {
    /// One row for each endpoint and tool.
    pub struct Tool in "tools" {
        /// Joins `endpoints.url`.
        public url: String,
        /// As received.
        public name: String,
        /// As received.
        private title: Option<ServerText>,
        /// `annotations.title`, when the tool has a `title` too.
        private second_title: Option<ServerText> = None,
        /// As received.
        private description: Option<ServerText>,
        /// JSON, as received.
        private input_schema: Option<ServerText>,
        /// JSON, as received.
        private output_schema: Option<ServerText> = None,
        /// Whether the schema could be read whole.
        public schema_status: SchemaStatus,
        /// Null when absent.
        public read_only_hint: Option<bool>,
        /// Null when absent.
        public destructive_hint: Option<bool>,
        /// Null when absent.
        public idempotent_hint: Option<bool>,
        /// Null when absent.
        public open_world_hint: Option<bool>,
        /// Its fields, at any depth.
        public field_count: usize,
        /// Its top-level fields whose name alone looks like a credential, which is how Cremit's census of October 2026
        /// counted.
        public names_alone_count: usize,
    }
}

table! {
    /// One row for each endpoint and resource. No resource is ever read.
    pub struct Resource in "resources" {
        /// Joins `endpoints.url`.
        public url: String,
        /// As received.
        public name: Option<String>,
        /// As received.
        public uri: Option<String>,
        /// As received.
        public mime_type: Option<String>,
    }
}

table! {
    /// One row for each endpoint and prompt. No prompt is ever fetched.
    pub struct Prompt in "prompts" {
        /// Joins `endpoints.url`.
        public url: String,
        /// As received.
        public name: Option<String>,
        /// As received.
        private description: Option<ServerText>,
    }
}

table! {
    /// One row for each request sent. Each redirect and each repeat is one.
    pub struct Request in "requests" {
        /// When it was sent.
        public time: DateTime<Utc>,
        /// The same in whole seconds since 1970, to count rates by.
        public epoch_second: i64,
        /// What it was for.
        public stage: Stage,
        /// The site that it went to.
        public site: Option<String>,
        /// Where it went.
        public url: String,
        /// `GET`, `POST` or `DELETE`.
        public http_method: String,
        /// The JSON-RPC method, if it carried one.
        public rpc_method: Option<String>,
        /// Null when no answer came.
        public status: Option<u16>,
        /// From sending to the end of the answer.
        public duration_ms: i64,
        /// What went wrong.
        public failure: Option<Cause>,
    }
}
