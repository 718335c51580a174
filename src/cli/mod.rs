//! The command line: runs the chosen command, and turns its result into an exit status.

mod checking;
mod collecting;
mod help;
mod offline;
mod options;
mod packages;
mod publishing;
mod rechecking;
mod reviewing;
mod scanning;
mod status;
mod templates;
mod values;

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use chrono::{NaiveDate, Utc};
use clap::{FromArgMatches, Parser, Subcommand};

use crate::process::progress;
use crate::process::stop::INCOMPLETE_STATUS;
use crate::publication::outdated;
use crate::series::{Series, layout};
use crate::store;
use crate::text::escape;

const FOUND_STATUS: u8 = 1;
const BAD_INPUT_STATUS: u8 = 2;
const HELP_WIDTH: usize = 110;

/// A monthly census of the MCP ecosystem: who answers, how they authenticate, and which tools ask for secrets.
#[derive(Parser)]
#[command(
    version,
    max_term_width = HELP_WIDTH,
    after_help = "\
Examples:
  mcp-census demo                                       See it work, with no network
  mcp-census run --contact https://example.org/census   Take this month's census
  mcp-census scan tools.json                            Judge one server's tools
  mcp-census check .mcp.json --data servers.jsonl.gz    Look up the servers that a client uses

Exit status: 0 done; 1 `scan` or `check` found something; 2 bad usage or input; 3 incomplete, run again to resume."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(collecting::Run),
    Crawl(collecting::Crawl),
    Evidence(collecting::Evidence),
    Analyze(offline::Analyze),
    Report(offline::Report),
    Demo(collecting::Demo),
    Check(checking::Check),
    Scan(scanning::Scan),
    Tools(packages::Tools),
    ReadPackage(packages::ReadPackage),
    Show(offline::Show),
    Status(status::Status),
    Diff(offline::Diff),
    #[command(subcommand)]
    Review(reviewing::ReviewCommand),
    Notices(publishing::Notices),
    Recheck(rechecking::Recheck),
    Publish(publishing::Publish),
    Site(publishing::Site),
    Templates(templates::Templates),
    Completions(help::Completions),
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let arguments = Arguments::from_arg_matches(&help::command().get_matches());
    let command = arguments.unwrap_or_else(|error| error.exit()).command;
    progress::with_steps(|| run(command))
}

fn run(command: Command) -> ExitCode {
    let done = match command {
        Command::Scan(command) => return command.run().unwrap_or_else(|error| fail(&error)),
        Command::Check(command) => return command.run().unwrap_or_else(|error| fail(&error)),
        Command::Run(command) => command.run(),
        Command::Crawl(command) => command.run(),
        Command::Evidence(command) => command.run(),
        Command::Analyze(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Demo(command) => command.run(),
        Command::Tools(command) => command.run(),
        Command::ReadPackage(command) => command.run(),
        Command::Show(command) => command.run(),
        Command::Status(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Review(command) => command.run(),
        Command::Notices(command) => command.run(),
        Command::Recheck(command) => command.run(),
        Command::Publish(command) => command.run(),
        Command::Site(command) => command.run(),
        Command::Templates(command) => command.run(),
        Command::Completions(command) => command.run(),
    };
    done.map_or_else(|error| fail(&error), |()| ExitCode::SUCCESS)
}

fn fail(error: &anyhow::Error) -> ExitCode {
    if store::is_transient(error) {
        progress::note(format!(
            "incomplete: {error:#}\nWhat was collected is kept. Run the same command again to resume."
        ));
        return ExitCode::from(INCOMPLETE_STATUS);
    }
    progress::note(format!("error: {error:#}"));
    if error.is::<collecting::ServicesFailed>() {
        return ExitCode::from(INCOMPLETE_STATUS);
    }
    ExitCode::from(BAD_INPUT_STATUS)
}

fn today() -> NaiveDate {
    Utc::now().date_naive()
}

/// Names the series' publications that are now out of date.
/// A failure here is only a warning, since the command itself has succeeded.
fn remind_of_publications(census: &Path, as_of: NaiveDate) {
    let series = Series::in_folder(&layout::series_of(census));
    match outdated::reminder(&series, as_of) {
        Ok(reminder) => reminder.iter().for_each(progress::note),
        Err(error) => progress::warn(format!(
            "cannot tell which publications are out of date: {error:#}"
        )),
    }
}

/// Prints results. A closed pipe, as after `head`, is not an error.
fn print(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    let printed = lines
        .into_iter()
        .try_for_each(|line| writeln!(out, "{}", escape::terminal(line.as_ref())))
        .and_then(|()| out.flush());
    printed.or_else(|error| {
        if error.kind() == ErrorKind::BrokenPipe {
            Ok(())
        } else {
            Err(error.into())
        }
    })
}

fn json_line(value: &impl serde::Serialize) -> Result<String> {
    Ok(escape::json(&serde_json::to_string(value)?))
}

fn runtime() -> Result<tokio::runtime::Runtime> {
    // One thread keeps up with any polite rate, and a second only adds wake-ups.
    Ok(tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()?)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_option_reads_its_variable_and_every_command_has_an_example() {
        let mut commands = vec![super::Arguments::command()];
        commands[0].clone().debug_assert();
        while let Some(command) = commands.pop() {
            for option in command.get_arguments().filter(|it| it.get_long().is_some()) {
                let variable = format!(
                    "MCP_CENSUS_{}",
                    option.get_long().unwrap().to_uppercase().replace('-', "_")
                );
                assert_eq!(option.get_env(), Some(variable.as_ref()));
            }
            assert!(
                command.has_subcommands()
                    || command
                        .get_after_help()
                        .unwrap()
                        .to_string()
                        .contains("mcp-census ")
            );
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
