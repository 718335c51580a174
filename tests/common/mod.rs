//! What the tests of the binary share.

use std::process::Command;

/// Windows opens no socket without the first, and each system finds its temporary folder by one of the others.
const KEPT_VARIABLES: [&str; 4] = ["SystemRoot", "TEMP", "TMP", "TMPDIR"];

/// The built program, with no option, token or proxy from the environment of the tests.
pub fn program() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mcp-census"));
    command.env_clear();
    for name in KEPT_VARIABLES {
        if let Some(value) = std::env::var_os(name) {
            command.env(name, value);
        }
    }
    command
}
