//! Adds `findings` and `check_results` to a month from before those tables existed. Its other tables do not change, so
//! the month still says what it reported, with or without its `raw/`.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use serde_json::json;

use crate::analyze::findings::Origin;
use crate::judge::checks::score::{PACKAGE_GONE, REPOSITORY_GONE, Results};
use crate::judge::checks::{CheckId, Evidence, Judgement};
use crate::judge::review_ids::LONGEST_NAME;
use crate::judge::server::ParsedTool;
use crate::judge::tool;
use crate::model::credential::{CredentialKind, LookAlike, Rule};
use crate::model::disclosure::State;
use crate::model::finding::{README, Source};
use crate::model::kind::Kind;
use crate::model::site::Hosting;
use crate::store::{self, Census};
use crate::tables::analyzed::{CheckResults, Finding};
use crate::tables::findings::{CredentialField, ExcludedField, TextFinding};
use crate::tables::packaged::{PackageCredentialField, PackageTool};
use crate::tables::probed::Tool;
use crate::tables::reviewed::{Disclosure, ReviewItem};
use crate::tables::trust::{Check, Score};
use crate::tables::{Folder, Row, ServerText, Writer};
use crate::text::{head_of, json as json_text};

/// Whether the tables can be migrated. Those of the first release cannot: their rows lack the ids of their verdicts.
pub fn is_possible(tables: &Folder) -> bool {
    tables.is_readable() && tables.has(Disclosure::NAME)
}

pub fn add_findings(run: &Census) -> Result<()> {
    let (tables, name) = (&Folder(run.tables()), &run.manifest.name);
    let _turn = store::take_turn_at(&tables.0)?;
    if tables.has(Finding::NAME) {
        return Ok(());
    }
    add_check_results(tables, name)?;
    let mut findings = tables.writer(name)?;
    add_served_fields(tables, &mut findings)?;
    add_declared_fields(tables, &mut findings)?;
    add_texts(tables, &mut findings)?;
    findings.finish()
}

fn add_check_results(tables: &Folder, name: &str) -> Result<()> {
    let mut reasons = HashMap::new();
    tables.for_each(|score: Score| {
        drop(reasons.insert(score.server, score.reason.unwrap_or_default()))
    })?;
    let mut writer = tables.writer(name)?;
    let mut results = Vec::new();
    // A server's rows are adjacent and in the order of the checks, so `handshake` is its last.
    tables.try_for_each(|check: Check| {
        let check = check.without_accusation();
        let server = check.server.context("a check has no server")?;
        let says = |words| {
            reasons
                .get(&server)
                .is_some_and(|reason| reason.contains(words))
        };
        let is_fatal = match check.check_id {
            CheckId::SourceRepository => says(REPOSITORY_GONE),
            CheckId::PackageMatch => says(PACKAGE_GONE),
            id => id == CheckId::Handshake && check.serious,
        };
        let credit = check.earned / check.weight as f64;
        results.push((
            check.check_id,
            Judgement {
                is_fatal,
                credit,
                ..Judgement::new(check.result, Evidence::default())
            },
        ));
        if check.check_id == CheckId::Handshake {
            writer.push(&CheckResults {
                server,
                results: Results(std::mem::take(&mut results)).words().collect(),
            })?;
        }
        Ok(())
    })?;
    writer.finish()
}

fn at_endpoint(url: &str) -> Origin {
    let site = Hosting::of_listed(url).map_or(url.to_owned(), |hosting| hosting.site);
    Origin::new(Source::Endpoint, url, site)
}

/// A finding for each field of a stored tool. Verdicts' ids hash only what the tables keep, so they can be rebuilt.
fn fields_of(
    origin: &Origin,
    name: &str,
    description: Option<ServerText>,
    schema: Option<ServerText>,
) -> Vec<Finding> {
    let schema = json_text::lenient(schema.as_deref().unwrap_or_default());
    let text = json!({"name": name, "description": description, "inputSchema": schema}).to_string();
    let tool = tool::Tool::parse(&text);
    let parsed = ParsedTool::new(&tool);
    parsed
        .fields()
        .0
        .iter()
        .map(|field| origin.field(&tool, field))
        .collect()
}

fn add_served_fields(tables: &Folder, findings: &mut Writer<Finding>) -> Result<()> {
    let mut stored = HashMap::<_, HashMap<_, Result<CredentialField, LookAlike>>>::new();
    tables.for_each(|row: CredentialField| {
        let tool = (
            row.url.clone().unwrap_or_default(),
            row.tool.clone().unwrap_or_default(),
        );
        stored
            .entry(tool)
            .or_default()
            .insert(row.pointer.clone(), Ok(row));
    })?;
    tables.for_each(|row: ExcludedField| {
        drop(
            stored
                .entry((row.url, row.tool))
                .or_default()
                .insert(row.pointer, Err(row.reason)),
        )
    })?;
    tables.try_for_each(|tool: Tool| {
        let Some(rows) = stored.get_mut(&(
            tool.url.clone(),
            head_of(&tool.name, LONGEST_NAME).to_owned(),
        )) else {
            return Ok(());
        };
        let fields = fields_of(
            &at_endpoint(&tool.url),
            &tool.name,
            tool.description,
            tool.input_schema,
        );
        findings.extend(
            fields
                .into_iter()
                .filter_map(|field| Some(as_the_rules_saw_it(rows.remove(&field.pointer)?, field))),
        )
    })
}

fn as_the_rules_saw_it(stored: Result<CredentialField, LookAlike>, field: Finding) -> Finding {
    let row = match stored {
        Ok(row) => row,
        Err(reason) => {
            let was_flagged = reason == LookAlike::ReviewerRejected;
            return Finding {
                flagged: was_flagged,
                look_alike: (!was_flagged).then_some(reason),
                credential_kind: Some(CredentialKind::SecretValue),
                credential_rule: Some(Rule::Reviewer),
                ..field
            };
        }
    };
    // A row has a verdict only where the rules or a reviewer claimed a third party's key.
    Finding {
        kind: if row.review.is_some() {
            Kind::ThirdParty
        } else {
            Kind::Credential
        },
        flagged: row.rule != Some(Rule::Reviewer),
        credential_kind: Some(row.kind),
        credential_rule: row.rule,
        service: row.service,
        service_known: row.service_known,
        services: row.services,
        service_named_by: row.service_named_by,
        own_key: row.own_key == Some(true),
        alternative: row.alternative,
        alternative_in: row.alternative_in,
        alternative_quotation: row.alternative_quotation,
        ..field
    }
}

fn add_declared_fields(tables: &Folder, findings: &mut Writer<Finding>) -> Result<()> {
    let mut stored = HashMap::<_, HashMap<_, _>>::new();
    tables.for_each(|row: PackageCredentialField| {
        let tool = (row.server.clone(), row.identifier.clone(), row.tool.clone());
        stored
            .entry(tool)
            .or_default()
            .insert(row.pointer.clone(), row);
    })?;
    tables.try_for_each(|tool: PackageTool| {
        let Some(rows) = stored.get_mut(&(
            tool.server.clone(),
            tool.identifier.clone(),
            tool.name.clone(),
        )) else {
            return Ok(());
        };
        let origin = Origin::new(Source::PackageCode, &tool.identifier, String::new());
        let fields =
            fields_of(&origin, &tool.name, tool.description, tool.input_schema).into_iter();
        findings.extend(fields.filter_map(|field| {
            let row = rows.remove(&field.pointer)?;
            Some(Finding {
                server: Some(row.server),
                package: Some(row.identifier),
                credential_kind: Some(row.kind),
                service: row.service,
                ..field
            })
        }))
    })
}

fn add_texts(tables: &Folder, findings: &mut Writer<Finding>) -> Result<()> {
    let accusations = tables.select(|row: &Disclosure| row.finding != Kind::ThirdParty)?;
    let items = tables
        .select(|item: &ReviewItem| item.question.accuses() && item.question != Kind::ThirdParty)?;
    let by_id: HashMap<_, _> = accusations
        .iter()
        .map(|row| ((&row.id, &row.server), row))
        .collect();
    // An endpoint that two servers list gave two rows.
    let mut written = HashSet::new();
    let mut add = |finding: Finding| {
        let is_new = written.insert(serde_json::to_string(&finding)?);
        findings.extend(is_new.then_some(finding))
    };
    tables.try_for_each(|row: TextFinding| {
        let accusation = by_id.get(&(&row.disclosure, &row.server)).copied();
        let place = row
            .url
            .or(accusation.and_then(|it| it.place.clone()))
            .unwrap_or_default();
        let field = row.location.unwrap_or_default();
        let finding = Finding {
            text_rule: Some(row.rule),
            passage: row.excerpt.clone(),
            quotation: row.excerpt,
            ..text_at(
                row.finding,
                &place,
                row.server,
                row.package,
                row.tool,
                field,
            )
        };
        add(accusation
            .into_iter()
            .fold(finding, |finding, row| with_ids(finding, row, &items)))
    })?;
    // A rejected text and a package's name have no row in `text_findings`.
    for row in accusations
        .iter()
        .filter(|row| row.state == State::Rejected || row.finding == Kind::PackageName)
    {
        let (place, field) = (
            row.place.as_deref().unwrap_or_default(),
            row.field.clone().unwrap_or_default(),
        );
        let finding = Finding {
            text_rule: row.rule,
            passage: row.quotation.clone(),
            quotation: row.quotation.clone(),
            resembles: row.resembles.clone(),
            ..text_at(
                row.finding,
                place,
                row.server.clone(),
                row.package.clone(),
                row.tool.clone(),
                field,
            )
        };
        add(with_ids(finding, row, &items))?;
    }
    Ok(())
}

fn text_at(
    kind: Kind,
    place: &str,
    server: Option<String>,
    package: Option<String>,
    tool: Option<String>,
    field: String,
) -> Finding {
    let source = match (kind, &package, &tool) {
        (Kind::PackageName, ..) => Source::PackageName,
        (_, Some(_), _) => Source::PackageCode,
        (_, None, None) if field == README => Source::Readme,
        _ => {
            return Finding {
                kind,
                tool,
                field,
                ..at_endpoint(place).row
            };
        }
    };
    Finding {
        server,
        package,
        tool,
        field,
        ..Finding::new(kind, source, place)
    }
}

/// Fills in a text finding's ids. The oldest tables have them only in `review_items`. `content_id` is used here to
/// carry the id of review format 1.
fn with_ids(finding: Finding, row: &Disclosure, items: &[ReviewItem]) -> Finding {
    let site = |place: &Option<String>| place.as_deref().map(|place| at_endpoint(place).scope);
    let is_its_question = |item: &&ReviewItem| match row.keys().next() {
        Some(id) => item.keys().any(|key| key == id),
        None => {
            let is_in_its_place = item.place == row.place
                || (finding.url().is_some() && site(&item.place) == site(&row.place));
            item.question == row.finding
                && item.quotation.as_deref() == row.quotation.as_deref()
                && is_in_its_place
        }
    };
    let item = items.iter().find(is_its_question);
    let id = row
        .keys()
        .next()
        .or(item.and_then(|item| item.id.as_deref()));
    Finding {
        id: id.unwrap_or_default().to_owned(),
        content_id: item
            .and_then(|item| item.other_keys.clone())
            .filter(|id| !id.is_empty()),
        context: item.and_then(|item| item.context.clone()).map(Into::into),
        file: item.and_then(|item| item.source.clone()),
        ..finding
    }
}
