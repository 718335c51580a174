//! The tables of credential fields, and of the look-alikes that were set aside.

use anyhow::Result;

use super::Findings;
use crate::disclosure::judged::Judged;
use crate::model::credential::{CredentialKind, LookAlike};
use crate::tables::analyzed::Finding;
use crate::tables::findings::{CredentialField, ExcludedField};
use crate::tables::packaged::PackageCredentialField;

pub(super) fn write(findings: &Findings) -> Result<()> {
    let (tables, name) = (&findings.tables, findings.name());
    let (mut served, mut declared, mut excluded) = (
        tables.writer(name)?,
        tables.writer(name)?,
        tables.writer(name)?,
    );
    findings.for_each(|judged| {
        let field = &judged.finding;
        let reason = if field.flagged {
            Some(LookAlike::ReviewerRejected)
        } else {
            field.look_alike
        };
        match (field.is_a_field(), judged.stands, field.url(), reason) {
            (true, true, Some(_), _) => served.extend(served_row(judged, findings.rules_version())),
            (true, true, None, _) => {
                declared.push(&declared_row(judged.finding, findings.rules_version()))
            }
            (true, false, Some(url), Some(reason)) => excluded.push(&ExcludedField {
                url: url.to_owned(),
                tool: field.tool.clone().unwrap_or_default(),
                pointer: field.pointer.clone(),
                field: Some(field.field.clone()),
                reason,
                rules_version: findings.rules_version(),
            }),
            _ => Ok(()),
        }
    })?;
    served
        .finish()
        .and(declared.finish())
        .and(excluded.finish())
}

fn served_row(judged: Judged, rules_version: String) -> Option<CredentialField> {
    let (field, key) = (judged.finding, judged.owner?.key);
    Some(CredentialField {
        url: Some(field.place),
        tool: field.tool,
        pointer: field.pointer,
        field: Some(field.field),
        kind: field.credential_kind?,
        required: field.required,
        masked: field.masked,
        mcp_header: field.mcp_header,
        third_party: Some(key.is_third_party()),
        disclosure: judged
            .question
            .filter(|_| key.is_third_party())
            .map(|it| it.group),
        own_key: Some(key.is_own),
        review: key.accusation,
        service: key.service,
        service_known: key.service_known,
        services: key.services,
        service_named_by: key.named_by,
        offers_alternative: Some(field.alternative.is_some()),
        alternative: field.alternative,
        alternative_in: field.alternative_in,
        alternative_quotation: field.alternative_quotation,
        rule: field.credential_rule,
        description: field.quotation,
        featured: Some(judged.is_featured),
        rules_version,
    })
}

fn declared_row(field: Finding, rules_version: String) -> PackageCredentialField {
    PackageCredentialField {
        server: field.server.unwrap_or_default(),
        identifier: field.package.unwrap_or_default(),
        tool: field.tool.unwrap_or_default(),
        pointer: field.pointer,
        field: Some(field.field),
        kind: field.credential_kind.unwrap_or(CredentialKind::SecretValue),
        required: field.required,
        masked: field.masked,
        service: field.service,
        rules_version,
    }
}
