//! The top-level `--help`, with the commands grouped by who uses them, and shell completions.

use anyhow::Result;
use clap::{Args, Command, CommandFactory};

use super::Arguments;

const GROUPS: [(&str, &[&str]); 4] = [
    (
        "The monthly census",
        &[
            "demo", "run", "status", "review", "notices", "recheck", "diff", "publish", "site",
        ],
    ),
    ("Checking a server", &["check", "show", "scan", "tools"]),
    (
        "Single stages of a run",
        &["crawl", "evidence", "analyze", "report"],
    ),
    ("Setting up", &["templates", "completions"]),
];

/// The definition of the command line, with the grouped help.
pub fn command() -> Command {
    let command = Arguments::command();
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n\n".to_owned();
    for (heading, names) in GROUPS {
        template += &format!("{heading}:\n{}\n", list_of(&command, names));
    }
    template += "Options:\n{options}{after-help}";
    command.help_template(template)
}

/// clap has one heading for all subcommands, so each group is laid out as the subcommands of a command of its own.
fn list_of(all: &Command, names: &[&str]) -> String {
    let members = names.iter().filter_map(|name| all.find_subcommand(name));
    let in_order = members
        .enumerate()
        .map(|(place, member)| member.clone().display_order(place));
    let mut group = Command::new("group")
        .subcommands(in_order)
        .disable_help_subcommand(true)
        .max_term_width(super::HELP_WIDTH)
        .help_template("{subcommands}");
    group.render_help().to_string()
}

/// Print a script that makes a shell complete the commands and options
#[derive(Args)]
#[command(after_help = "\
Examples:
  mcp-census completions bash > ~/.local/share/bash-completion/completions/mcp-census
  mcp-census completions fish > ~/.config/fish/completions/mcp-census.fish")]
pub struct Completions {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command(), "mcp-census", &mut script);
        super::print(String::from_utf8(script)?.lines())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_that_users_run_is_in_one_group() {
        let command = command();
        let shown = command.get_subcommands().filter(|it| !it.is_hide_set());
        let mut shown = Vec::from_iter(shown.map(Command::get_name));
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        shown.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, shown);
    }
}
