//! Checks whether there was text to search for hidden instructions. A finding fails the check later, with verdicts.

use super::checked_server::{NOT_PROBED, github_page};
use super::judgement::Checked;
use super::{CheckedServer, Definition, Judgement, Key};
use crate::model::evidence::Service;
use crate::model::kind::Kind;
use crate::text::thousands;

pub const CHECK: Definition = Definition {
    weight: 15,
    is_serious: true,
    fails_on: Some(Kind::HiddenInstruction),
    run: check,
};

fn check(server: &CheckedServer) -> Checked {
    if server
        .endpoints
        .iter()
        .any(|(_, seen)| seen.outcome.is_none())
    {
        return Err(NOT_PROBED.into());
    }
    let readme = match server.readable_repository()? {
        Some((name, repository)) => server
            .facts
            .answer(Service::GithubRest, &server.facts.readmes, name)?
            .map(|_| repository),
        None => None,
    };
    let tools = server.tools_seen();
    let read = thousands(tools as i64);
    let mut judgement = match (tools, readme) {
        (0, None) => Judgement::skip(Key::NothingToRead),
        (0, Some(repository)) => Judgement::pass(Key::NoneInReadme).at(github_page(repository)),
        (_, Some(repository)) => {
            Judgement::pass(Key::NoneInReadmeOrTools.with(&[&read])).at(github_page(repository))
        }
        (_, None) => Judgement::pass(Key::NoneInTools.with(&[&read])),
    };
    if server.packages.iter().any(|package| package.is_partial) {
        judgement.evidence.add(Key::PartlyRead);
    }
    if server.endpoints.iter().any(|(_, seen)| seen.is_cut) {
        judgement.evidence.add(Key::ListCut);
    }
    Ok(judgement)
}

#[cfg(test)]
mod tests {
    use crate::internal::fixture::{Fixture, REPOSITORY};
    use crate::judge::checks::{CheckId, CheckResult};

    #[test]
    fn clean_tools_and_readme_pass() {
        let server = Fixture::healthy();
        server.expect(
            CheckId::HiddenInstructions,
            CheckResult::Pass,
            "in the README or in 2 tools",
        );
    }

    #[test]
    fn nothing_to_read_is_skipped() {
        let mut server = Fixture::healthy();
        server.endpoints.clear();
        server.facts.readmes.put(REPOSITORY.into(), Ok(None));
        server.expect(
            CheckId::HiddenInstructions,
            CheckResult::Skip,
            "no tools and no README",
        );
    }

    #[test]
    fn an_unfetched_readme_is_an_error() {
        let mut server = Fixture::healthy();
        server.facts.readmes = Default::default();
        server.expect(
            CheckId::HiddenInstructions,
            CheckResult::Error,
            "Could not ask",
        );
    }
}
