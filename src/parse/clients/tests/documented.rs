//! Entries in the forms that the clients and launchers document, with invented names.

use super::*;

/// A config, all that it starts, and whether a key is typed into it.
const CONFIGS: [(&str, &str, bool); 12] = [
    (
        r#"{"mcp": {"servers": {"a": {"type": "local", "command": ["npx", "-y", "notes"],},},},}"#,
        "npm notes -",
        false,
    ),
    (
        r#"{"mcp": {"a": {"type": "remote", "url": "https://a.test/mcp", "oauth": {"clientId": "{env:ID}", "clientSecret": "{env:SECRET}"}}}}"#,
        "https://a.test/mcp",
        false,
    ),
    (
        r#"{"context_servers": {"a": {"url": "https://a.test/mcp", "headers": {"Authorization": "Bearer <token>"}}}}"#,
        "https://a.test/mcp",
        false,
    ),
    (
        r#"{"context_servers": {"a": {"command": {"path": "uvx", "args": ["notes"], "env": {"NOTES_TOKEN": "hunter22"}}, "settings": {}}}}"#,
        "pypi notes -",
        true,
    ),
    (
        r#"{"context_servers": {"a": {"source": "extension", "settings": {}}}}"#,
        "?",
        false,
    ),
    (
        "name: Ours\nmcpServers:\n  - name: a\n    command: npx\n    args: [\"-y\", \"@acme/notes@latest\", \"--token\", \"${{ secrets.TOKEN }}\"]\n    env:\n      API_KEY: ${{ secrets.KEY }}\n",
        "npm @acme/notes -",
        false,
    ),
    ("mcpServers:\n  - uses: acme/notes\n", "?", false),
    (
        "GOOSE_MODEL: m\nextensions:\n  a:\n    enabled: true\n    type: stdio\n    cmd: npx\n    args: [-y, notes]\n    env_keys: [NOTES_TOKEN]\n    envs: {}\n    timeout: 300\n",
        "npm notes -",
        false,
    ),
    (
        "extensions:\n  a:\n    enabled: true\n    config:\n      type: stdio\n      cmd: npx\n      args: [\"-y\", \"@acme/notes\"]\n",
        "npm @acme/notes -",
        false,
    ),
    (
        "[mcp_servers.a]\ncommand = \"npx\"\nargs = [\"-y\", \"notes\"]\nenv_vars = [\"A_TOKEN\"]\n[mcp_servers.a.env]\nNOTES_API_KEY = \"hunter22\"\n",
        "npm notes -",
        true,
    ),
    (
        r#"{"servers": {"a": {"type": "http", "url": "unix:///tmp/notes.sock#/mcp"}}}"#,
        "local",
        false,
    ),
    (
        r#"{"mcpServers": {"a": {"command": "${CLAUDE_PLUGIN_ROOT}/servers/db", "args": ["--config", "${CLAUDE_PLUGIN_ROOT}/config.json"], "env": {"DB_URL": "${DB_URL}"}}}}"#,
        "local",
        false,
    ),
];

const COMMANDS: [(&str, &str, bool); 18] = [
    (
        "uvx --from 'notes[fast,reports]==1.13.0' serve",
        "pypi notes 1.13.0",
        false,
    ),
    (
        "uvx --from 'notes>0.2.0,<0.3.0' notes check",
        "pypi notes -",
        false,
    ),
    (
        "uvx --with notes-theme notes",
        "pypi notes-theme -, pypi notes -",
        false,
    ),
    (
        "uvx --from git+https://code.test/acme/notes@main notes",
        "?",
        false,
    ),
    (
        "uv --directory /home/ann/notes run notes.py",
        "local",
        false,
    ),
    (
        "uv run --with 'notes[cli]' notes run /home/ann/server.py",
        "pypi notes -, local",
        false,
    ),
    (
        "python -m pipx run --spec notes==2.0 serve",
        "pypi notes 2.0",
        false,
    ),
    (
        "npm exec --package=notes@1.2.3 -- serve --package=other",
        "npm notes 1.2.3",
        false,
    ),
    (
        "npx --package=notes -c 'serve --quiet'",
        "npm notes -",
        false,
    ),
    (
        "pnpm --package=@acme/notes dlx serve",
        "npm @acme/notes -",
        false,
    ),
    ("yarn dlx -p notes serve", "npm notes -", false),
    (
        "deno run --allow-net --config deno.json npm:notes@1.2.3/cli",
        "npm notes 1.2.3",
        false,
    ),
    (
        "mcp-proxy --transport=streamablehttp --headers Authorization 'Bearer hunter22' https://a.test/x",
        "https://a.test/x",
        true,
    ),
    (
        "npx -y supergateway --sse https://a.test/x --oauth2Bearer hunter22",
        "https://a.test/x",
        true,
    ),
    (
        "npx -p mcp-remote@latest mcp-remote-client https://a.test/sse --header 'Authorization:${AUTH}'",
        "https://a.test/sse",
        false,
    ),
    (
        "docker run -i --rm --mount type=bind,src=/home/ann,dst=/data -u 1000:1000 -p 127.0.0.1:80:80 acme/notes /data",
        "oci acme/notes -",
        false,
    ),
    ("docker mcp gateway run", "?", false),
    (
        "wsl.exe -d Ubuntu -- bash -c 'source ~/.nvm/nvm.sh && TOKEN=hunter22 npx -y notes'",
        "npm notes -",
        true,
    ),
];

#[test]
fn each_documented_form_is_judged_rightly() {
    let of_command = |(line, starts, has_a_key)| {
        let words = shell_words::split(line).unwrap();
        let config = json!({"mcpServers": {"a": {"command": words[0], "args": words[1..]}}});
        (config.to_string(), starts, has_a_key)
    };
    let configs = CONFIGS.map(|(config, starts, has_a_key)| (config.to_owned(), starts, has_a_key));
    let mut wrong = Vec::new();
    for (config, starts, has_a_key) in configs.into_iter().chain(COMMANDS.map(of_command)) {
        let entries = entries(&config, "config").unwrap_or_default();
        let judged = Vec::from_iter(
            entries
                .iter()
                .map(|it| (started(&it.starts), !it.secrets.is_empty())),
        );
        if judged != [(starts.to_owned(), has_a_key)] {
            wrong.push(format!("{config}: {judged:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
