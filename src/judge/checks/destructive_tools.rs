//! Checks that the tools whose names say that they destroy something are marked with a hint.

use super::checked_server::NOT_PROBED;
use super::judgement::{Checked, worst};
use super::{CheckedServer, Definition, Judgement, Key};
use crate::text::thousands;

pub const CHECK: Definition = Definition {
    weight: 5,
    is_serious: false,
    fails_on: None,
    run: check,
};

fn check(server: &CheckedServer) -> Checked {
    let endpoints = server.endpoints.iter().map(|(url, seen)| {
        seen.outcome.ok_or(NOT_PROBED)?;
        Ok(of_tools(seen.tools, &seen.unmarked).at(*url))
    });
    let packages = server
        .packages
        .iter()
        .filter(|package| package.tools > 0)
        .map(|package| {
            let judgement = match package.resolved {
                0 => Judgement::skip(Key::HintsNotRead),
                resolved => of_tools(resolved, &package.unmarked),
            };
            Ok(judgement.at(&package.source_url))
        });
    worst(packages.chain(endpoints), Key::NoTools)
}

fn of_tools(count: usize, unmarked: &[String]) -> Judgement {
    match unmarked {
        [] if count == 0 => Judgement::skip(Key::NoTools),
        [] => Judgement::pass(Key::AllMarked.with(&[&thousands(count as i64)])),
        [only] => Judgement::fail(Key::OneUnmarked.with(&[only])),
        [first, others @ ..] => Judgement::fail(Key::SeveralUnmarked.with(&[first, &others.len()])),
    }
}

#[cfg(test)]
mod tests {
    use crate::internal::fixture::Fixture;
    use crate::judge::checks::{CheckId, CheckResult};

    #[test]
    fn marked_tools_pass() {
        let server = Fixture::healthy();
        server.expect(CheckId::DestructiveTools, CheckResult::Pass, "2 tools");
    }

    #[test]
    fn an_unmarked_tool_fails() {
        let mut server = Fixture::healthy();
        server.endpoints[0].1.unmarked = vec!["delete_all".into(), "drop_table".into()];
        server.expect(
            CheckId::DestructiveTools,
            CheckResult::Fail,
            "delete_all and 1 more set neither destructiveHint nor readOnlyHint to true",
        );
    }

    #[test]
    fn no_tools_are_skipped() {
        let mut server = Fixture::healthy();
        server.endpoints[0].1.tools = 0;
        server.expect(CheckId::DestructiveTools, CheckResult::Skip, "No tools");
    }
}
