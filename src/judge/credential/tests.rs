//! Tests of which fields are credentials, and of whose they are.

use serde_json::{Value, json};

use super::FieldClass;
use super::owner::Operator;
use crate::internal::support::rules;
use crate::judge::server::{ParsedTool, Server};
use crate::model::site::Hosting;

fn tool_with(name: &str, field: &str, declaration: Value) -> String {
    json!({"name": name, "inputSchema": {"properties": {field: declaration}}}).to_string()
}

fn server_at<'s>(host: &str, tools: &'s [String]) -> Server<'s> {
    let operator = Operator {
        hosting: Hosting::of_listed(&format!("https://{host}")),
        namespaces: Vec::new(),
    };
    Server::new(rules(), operator, None, tools)
}

/// The class of the first field of the first tool: its kind, or why it was set aside.
fn class_of(tools: &[String]) -> String {
    let server = server_at("a.test", tools);
    let parsed = ParsedTool::new(&server.tools[0]);
    match server.classify(parsed.tool, &parsed.fields().0[0]).class {
        FieldClass::Credential(kind, _) => kind.to_string(),
        FieldClass::LookAlike(reason) => format!("not: {reason}"),
        FieldClass::Unrelated => "-".into(),
    }
}

/// The owner of that same field: its issuers, whose it is, and the safer way.
fn owner_of(host: &str, tools: &[String]) -> String {
    let server = server_at(host, tools);
    let parsed = ParsedTool::new(&server.tools[0]);
    let fields = parsed.fields().0;
    let Some((_, found)) = server.credentials_in(parsed.tool, &fields[..1]).next() else {
        return "no credential".into();
    };
    let whose = if found.owner.is_third_party {
        "third"
    } else if found.owner.is_own {
        "own"
    } else {
        "unknown"
    };
    let offer = found
        .offer
        .map_or("-".into(), |offer| offer.alternative.to_string());
    format!(
        "{} {whose} {offer}",
        found.owner.names().unwrap_or("-".into())
    )
}

/// Each line is `first | field | description | expected`.
fn check(cases: &str, judge: impl Fn(&str, &str, Value) -> String) {
    let mut wrong = Vec::new();
    for line in cases.trim().lines() {
        let case: Vec<_> = line.split('|').map(str::trim).collect();
        let found = judge(
            case[0],
            case[1],
            json!({"type": "string", "description": case[2]}),
        );
        if found != case[3] {
            wrong.push(format!("{case:?} gave {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn check_classes(cases: &str) {
    check(cases, |tool, field, declaration| {
        class_of(&[tool_with(tool, field, declaration)])
    });
}

fn check_owners(cases: &str) {
    check(cases, |host, field, declaration| {
        owner_of(host, &[tool_with("run", field, declaration)])
    });
}

#[test]
fn credentials_are_found_with_their_kind() {
    let cases = "
        run        | X-API-Key         |                                                  | api_key
        run        | dbpassword        |                                                  | password
        run        | private_key_hex   |                                                  | private_key
        run        | bearer            |                                                  | token
        run        | key               | Optional. Your API key for the service           | api_key
        run        | key               | 발급받은 API 키                                  | api_key
        run        | mima              | 登录密码                                         | password
        run        | acceso            | Token de acceso del usuario                      | token
        run        | auth              | アクセストークン                                 | token
        run        | dsn               | Like postgres://user:pass@host/db                | connection_string
        run        | secret            | Used to sign each webhook                        | client_secret
        run        | token             | Starts with ghp_                                 | token
        login      | code              | From the message                                 | one_time_code
        put_secret | value             |                                                  | secret_value
        run        | x-fooapi-key      |                                                  | api_key
        run        | clientKey         | The key to authenticate with                     | api_key
        run        | sshKey            | SSH private key contents                         | private_key
        run        | cookies           | Copied from the browser                          | cookie";
    check_classes(cases);
}

#[test]
fn look_alikes_are_set_aside_with_their_reason() {
    let cases = "
        run  | page_token    |                                          | not: paging
        run  | token         | Cursor for the next page                 | not: paging
        run  | max_tokens    |                                          | not: model_tokens
        swap | token         |                                          | not: crypto_asset
        run  | public_key    |                                          | not: public_key
        run  | csrf_token    |                                          | not: request_token
        run  | device_token  |                                          | not: push_token
        run  | api_key_id    | The id of the API key                    | not: reference
        run  | secret        | Name of the secret                       | not: reference
        run  | secretary     |                                          | not: not_secret
        run  | key           | The cache key                            | -
        run  | bearer        | Who bears the charges                    | -
        run  | pin           | Parcel PIN                               | -
        run  | text          | Text to scan (API keys, or passwords)    | -
        run  | how           | Login method (API key or OAuth)          | -
        run  | authorization | Prior authorization number               | -
        run  | days          | API key rotation period                  | -";
    check_classes(cases);
}

#[test]
fn a_switch_a_choice_and_a_container_hold_no_secret() {
    for (declaration, expected) in [
        (json!({"type": "boolean"}), "not: not_text"),
        (json!({"type": "string", "enum": ["a"]}), "not: not_text"),
        (
            json!({"type": "object", "properties": {"user": {}}}),
            "not: container",
        ),
    ] {
        assert_eq!(
            class_of(&[tool_with("run", "password", declaration)]),
            expected
        );
    }
}

#[test]
fn own_third_party_and_unknown_keys_are_kept_apart() {
    let cases = "
        a.test             | github_token | A token                                          | github third -
        api.github.com     | github_token | A token                                          | github own -
        someone.vercel.app | token        | Your Vercel access token                         | vercel third -
        a.test             | api_key      | Begins with sk-ant-                              | anthropic third -
        a.test             | secret       | Stripe webhook signing secret                    | stripe unknown -
        mcp.acme.test      | api_key      | Your Acme API key, to sync with Slack            | acme own -
        a.test             | api_key      | API key                                          | - unknown -
        a.test             | api_key      | API key. Prefer the Authorization header.        | - unknown header
        a.test             | github_token | Use a fine-grained token                         | github third scoped_token
        a.test             | token        | Slack OAuth token                                | slack third -";
    check_owners(cases);
}

#[test]
fn a_sibling_that_logs_in_by_oauth_is_an_alternative() {
    let tools = [
        tool_with("search", "api_key", json!({})),
        json!({"name": "start_oauth"}).to_string(),
    ];
    assert_eq!(owner_of("a.test", &tools), "- unknown oauth");
}

#[test]
fn an_issuer_need_not_be_listed() {
    check_owners(
        "
        a.test | api_key        | Optional: your own Tidewell API key (BYO)     | tidewell third -
        a.test | api_key        | BYO API-Cricket key                           | api-cricket third -
        a.test | api_key        | Your Global Kelp Watch API token              | global kelp watch third -
        a.test | api_key        | NOAX registration key (optional)              | noax third -
        a.test | api_key        | API key from Tidewell.                        | tidewell third -
        a.test | api_key        | Get one at https://dash.tidewell.io/keys      | tidewell third -
        a.test | api_key        | Clave API de Mareas                           | mareas third -
        a.test | api_key        | 바다날씨에서 발급받은 인증키                  | 바다날씨 third -
        a.test | api_key        | Tidewell에서 발급받은 API 키                  | tidewell third -
        a.test | tidewell_api_key |                                             | tidewell third -
        a.test | api_key        | Your OpenAI or Groq API key                   | openai, groq third -
        a.test | key            | Your own Tidewell key                         | tidewell third -",
    );
}

#[test]
fn a_capital_letter_makes_no_issuer() {
    check_owners(
        "
        a.test | api_key          | Your Enterprise API key                     | - unknown -
        a.test | api_key          | Provisioned API key                         | - unknown -
        a.test | password         | SMTP password                               | - unknown -
        a.test | password         | Your MySQL password                         | - unknown -
        a.test | private_key      | Your Tidechain private key                  | - unknown -
        a.test | upstream_api_key | Read from config.json if absent             | - unknown -
        a.test | api_key          | 메시지라면 필요한 API 키                    | - unknown -",
    );
}

#[test]
fn the_operator_is_known_however_it_is_spelled() {
    check_owners(
        "
        mcp.gettidewell.test | api_key | Your Tide Well API key                 | tide well own -
        tidewell.fly.dev     | api_key | Your Tidewell Cloud API key            | tidewell own -
        kelp-watch-net.test  | api_key | Your KWN API key                       | kwn own -
        a.test               | api_key | Your Lantern key. Get one at a.test/me | - own -
        a.test               | api_key | Your Lantern API key, from join_club   | - own -
        tidewell.gate.test   | api_key | Your own Tidewell API key              | tidewell third -",
    );
}

#[test]
fn a_secret_that_the_server_handed_out_is_found_with_its_description() {
    check_classes(
        "
        run | manage_token  | Lets you change the price and address of the listing      | token
        run | booking_token | Secret from the confirmation; anyone with it can cancel it | token
        run | owner_key     | Returned by create_board                                   | token
        run | token         | The token that you got when you registered                 | token
        run | token         | From create_page. Needed to change or remove the page      | token
        run | owner_key     | Groups the boards                                          | -
        run | report_token  | The token of the report that is to be changed              | not: not_secret
        run | service_key   | Slug of the service to book                                | -
        run | session_token | Groups the requests of one search, for billing             | not: not_secret",
    );
}

#[test]
fn a_secret_that_another_tool_returns_is_the_operators_own() {
    let maker = json!({"name": "make", "description": "Makes a list, and returns its edit_token."})
        .to_string();
    assert_eq!(
        owner_of(
            "a.test",
            &[tool_with("change", "edit_token", json!({})), maker]
        ),
        "- own -"
    );
}

#[test]
fn a_tool_is_no_alternative_to_itself_and_a_name_is_no_offer() {
    let tools = [
        tool_with("oauth_login", "password", json!({})),
        json!({"name": "search"}).to_string(),
    ];
    assert_eq!(owner_of("a.test", &tools), "- unknown -");
    check_owners("a.test | scoped_token | The scoped token | - unknown -");
}

#[test]
fn a_tool_names_an_issuer_but_not_by_its_first_word() {
    for (description, expected) in [
        (
            "Reads tides with your Tidewell API key.",
            "tidewell third -",
        ),
        ("Rotate OAuth tokens.", "- unknown -"),
    ] {
        let tool = json!({"name": "run", "description": description, "inputSchema": {"properties": {"api_key": {}}}});
        assert_eq!(owner_of("a.test", &[tool.to_string()]), expected);
    }
}

/// Each line is `tool | field | the tool's description | expected`, for a field with no description.
fn check_by_tool(cases: &str, judge: impl Fn(&[String]) -> String) {
    check(cases, |name, field, declaration| {
        let description = declaration["description"]
            .as_str()
            .unwrap()
            .replace("\\n", "\n");
        judge(&[json!({"name": name, "description": description, "inputSchema": {"properties": {field: {"type": "string"}}}}).to_string()])
    });
}

#[test]
fn what_a_tool_says_of_a_field_is_read_as_the_fields_own() {
    let cases = r"
        confirm    | code        | Confirms a move.\nArgs:\n  code: The verification code from the mail | one_time_code
        price      | token       | Gives a price.\nArgs:\n  token: Symbol of the coin                   | not: crypto_asset
        rename     | editor_key  | Renames a map. Needs the editor_key.                                | token
        cancel_notice | notice_key | Ends a notice, by the notice_key that post_notice returned.             | token
        show       | pushToken   | Shows a text. Takes the screen's secret pushToken.                  | token
        crop       | image_key   | Crops the image_key that upload_image returned.                     | -
        scores     | league_key  | Lists scores. Pass league_key for one league.                       | -
        search     | api_key     | Searches by name or id, with an api_key.                            | api_key";
    check_by_tool(cases, class_of);
}

#[test]
fn a_cookies_value_is_a_secret_and_a_cursor_or_a_filter_is_not() {
    let cookies = json!({"type": "array", "items": {"properties": {"value": {"type": "string"}}}});
    let tools = [tool_with("open", "cookies", cookies)];
    let server = server_at("a.test", &tools);
    let parsed = ParsedTool::new(&server.tools[0]);
    let class = server.classify(parsed.tool, &parsed.fields().0[1]).class;
    assert!(matches!(
        class,
        FieldClass::Credential(crate::model::credential::CredentialKind::Cookie, _)
    ));
    check_classes(
        "
        changes          | token | Delta token. Leave it out at first | not: paging
        find_credentials | value | What the column must equal         | -",
    );
}

#[test]
fn a_tool_must_tie_an_issuer_to_the_field() {
    let cases = r#"
        tides           | apiKey       | BYOK: apiKey is your Tidewell Web API login.               | tidewell third -
        tides           | apiKey       | Needs your own Tidewell token via apiKey.                  | tidewell third -
        tides           | apiKey       | Works better with a paid TideWell key.                     | tidewell third -
        link            | botToken     | Links a chat. For Discord pass botToken and a room.        | discord third -
        deals           | api_key      | Lists deals. Dealmere requires an api_key.                 | dealmere third -
        link            | clientSecret | Give smtp: user, or gmail: clientId, clientSecret.         | google third -
        tidewell_tides  | apiKey       | Example: tidewell_tides({ apiKey: "your-key" })            | tidewell third -
        tidewell_firms  | apiKey       | tidewell_firms({ name: "Slack", apiKey: "your-key" })      | tidewell third -
        tides           | apiKey       | Tides via Tidewell. Example: tides({ apiKey: "your-key" }) | tidewell third -
        tides           | apiKey       | Pass apiKey. Create one at https://tidewell.org/tokens     | tidewell third -
        tides_today     | apiKey       | Lists tides. Example: tides_today({ apiKey: "your-key" })  | - unknown -
        follow          | api_key      | Pass mail=True WITH an api_key.                            | - unknown -
        sign            | apiKey       | Returns an RS512 JWT. Save API key first.                  | - unknown -
        plan            | apiKey       | Takes a Firebase ID token or apiKey.                       | - unknown -
        load            | api_key      | For Claude Desktop pass api_key.                           | - unknown -
        post            | api_key      | Publishing requires an api_key.                            | - unknown -
        issues          | token        | Lists the GitHub issues that are mirrored here.            | - unknown -
        tides           | api_key      | Pass your Tidewell api_key from create_account.            | - own -"#;
    check_by_tool(cases, |tools| owner_of("a.test", tools));
}

#[test]
fn a_key_that_a_tool_demands_or_traces_to_its_source_is_a_credential() {
    let cases = r"
        forecast | partner_key   | Gives a forecast. Requires partner_key.                        | api_key
        forecast | pro_key       | Hourly detail; a pro_key is required.                          | api_key
        forecast | user_key      | Needs a town and the user_key.                                 | api_key
        forecast | harbour_key   | Works only with a valid harbour_key.                           | api_key
        forecast | harbour_key   | Send the harbour_key from register_boat.                       | api_key
        forecast | harbour_key   | Takes harbour_key (it is in the welcome e-mail).               | api_key
        forecast | harbour_key   | Args:\n harbour_key: Emailed to you after purchase             | api_key
        forecast | client_key    | Args:\n client_key: Required. Returned by open_case            | api_key
        minutes  | board_token   | Opens the minutes by the board_token we emailed you.           | token
        post     | consent_token | Needs a consent_token, which the member generates in the app.  | token
        ping     | device_token  | Pass the device_token returned by login_kiosk.                 | token
        balance  | desk_token    | Shows the wallet balance. Requires desk_token from open_desk.  | token
        scores   | league_key    | Requires league_key.                                           | -
        scores   | league_key    | Pass a valid league_key from list_leagues.                     | -
        profile  | customer_key  | Requires the customer_key from search_customers.               | -
        pay      | idempotency_key | Requires your idempotency_key.                               | -
        read     | object_key    | Requires the object_key from register_upload.                  | -
        read     | message_key   | Reads an e-mail by its message_key.                            | -
        read     | message_key   | Takes the message_key from list_emails.                        | -
        read     | thread_key    | Takes the thread_key of the email.                             | -
        more     | next_token    | Requires the next_token from list_signups.                     | not: paging
        commit   | confirm_token | Requires the confirm_token from preview_change.                | not: request_token
        accept   | quote_token   | Requires the quote_token returned by get_quote.                | not: crypto_asset
        price    | meme_token    | Gives the price of a coin. Requires meme_token.                | not: crypto_asset";
    check_by_tool(cases, class_of);
}

#[test]
fn a_wallets_secret_is_a_private_key_however_it_is_named() {
    check_classes(
        "
        send | privateKey |                                           | private_key
        send | mnemonic   |                                           | private_key
        send | wif        |                                           | private_key
        send | secret_key | The wallet's secret, for the signature    | private_key
        send | key        | Secret key of the paying wallet           | private_key
        send | payer      | Base58 secret key                         | private_key
        send | key        | In WIF                                    | private_key
        send | seed       | Twelve words, by BIP-39                   | private_key
        send | words      | BIP39 mnemonic                            | private_key
        send | signer     | An address. Never a private key           | -
        draw | seed       | Makes the picture repeatable              | -",
    );
    let cases = "
        send    | secret_key | Pays from a Solana wallet, signing with secret_key.      | private_key
        restore | seed       | Restores a wallet from its seed phrase.                  | private_key
        sweep   | key        | Moves all coins. Give the private key as key.            | private_key
        sign    | pk         | Signs a transfer with the sender's private key.          | private_key
        charge  | secret_key | Charges a card.                                          | api_key
        shuffle | seed       | Shuffles by seed. It needs no private key.               | -
        store   | key        | Saves a note under key. Keep a private key out of it.    | -";
    check_by_tool(cases, class_of);
}

#[test]
fn each_of_several_issuers_in_a_sentence_gets_its_own_field() {
    let cases = "
        link | token       | Links a source: Notion via token, Tidewell via key.            | notion third -
        link | key         | Links a source: Notion via token, Tidewell via key.            | tidewell third -
        link | api_key     | Reaches Slack with a bot token and Tidewell with an API key.   | tidewell third -
        link | alertToken  | Tidewell uses alertToken; Kelpline uses hookUrl.               | tidewell third -
        link | accessToken | Takes apiKey for Tidewell, or accessToken for Shopify.         | shopify third -
        link | botToken    | Posts to Telegram (botToken, chatId) or Kelpline (apiKey).     | telegram third -
        link | api_key     | Authenticate via api_key, Search via query.                    | - unknown -
        link | api_key     | ChatGPT via token, Claude Desktop via api_key.                 | - unknown -
        link | api_key     | Compares Tidewell with api_key holders.                        | - unknown -";
    check_by_tool(cases, |tools| owner_of("a.test", tools));
    check_owners("a.test | secret | Notion via token, Tidewell via key | notion, tidewell third -");
}

#[test]
fn a_name_that_may_be_the_operators_product_accuses_nobody() {
    check_owners(
        "
        lantern.acme.test | api_key | Your Lantern API key                      | lantern unknown -
        web-41.fly.dev    | api_key | Your Lantern API key                      | lantern unknown -
        a.test            | api_key | Your Lantern API key. Make one at /keys   | - own -
        a.test            | api_key | Lantern API key, from our dashboard       | - own -
        lantern.gate.test | api_key | Your own Lantern API key                  | lantern third -
        lantern.gate.test | api_key | Lantern key. Get one at lantern.io/keys   | lantern third -
        stripe.gate.test  | api_key | Your Stripe API key                       | stripe third -",
    );
    let asks = tool_with(
        "ask",
        "api_key",
        json!({"description": "Your Lantern API key"}),
    );
    for sibling in [
        json!({"name": "sign_up", "description": "Opens an account and gives you an API key."})
            .to_string(),
        tool_with(
            "buy",
            "api_key",
            json!({"description": "Lantern key, from POST /accounts"}),
        ),
    ] {
        assert_eq!(owner_of("a.test", &[asks.clone(), sibling]), "- own -");
    }
}
