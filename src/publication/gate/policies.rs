//! What is published of each table's rows. A table that is missing here does not compile.

use Form::{Absent, Nameless, OfSite, Quoting, Shown};

use super::{Gate, marks};
use crate::model::change::Headline;
use crate::model::credential::{CredentialKind, LookAlike};
use crate::model::disclosure::State;
use crate::model::kind::{Evidence, Kind};
use crate::model::review::Review;
use crate::model::sent::Stage;
use crate::model::topic::Topic;
use crate::publication::live_keys;
use crate::tables::analyzed::{CheckResults, Finding};
use crate::tables::capabilities::{CapabilityRow, FieldRow};
use crate::tables::context::{
    About, CapabilityGain, Change, HeadlineChange, ReferenceFigure, ToolChange, ToolChangeCount,
    Trend,
};
use crate::tables::estimated::{Estimate, EstimateStratum, SampleItem, SampleSite};
use crate::tables::findings::{CredentialField, ExcludedField, FindingCount, TextFinding};
use crate::tables::listed::{BrandMention, DeclaredSecret, Package, Remote, Server, Version};
use crate::tables::ownership::{Ownership, OwnershipCount};
use crate::tables::packaged::{
    PackageArchive, PackageCredentialField, PackageFactRow, PackageTool,
};
use crate::tables::probed::{Endpoint, Oauth, Prompt, Request, Resource, Tool};
use crate::tables::reviewed::{AccusationCount, Disclosure, FixCount, ReviewItem};
use crate::tables::trust::{AdvisoryRow, Check, RepositoryRow, Score};
use crate::tables::{Row, ServerText};
use crate::text::{contacts, shorten};

const LONGEST_DESCRIPTION: usize = 300;

/// A kind of finding, and the site or publisher that has it.
pub type Site = (Kind, Option<String>);

pub enum Form<R> {
    /// The row, without its `quoted` columns.
    Shown(R),
    /// The row with its `quoted` columns, out of which the unnamed findings of these servers are cut.
    Quoting(R, Vec<String>),
    /// A row without its server. It moves to the end of its table, since its position would identify the server.
    Nameless(R),
    /// Like `Nameless`, for an accusation. Each site keeps only one such row: the one whose verdict ranks first.
    OfSite(R, Site, Review),
    Absent,
}

pub enum Policy<R> {
    EveryRow,
    NoRow,
    ByRow(fn(&Gate, R) -> Form<R>),
    /// Its rows depend on the day of publication, and so do not come from the census's table.
    OfTheDay(fn(&Gate) -> Vec<Form<R>>),
}

pub trait Gated: Row {
    const POLICY: Policy<Self>;
}

macro_rules! policies {
    ($($row:ty => $policy:expr,)+) => {
        $(impl Gated for $row { const POLICY: Policy<Self> = { use Policy::*; $policy }; })+
    };
}

policies! {
    // The registry and the outside services publish these themselves.
    Server => EveryRow,
    Version => EveryRow,
    Remote => EveryRow,
    Package => EveryRow,
    BrandMention => EveryRow,
    AdvisoryRow => EveryRow,
    RepositoryRow => EveryRow,
    DeclaredSecret => ByRow(|_, row| Shown(live_keys::declared_secret(row))),
    // These hold what a server tells anyone who asks. The server's own texts are in private columns.
    Endpoint => ByRow(|gate, row| Shown(gate.url_templates.endpoint(row))),
    Oauth => EveryRow,
    Tool => EveryRow,
    Resource => EveryRow,
    Prompt => EveryRow,
    CapabilityRow => EveryRow,
    CapabilityGain => EveryRow,
    PackageArchive => EveryRow,
    PackageTool => EveryRow,
    PackageCredentialField => EveryRow,
    PackageFactRow => ByRow(|_, row| if row.fact.is_of_a_new_version() { Absent } else { Shown(row) }),
    // The requests about ownership, with their statuses, would reveal the withheld table `ownership`.
    Request => ByRow(|_, row| if row.stage == Stage::Ownership { Absent } else { Shown(row) }),
    // These can accuse.
    Disclosure => OfTheDay(|gate| gate.rows.iter().map(|row| disclosure(gate, row.clone())).collect()),
    FixCount => OfTheDay(|gate| vec![Shown(gate.fix_count.clone())]),
    CredentialField => ByRow(credential_field),
    ExcludedField => ByRow(excluded_field),
    TextFinding => ByRow(text_finding),
    Check => ByRow(check),
    Score => ByRow(|gate, row| Shown(gate.marks.get(&row.server).unwrap_or(&marks::Shown::Whole).score(row))),
    ReviewItem => ByRow(review_item),
    FindingCount => ByRow(finding_count),
    Change => ByRow(change),
    ToolChange => ByRow(tool_change),
    ToolChangeCount => EveryRow,
    // A count of accused servers or fields could point to a gateway.
    Estimate => ByRow(estimate),
    EstimateStratum => ByRow(|_, row| Shown(EstimateStratum { servers: row.servers.filter(|_| !row.question.accuses()), ..row })),
    Trend => ByRow(|_, row| if row.headline == Headline::ThirdPartyFields { Absent } else { Shown(row) }),
    HeadlineChange => ByRow(|_, row| if row.headline == Headline::ThirdPartyFields { Absent } else { Shown(row) }),
    FieldRow => NoRow,
    Finding => NoRow,
    CheckResults => NoRow,
    SampleItem => NoRow,
    SampleSite => NoRow,
    Ownership => NoRow,
    // These are totals, and name nobody.
    AccusationCount => EveryRow,
    OwnershipCount => EveryRow,
    About => EveryRow,
    ReferenceFigure => EveryRow,
}

/// The quotable part of a field's description.
/// Unnamed findings are cut out before it is shortened, so that its length reveals nothing about them.
fn description(gate: &Gate, text: Option<ServerText>, servers: &[String]) -> Option<ServerText> {
    let cut = gate.unnamed.cut_from(text.as_deref()?, servers)?;
    Some(shorten(&cut, LONGEST_DESCRIPTION).into())
}

fn disclosure(gate: &Gate, mut row: Disclosure) -> Form<Disclosure> {
    if row.state == State::Rejected {
        return Absent;
    }
    if !row.named {
        let state = if row.is_confirmed() {
            State::Held
        } else {
            row.state
        };
        return OfSite(
            Disclosure::nameless(row.finding, state),
            (row.finding, row.operator.clone()),
            row.review(),
        );
    }
    let servers = Vec::from_iter(row.server.clone());
    if row.finding.accuses_by(Evidence::Field) {
        row.quotation = description(gate, row.quotation, &servers);
    }
    row.id = gate.public_id(row.id.as_deref());
    row.reply = row.reply.as_deref().map(contacts::without_contacts);
    Quoting(row, servers)
}

fn credential_field(gate: &Gate, mut row: CredentialField) -> Form<CredentialField> {
    let servers = gate
        .listed
        .servers_at(row.url.as_deref().unwrap_or_default());
    // The kind `private_key` is itself an accusation, so it is hidden until the case is named.
    let is_an_unnamed_private_key = row.kind == CredentialKind::PrivateKey
        && !servers
            .iter()
            .all(|server| gate.names_field(Kind::PrivateKey, server, &row.field));
    if is_an_unnamed_private_key {
        row.kind = CredentialKind::SecretValue;
    }
    let is_shown = match &row.disclosure {
        Some(id) => servers
            .iter()
            .all(|server| gate.named(id, server).is_some()),
        None => row.featured == Some(true) && !is_an_unnamed_private_key,
    };
    if is_shown {
        let row = CredentialField {
            description: description(gate, row.description, servers),
            alternative_quotation: description(gate, row.alternative_quotation, servers),
            disclosure: gate.public_id(row.disclosure.as_deref()),
            review: row.review.filter(|review| *review != Review::Rejected),
            ..row
        };
        return Quoting(row, servers.to_vec());
    }
    // Every column is listed, so that a new column does not compile until someone decides whether it is public.
    Shown(CredentialField {
        url: row.url,
        tool: row.tool,
        kind: row.kind,
        required: row.required,
        masked: row.masked,
        rules_version: row.rules_version,
        pointer: None,
        field: None,
        mcp_header: None,
        service: None,
        service_known: None,
        services: None,
        service_named_by: None,
        third_party: None,
        own_key: None,
        review: None,
        offers_alternative: None,
        alternative: None,
        alternative_in: None,
        alternative_quotation: None,
        rule: None,
        description: None,
        disclosure: None,
        featured: None,
    })
}

/// The field's name is withheld where it could accuse: an object called `github_auth` says whose keys are in it.
fn excluded_field(_: &Gate, row: ExcludedField) -> Form<ExcludedField> {
    if matches!(
        row.reason,
        LookAlike::Container | LookAlike::ReviewerRejected
    ) {
        return Shown(ExcludedField {
            pointer: None,
            field: None,
            ..row
        });
    }
    Shown(row)
}

fn text_finding(gate: &Gate, row: TextFinding) -> Form<TextFinding> {
    let server = row.server.clone().unwrap_or_default();
    let is_named = row
        .disclosure
        .as_ref()
        .is_some_and(|id| gate.named(id, &server).is_some());
    if is_named || !row.finding.accuses() {
        let disclosure = gate.public_id(row.disclosure.as_deref());
        return Quoting(TextFinding { disclosure, ..row }, vec![server]);
    }
    let site = (
        row.finding,
        gate.operator_of(row.finding, &server, row.disclosure.as_deref()),
    );
    let review = row.review.unwrap_or(Review::Unreviewed);
    OfSite(
        TextFinding {
            server: None,
            url: None,
            package: None,
            tool: None,
            location: None,
            excerpt: None,
            disclosure: None,
            ..row
        },
        site,
        review,
    )
}

fn check(gate: &Gate, row: Check) -> Form<Check> {
    let mut row = live_keys::check(row);
    let mark = row
        .server
        .as_ref()
        .and_then(|server| gate.marks.get(server));
    if mark.is_some_and(|mark| mark.withholds(row.check_id)) {
        let (server, review, kind) = (
            row.server.take().unwrap_or_default(),
            row.review,
            row.check_id.definition().fails_on,
        );
        let row = Check {
            source_url: None,
            ..row.with_evidence(None)
        };
        return match (kind, review) {
            (None, _) => Nameless(row),
            (Some(kind), Some(review)) => {
                OfSite(row, (kind, gate.operator_of(kind, &server, None)), review)
            }
            // These rows are dropped, since a reader could subtract them from all servers to count the accused ones.
            (Some(_), None) => Absent,
        };
    }
    if row.review.is_some() {
        // The evidence of an accusation quotes the server.
        row.evidence = row
            .evidence
            .and_then(|text| gate.unnamed.cut_from(&text, row.server.as_slice()));
    }
    Shown(row)
}

fn review_item(gate: &Gate, row: ReviewItem) -> Form<ReviewItem> {
    let (site, review) = ((row.question, row.operators.clone()), row.review);
    let service = row
        .service
        .clone()
        .filter(|issuer| gate.nameable_issuers.contains(issuer));
    OfSite(ReviewItem { service, ..row }, site, review)
}

fn estimate(_: &Gate, row: Estimate) -> Form<Estimate> {
    if !row.question.accuses() {
        return Shown(row);
    }
    Shown(Estimate {
        flagged: None,
        concentrated: None,
        estimate: None,
        low: None,
        high: None,
        previous_estimate: None,
        ..row
    })
}

fn finding_count(gate: &Gate, mut row: FindingCount) -> Form<FindingCount> {
    if row.topic == Topic::Issuer
        && !row
            .detail
            .as_ref()
            .is_some_and(|issuer| gate.nameable_issuers.contains(issuer))
    {
        return Absent;
    }
    if row.topic.accuses() || row.topic.reveals_an_accusation() {
        (
            row.findings,
            row.servers,
            row.confirmed_findings,
            row.confirmed_servers,
            row.concentrated,
        ) = Default::default();
    }
    if !row.topic.is_shown_by_row() {
        row.largest_findings = None;
        row.largest_servers = None;
    }
    Shown(row)
}

/// A change to a field is published without a server, since the field's pointer gives away its name.
fn change(_: &Gate, mut row: Change) -> Form<Change> {
    if row.change.is_private() {
        return Absent;
    }
    row.old = row.old.map(live_keys::state);
    row.new = row.new.map(live_keys::state);
    if row.pointer.is_some() {
        Nameless(Change::of(row.change))
    } else {
        Shown(row)
    }
}

/// Of a changed tool, only the words of a named finding are published.
fn tool_change(gate: &Gate, row: ToolChange) -> Form<ToolChange> {
    let named = row
        .disclosure
        .as_ref()
        .and_then(|id| gate.named(id, &row.server));
    match named.map(|it| disclosure(gate, it.clone())) {
        Some(Quoting(named, servers)) => Quoting(
            ToolChange {
                new: named.quotation,
                disclosure: named.id,
                ..row
            },
            servers,
        ),
        _ => Shown(ToolChange {
            new_finding: None,
            disclosure: None,
            ..row
        }),
    }
}
