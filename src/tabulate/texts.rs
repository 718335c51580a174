//! The table of hidden instructions, steering and destructive tools.

use anyhow::Result;

use super::Findings;
use crate::tables::findings::TextFinding;

pub(super) fn write(findings: &Findings) -> Result<()> {
    let mut table = findings.tables.writer(findings.name())?;
    findings.for_each(|judged| {
        let finding = &judged.finding;
        let Some(rule) = finding.text_rule.filter(|_| judged.stands) else {
            return Ok(());
        };
        let accusation = judged.accusation();
        table.extend(
            findings
                .listed
                .servers_with(finding)
                .iter()
                .map(|server| TextFinding {
                    server: Some(server.clone()),
                    url: finding.url().map(str::to_owned),
                    package: finding.package.clone(),
                    tool: finding.tool.clone(),
                    finding: finding.kind,
                    rule,
                    location: Some(finding.field.clone()),
                    excerpt: finding.quotation.clone(),
                    review: accusation.map(|(_, review)| review),
                    disclosure: accusation.map(|(question, _)| question.group.clone()),
                    rules_version: findings.rules_version(),
                }),
        )
    })?;
    table.finish()
}
