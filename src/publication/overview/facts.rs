//! The plain facts about one server, the gravest first.

use indexmap::IndexSet;
use strum::VariantArray;

use super::Wording;
use crate::judge::auth::Auth;
use crate::judge::lists::ListStatus;
use crate::model::capability::Capability;
use crate::model::change::Move;
use crate::model::package::PackageFact;
use crate::model::site::Hosting;
use crate::publication::capabilities::MOST_TOOLS_NAMED;
use crate::publication::profile::Profile;
use crate::tables::listed::Version;
use crate::tables::probed::Endpoint;

const MOST_MOVES: usize = 5;

pub fn of(profile: &Profile, wording: &Wording) -> Vec<String> {
    let groups = [
        warnings,
        publisher,
        access,
        capabilities,
        secrets,
        packages,
        past,
    ];
    groups
        .iter()
        .flat_map(|group| group(profile, wording))
        .flatten()
        .collect()
}

/// `None` where a sentence does not apply.
type Sentences = Vec<Option<String>>;

fn warnings(profile: &Profile, wording: &Wording) -> Sentences {
    let advisories = |is_malware: bool| {
        let rows = profile
            .grave_advisories()
            .filter(move |it| it.malware == is_malware);
        rows.map(|it| format!("{} ({} {})", it.id, it.package, it.version))
    };
    let fixed = profile
        .disclosures
        .iter()
        .filter(|it| it.named)
        .filter_map(|it| {
            Some(format!(
                "{} ({})",
                wording.label("finding", it.finding),
                wording.date(it.fixed_on.as_ref()?)
            ))
        });
    let at_risk = profile.ownership.iter().filter(|it| it.status.is_at_risk());
    vec![
        wording.say_of("malware", advisories(true)),
        wording.say_of("critical", advisories(false)),
        wording.say_of("fixed_finding", fixed),
        wording.say_of("at_risk", at_risk.map(|it| &it.name)),
        (profile.server.status == "deprecated").then(|| wording.say("deprecated", &[])),
    ]
}

/// The list of vendors is incomplete, so no sentence says that a publisher is not a vendor.
fn publisher(profile: &Profile, wording: &Wording) -> Sentences {
    let server = &profile.server;
    let who = if server.github_namespace {
        wording.say("github_account", &[&server.publisher])
    } else {
        wording.say("domain", &[&Hosting::of_namespace(&server.namespace).host])
    };
    vec![Some(match wording.vendor_of(profile) {
        Some(vendor) => wording.say("published_by_vendor", &[&who, &vendor]),
        None => wording.say("published_by", &[&who]),
    })]
}

fn access(profile: &Profile, wording: &Wording) -> Sentences {
    let mut sentences = Vec::new();
    for key in [
        "open",
        "list_refused",
        "oauth",
        "other",
        "unanswered",
        "uncontacted",
    ] {
        let endpoints = profile.endpoints.iter().filter(|it| access_of(it) == key);
        // One host can have an endpoint that answers and one that does not.
        let places = endpoints.map(|it| match &it.host {
            Some(host) if key != "unanswered" => host,
            _ => &it.url,
        });
        sentences.push(wording.say_of(key, places));
    }
    let key = if profile.endpoints.is_empty() {
        "runs_locally"
    } else {
        "also_runs_locally"
    };
    sentences.push(wording.say_of(key, profile.packages.iter().map(|it| &it.identifier)));
    sentences.push(
        (profile.endpoints.is_empty() && profile.packages.is_empty())
            .then(|| wording.say("nothing_to_run", &[])),
    );
    sentences
}

fn access_of(endpoint: &Endpoint) -> &'static str {
    match endpoint.auth {
        Some(Auth::Open) if endpoint.tools_status == Some(ListStatus::Refused) => "list_refused",
        Some(auth) => auth.into(),
        None if endpoint.outcome.is_none_or(|it| it.is_skipped()) => "uncontacted",
        None => "unanswered",
    }
}

/// If no capability was found, nothing is said, since the rules miss some.
fn capabilities(profile: &Profile, wording: &Wording) -> Sentences {
    let clause = |capability: &Capability| {
        let summaries = profile.capabilities.iter().flatten();
        let own = summaries.filter(|it| it.capability == *capability);
        // Two endpoints of one server mostly have the same tools, so their counts are not added.
        let most = own.clone().map(|it| it.tool_count).max()?;
        let tools = IndexSet::<&str>::from_iter(own.flat_map(|it| &it.tools).map(String::as_str));
        let named = Vec::from_iter(tools.iter().copied().take(MOST_TOOLS_NAMED));
        let mut list = named.join(", ");
        let more = most.max(tools.len()) - named.len();
        if more > 0 {
            list += &wording.say("and_more", &[&more.to_string()]);
        }
        Some(wording.say(capability.into(), &[&list]))
    };
    let clauses = Vec::from_iter(Capability::VARIANTS.iter().filter_map(clause));
    vec![(!clauses.is_empty()).then(|| wording.say("tools_say", &[&clauses.join("; ")]))]
}

fn secrets(profile: &Profile, wording: &Wording) -> Sentences {
    let declared = |is_required: bool| {
        let rows = profile
            .declared_secrets
            .iter()
            .filter(move |it| it.required == is_required);
        rows.map(|it| wording.say(it.place.into(), &[&it.name]))
    };
    let served = profile.unfixed_fields().filter_map(|it| it.tool.as_ref());
    let asking = served.chain(profile.package_credential_fields.iter().map(|it| &it.tool));
    let can_be_run = !profile.endpoints.is_empty() || !profile.packages.is_empty();
    let are_tools_seen = profile.score.as_ref().is_some_and(|score| score.tools_seen);
    vec![
        wording.say_of("requires_keys", declared(true)),
        wording.say_of("optional_keys", declared(false)),
        (can_be_run && profile.declared_secrets.is_empty()).then(|| wording.say("no_keys", &[])),
        wording.say_of("tools_ask", asking),
        (!are_tools_seen).then(|| wording.say("tools_unseen", &[])),
    ]
}

fn packages(profile: &Profile, wording: &Wording) -> Sentences {
    let values = |fact| {
        profile
            .package_facts
            .iter()
            .filter(move |it| it.fact == fact)
            .map(|it| &it.value)
    };
    let partial = profile.package_archives.iter().filter(|it| it.partial);
    vec![
        wording.say_of("install_script", values(PackageFact::InstallScript)),
        wording.say_of("undeclared_secret", values(PackageFact::UndeclaredSecret)),
        wording.say_of("partly_read", partial.map(|it| &it.identifier)),
    ]
}

fn past(profile: &Profile, wording: &Wording) -> Sentences {
    let first_day = profile
        .server
        .first_published
        .map(|time| wording.date(&time.date_naive().to_string()));
    let since = first_day
        .zip(profile.server.version_count)
        .map(|(day, count)| wording.say("versions", &[&day, &count.to_string()]));
    let stars = profile.repository.as_ref().and_then(|it| {
        Some(wording.say(
            "stars",
            &[&it.repository, &crate::text::thousands(it.stars?)],
        ))
    });
    let moves = profile
        .versions
        .iter()
        .rev()
        .flat_map(|version| moves_of(version, wording));
    moves
        .take(MOST_MOVES)
        .map(Some)
        .chain([since, stars])
        .collect()
}

fn moves_of(version: &Version, wording: &Wording) -> Vec<String> {
    let listed = |words: &crate::tables::Words| Vec::from_iter(words.iter()).join(", ");
    let moves = version
        .moved
        .iter()
        .flat_map(|moves| moves.iter())
        .filter_map(|word| word.parse().ok());
    let sentence = |kind: Move| {
        let target = match kind {
            Move::Host => listed(&version.hosts),
            Move::Package => listed(&version.packages),
            Move::Repository => version.repository.clone().unwrap_or_default(),
            Move::Secret => String::new(),
        };
        wording.say(
            &format!("moved_{kind}"),
            &[version.version.as_deref().unwrap_or_default(), &target],
        )
    };
    moves.map(sentence).collect()
}
