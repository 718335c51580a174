use serde_json::json;

use super::*;

mod documented;

fn shown(target: &Target) -> String {
    let package = |it: &Package| {
        let kind = it.ecosystem.map_or("oci".into(), |it| it.to_string());
        format!(
            "{kind} {} {}",
            it.name,
            it.version.as_deref().unwrap_or("-")
        )
    };
    match target {
        Target::Url(Address { key, .. }) | Target::Name(key, _) => key.clone(),
        Target::Package(it) => package(it),
        Target::Local => "local".into(),
    }
}

/// All that it starts, and a `?` if there may be more.
fn started(starts: &Starts) -> String {
    let doubt = starts.is_in_doubt.then(|| "?".to_owned());
    Vec::from_iter(starts.targets.iter().map(shown).chain(doubt)).join(", ")
}

fn targets(text: &str) -> Vec<String> {
    let entries = entries(text, "config").unwrap();
    entries.iter().map(|it| started(&it.starts)).collect()
}

#[test]
fn each_clients_format_is_read() {
    let configs = [
        (
            "Claude Desktop",
            r#"{"mcpServers": {"a": {"command": "npx", "args": ["-y", "mcp-remote@0.1.2", "https://a.test/mcp", "--header", "X: y"]}}}"#,
        ),
        (
            "Claude Code",
            r#"{"projects": {"/p": {"mcpServers": {"a": {"type": "http", "url": "${BASE:-https://a.test}/mcp"}}}}}"#,
        ),
        (
            "VS Code",
            "// Ours\n{\"inputs\": [], \"servers\": {/* one */ \"a\": {\"type\": \"http\", \"url\": \"https://a.test/mcp\",},},}",
        ),
        (
            "Cursor",
            r#"{"mcpServers": {"_note": "text", "a": {"url": "https://A.test:443/mcp/?team=${env:TEAM}"}}}"#,
        ),
        (
            "Windsurf",
            r#"{"mcpServers": {"a": {"serverUrl": "https://a.test/mcp"}}}"#,
        ),
        (
            "Codex",
            "model = \"m\"\n[mcp_servers.a]\nurl = \"https://a.test/mcp\"\nbearer_token_env_var = \"A_TOKEN\"\n",
        ),
        (
            "Gemini CLI",
            r#"{"theme": "dark", "mcpServers": {"a": {"httpUrl": "https://a.test/mcp"}}}"#,
        ),
        (
            "a plugin",
            r#"{"a": {"type": "http", "url": "https://a.test/mcp"}}"#,
        ),
        (
            "OpenCode",
            r#"{"mcp": {"off": {"enabled": false}, "a": {"type": "remote", "url": "https://a.test/mcp"}}}"#,
        ),
        (
            "Zed",
            r#"{"cut": "\ud83d", "context_servers": {"a": {"url": "https://a.test/mcp"}}}"#,
        ),
        (
            "Continue",
            "mcpServers:\n  - name: a\n    url: https://a.test/mcp\n",
        ),
        (
            "Goose",
            "extensions:\n  own: {type: builtin}\n  a: {uri: 'https://a.test/mcp'}\n",
        ),
        ("a list", "# Ours\n\nhttps://a.test/mcp?team=1\n"),
    ];
    for (client, config) in configs {
        assert_eq!(targets(config), ["https://a.test/mcp"], "{client}");
        assert!(
            entries(config, "config").unwrap()[0].secrets.is_empty(),
            "{client}"
        );
    }
}

#[test]
fn a_command_is_matched_by_what_it_would_start() {
    let cases = r"
        npx -y @acme/notes@1.2.3 --port 1            = npm @acme/notes 1.2.3
        npx notes@1                                  = npm notes -
        npx --loglevel error -p notes@latest serve   = npm notes -
        cmd /c npx -y notes@2.0.0                    = npm notes 2.0.0
        CMD.EXE /d /C 'npx -y notes'                 = npm notes -
        'C:\Program Files\nodejs\npx.cmd' notes      = npm notes -
        'npx -y @acme/npx'                           = npm @acme/npx -
        bash -lc 'pnpm dlx notes'                    = npm notes -
        env A=1 /usr/bin/bunx notes                  = npm notes -
        uvx --python 3.12 My_Notes[cli]==1.0         = pypi my-notes 1.0
        uvx --from notes@2.1 serve                   = pypi notes 2.1
        pipx run --spec notes>=2 serve               = pypi notes -
        docker run -i --rm -e TOKEN -v a:b acme/notes:1.2 = oci acme/notes 1.2
        docker run --rm docker.io/acme/notes:latest  = oci acme/notes -
        npx notes@npm:other                          = ?
        npx github:acme/notes                        = ?
        npx --unheard-of value notes                 = npm value -, ?
        npx -p notes -p other serve                  = npm notes -, npm other -
        npm exec notes --package=other               = npm other -
        uvx --from git+https://a.test/notes notes    = ?
        sh -c 'npx notes && ./other'                 = npm notes -, local
        sh -c 'npx notes; npx other'                 = npm notes -, npm other -, ?
        sh -c 'cd $(pwd) && exec npx notes 2>/dev/null' = npm notes -
        sh -c 'curl https://a.test/x | sh'           = ?
        sh -c '$START notes'                         = ?
        sudo -u ann mise exec node@22 -- npx notes   = npm notes -
        ./wrapper.sh npx notes                       = local, npm notes -
        node /lib/node_modules/@acme/notes/a.js      = npm @acme/notes -
        uvx some-proxy https://a.test/x              = pypi some-proxy -, https://a.test/x
        npx notes --api https://a.test/x             = npm notes -
        npx mcp-remote $URL                          = ?
        docker run node:22 npx notes                 = oci node 22, npm notes -
        node notes                                   = local";
    for case in cases.trim().lines() {
        let (line, expected) = case.split_once(" = ").unwrap();
        let words = shell_words::split(line).unwrap();
        assert_eq!(
            started(&Starts::of(&[Launch::Command(words)], std::iter::empty())),
            expected,
            "{line}"
        );
    }
}

#[test]
fn a_typed_key_is_told_from_a_reference_or_a_placeholder() {
    let typed = [
        json!({"env": {"NOTES_TOKEN": "hunter22"}}),
        json!({"env": {"NOTES_TOKEN": "${TOKEN:-hunter22}"}}),
        json!({"env": {"ANYTHING": "ghp_abcdefghij0123456789"}}),
        json!({"env": {"DATABASE_URL": "postgres://ann:hunter22@db.test/x"}}),
        json!({"headers": {"Authorization": "Bearer hunter22"}}),
        json!({"url": "https://a.test/?api_key=hunter22"}),
        json!({"oauth": {"clientSecret": "hunter22"}}),
        json!({"env": {"HEADERS": r#"{"Authorization": "Bearer hunter22"}"#}}),
        json!({"command": "a", "args": ["Server=db;Uid=sa;Pwd=hunter22"]}),
        json!({"command": "a", "args": ["shop:hunter22@tcp(db:3306)/shop"]}),
        json!({"command": "a", "args": ["-uapp", "-phunter22"]}),
        json!({"command": "a", "args": ["--header=Authorization: Bearer hunter22"]}),
        json!({"command": "a", "args": ["--api-key", "hunter22"]}),
        json!({"command": "a", "args": ["--token=hunter22"]}),
        json!({"command": "a", "args": ["-e", "DB_PASSWORD=hunter22"]}),
        json!({"command": "a", "args": ["--header", "Authorization: Bearer hunter22"]}),
        json!({"command": "a", "args": ["-c", "npx notes --token hunter22"]}),
    ];
    for server in typed {
        let places = secrets::of_server(&server).concat();
        assert!(
            !places.is_empty() && !places.contains("hunter22") && !places.contains("ghp_"),
            "{server}"
        );
    }
    let harmless = [
        json!({"env": {"A_TOKEN": "xoxb-your-token", "B_TOKEN": "ab_****", "DB": "postgres://user:password@db.test/x"}}),
        json!({"env": {"A_KEY": "${userHome}/.ssh/id_rsa", "B_KEY": "C:/keys/a", "C_KEY": "{file:~/a}"}}),
        json!({"env": {"A_TOKEN": "${A_TOKEN}", "B_KEY": "$B_KEY", "C_KEY": "", "D_KEY": "<your-key>", "E_KEY": "YOUR_API_KEY"}}),
        json!({"env": {"TENANT_ID": "0f8fad5b-d9cb-469f-a165-70867728950e", "MAX_TOKENS": "4096", "PRIVATE_KEY": "/etc/keys/a.pem"}}),
        json!({"headers": {"Authorization": "Bearer ${input:token}"}, "env_http_headers": {"X-Api-Key": "A_KEY"}}),
        json!({"url": "https://a.test/?api_key=${env:KEY}"}),
        json!({"command": "a", "args": ["-e", "GITHUB_TOKEN", "--header", "Authorization:${AUTH}", "--token", "%TOKEN%"]}),
    ];
    for server in harmless {
        assert_eq!(secrets::of_server(&server), [""; 0], "{server}");
    }
}

#[test]
fn an_error_gives_the_line_and_nothing_that_the_file_holds() {
    let broken = [
        ("{\"mcpServers\": {\n\"a\": hunter22 }}", "line 2"),
        ("[mcp_servers.a]\ntoken = hunter22\n", "line 2"),
        ("test.a/b\nTOKEN=hunter22\n", "line 2"),
        (
            "{\"mcpServers\": {}, \"key\": \"hunter22\"}",
            "no MCP server",
        ),
        ("# hunter22\n", "no MCP server"),
        ("mcpServers:\n  - a: hunter22: b\n", "line 2"),
        (
            r#"{"author": {"url": "https://hunter22.test"}}"#,
            "no MCP server",
        ),
        (r#"{"mcpServers": "./hunter22.json"}"#, "another file"),
    ];
    for (text, part) in broken {
        let error = format!("{:#}", entries(text, "config").err().unwrap());
        assert!(
            error.contains(part) && !error.contains("hunter22"),
            "{error}"
        );
    }
}

#[test]
fn only_an_entry_that_does_not_decode_is_refused() {
    let config = |comment: &str, folder: &str| {
        let text = format!(
            "// {comment}\n{{\"mcpServers\": {{\"files\": {{\"command\": \"ls\", \"args\": [\"{folder}\"]}}}}}}"
        );
        super::entries(&text, "config").map(|entries| entries.len())
    };
    assert_eq!(config("\u{fffd}", "a").unwrap(), 1);
    let error = config("a", "\u{fffd}").unwrap_err().to_string();
    assert!(error.contains("`files` is not in UTF-8"), "{error}");
}
