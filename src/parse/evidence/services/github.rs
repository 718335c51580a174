//! GitHub: batched GraphQL, and REST for whatever that leaves open.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::{body, day, explained, read};
use crate::model::evidence::Question;
use crate::model::reply::Reply;
use crate::parse::evidence::answers::{JudgeReadme, Known, Readme, Registration, Repository};
use crate::parse::evidence::facts::{Facts, NextStep};
use crate::text::json::{each, lenient, text};
use crate::text::pattern;

const BLOCKED: &str = "Repository access blocked";
const UNIDENTIFIED: &str = "NOASSERTION";

/// GraphQL refuses with status 200, and REST with a 403 that may also mean other things.
pub fn is_rate_limit(reply: &Reply) -> bool {
    let text = reply.body.text();
    let document = || {
        if text.len() < 1 << 16 {
            lenient(&text)
        } else {
            Value::Null
        }
    };
    let speaks_of_limits = |message: &Value| {
        message
            .as_str()
            .is_some_and(|it| it.to_lowercase().replace('_', " ").contains("rate limit"))
    };
    match reply.status {
        Some(403)
            if reply.header("retry-after").is_some()
                || reply.header("x-ratelimit-remaining") == Some("0") =>
        {
            true
        }
        Some(200 | 403) if text.contains("rate") || text.contains("RATE") => {
            let document = document();
            speaks_of_limits(&document["message"])
                || each(&document["errors"])
                    .any(|it| speaks_of_limits(&it["type"]) || speaks_of_limits(&it["message"]))
        }
        _ => false,
    }
}

/// A 403 from GitHub itself that is neither a rate limit nor a blocked repository.
pub fn refuses_token(reply: &Reply) -> bool {
    reply.status == Some(403)
        && !is_rate_limit(reply)
        && message_of(reply).is_some_and(|it| it != BLOCKED)
}

fn message_of(reply: &Reply) -> Option<String> {
    let document = lenient(&reply.body.text());
    text(&document["message"]).or_else(|| text(&document["errors"][0]["message"]))
}

fn names_a_token_policy(reply: &Reply) -> bool {
    let policies =
        pattern!(r"forbids access|IP allow list|SAML enforcement|OAuth App access restrictions");
    message_of(reply).is_some_and(|message| policies.is_match(&message))
}

pub fn fold_batch(
    facts: &mut Facts,
    names: &[String],
    reply: &Reply,
    judge: JudgeReadme,
) -> NextStep {
    let document = body(reply).unwrap_or_default();
    if !document["data"].is_object() || is_rate_limit(reply) {
        if let [name] = names
            && names_a_token_policy(reply)
        {
            facts.left_to_rest.insert(name.clone());
            return NextStep::Done;
        }
        let why = text(&document["errors"][0]["message"])
            .map_or_else(|| reply.trouble(), |it| crate::text::shorten(&it, 200));
        names
            .iter()
            .for_each(|name| facts.repositories.put(name.clone(), Err(why.clone())));
        return NextStep::Failed;
    }
    let mut too_heavy = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let alias = format!("r{index}");
        let errors: Vec<_> = each(&document["errors"])
            .filter(|error| error["path"][0] == alias || error["path"].is_null())
            .collect();
        let is_not_found =
            |error: &&Value| error["type"] == "NOT_FOUND" && error["path"] == json!([alias]);
        let node = &document["data"][&alias];
        match text(&node["nameWithOwner"]) {
            // GraphQL gives null for a field with an error, which would make a failed licence look like no licence.
            Some(present_name) if errors.is_empty() => {
                fold_node(facts, name, present_name, node, &judge)
            }
            None if errors.iter().any(is_not_found) => {
                facts.repositories.put(name.clone(), Ok(None))
            }
            // Retry in smaller batches. REST takes four requests a repository, or ten hours for a whole census.
            _ if names.len() > 1
                && errors
                    .iter()
                    .any(|error| error["type"] == "RESOURCE_LIMITS_EXCEEDED") =>
            {
                too_heavy.push(name.clone());
            }
            _ => {
                facts.left_to_rest.insert(name.clone());
            }
        }
    }
    if too_heavy.is_empty() {
        NextStep::Done
    } else {
        NextStep::TooHeavy(Question::Repositories(too_heavy))
    }
}

/// What is left unsettled here is asked by REST.
fn fold_node(
    facts: &mut Facts,
    name: &str,
    present_name: String,
    node: &Value,
    judge: JudgeReadme,
) {
    let repository = Repository {
        id: node["databaseId"].as_u64(),
        name: present_name,
        closed: closed(&node["isPrivate"], &node["isDisabled"]),
        is_archived: node["isArchived"] == true,
        stars: node["stargazerCount"].as_i64(),
        license: license(&node["licenseInfo"], "spdxId"),
    };
    facts.repositories.put(name.into(), Ok(Some(repository)));
    match time(&node["defaultBranchRef"]["target"]["committedDate"]) {
        None if !node["defaultBranchRef"].is_null() || node["isEmpty"] == false => {}
        committed => facts.last_commits.put(name.into(), Ok(committed)),
    }
    if let Some(release) = node.get("latestRelease") {
        facts
            .last_releases
            .put(name.into(), Ok(time(&release["publishedAt"])));
    }
    if let Some(readme) = readme_in(node) {
        facts
            .readmes
            .put(name.into(), Ok(Some(Readme::new(&readme, judge))));
    }
}

/// The README at the root, and the one in `.github` that GitHub's page shows in its place. `None` leaves it to REST.
fn readme_in(node: &Value) -> Option<String> {
    let blobs = [&node["readme"], &node["shownReadme"]]
        .into_iter()
        .filter(|blob| !blob.is_null());
    let texts: Vec<_> = blobs.map(whole_text).collect::<Option<_>>()?;
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}

/// `None` for a truncated blob, and for one that may be a symbolic link, whose text is only the path of its target.
fn whole_text(blob: &Value) -> Option<&str> {
    let text = blob["text"].as_str()?;
    let may_be_a_path = pattern!(r"^(\S+|[^\n]+\.\w+)$").is_match(text);
    (blob["isTruncated"] != true && !may_be_a_path).then_some(text)
}

fn closed(is_private: &Value, is_disabled: &Value) -> Option<&'static str> {
    (*is_private == true)
        .then_some("gone or private")
        .or((*is_disabled == true).then_some("blocked"))
}

fn license(found: &Value, key: &str) -> Option<String> {
    found
        .is_object()
        .then(|| text(&found[key]).unwrap_or(UNIDENTIFIED.into()))
}

fn time(value: &Value) -> Option<DateTime<Utc>> {
    value.as_str()?.parse().ok()
}

pub fn repository(name: &str, reply: &Reply) -> Known<Repository> {
    let is_blocked = || message_of(reply).is_some_and(|message| message == BLOCKED);
    if reply.status == Some(451) || (reply.status == Some(403) && is_blocked()) {
        return Ok(Some(Repository {
            id: None,
            name: name.into(),
            closed: Some("blocked"),
            is_archived: false,
            stars: None,
            license: None,
        }));
    }
    read(reply, |found| {
        Some(Repository {
            id: found["id"].as_u64(),
            name: text(&found["full_name"])?,
            closed: closed(&found["private"], &found["disabled"]),
            is_archived: found["archived"] == true,
            stars: found["stargazers_count"].as_i64(),
            license: license(&found["license"], "spdx_id"),
        })
    })
}

pub fn last_commit(reply: &Reply) -> Known<DateTime<Utc>> {
    if reply.status == Some(409) {
        Ok(None)
    } else {
        read(reply, |commits| {
            time(&commits[0]["commit"]["committer"]["date"])
        })
    }
}

pub fn last_release(reply: &Reply) -> Known<DateTime<Utc>> {
    read(reply, |release| time(&release["published_at"]))
}

pub fn readme(reply: &Reply) -> Known<String> {
    let text = read(reply, |file| {
        // GitHub sends no content above one megabyte, nor for a link that leads out of the repository.
        if file["encoding"] == "none" || file["type"] == "symlink" {
            return Some(None);
        }
        let bytes = BASE64_STANDARD
            .decode(file["content"].as_str()?.replace(['\n', '\r'], ""))
            .ok()?;
        Some(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    });
    text.map(Option::flatten)
}

/// An account that does not exist is null, with no error or with `NOT_FOUND`.
pub fn fold_accounts(facts: &mut Facts, logins: &[String], reply: &Reply) -> NextStep {
    let document = body(reply).unwrap_or_default();
    let mut folded = NextStep::Failed;
    for (index, login) in logins.iter().enumerate() {
        let alias = format!("a{index}");
        let is_about_it = |error: &&Value| error["path"][0] == alias || error["path"].is_null();
        let error = each(&document["errors"])
            .filter(is_about_it)
            .find(|error| error["type"] != "NOT_FOUND");
        let known = match (document["data"].get(&alias), error) {
            (Some(Value::Null), None) => Ok(None),
            (Some(account), _) if account.is_object() => Ok(Some(Registration {
                since: day(&account["createdAt"]),
                id: account["databaseId"].as_u64(),
                ..Registration::default()
            })),
            _ => Err(explained(reply.trouble(), reply)),
        };
        if known.is_ok() {
            folded = NextStep::Done;
        }
        facts.accounts.put(login.clone(), known);
    }
    folded
}

/// REST's record of an account that GraphQL has found, so a 404 is a contradiction and no answer.
pub fn account(reply: &Reply) -> Known<Registration> {
    let found = body(reply).unwrap_or_default();
    let since = day(&found["created_at"]).ok_or_else(|| explained(reply.trouble(), reply))?;
    Ok(Some(Registration {
        since: Some(since),
        id: found["id"].as_u64(),
        ..Registration::default()
    }))
}
