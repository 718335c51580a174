-- How many sites have a tool that says it can do each thing? Unit: the sites whose endpoints gave their tools.
-- `flagged_sites` is by the rules alone. The estimate and its 95% interval are from a reviewed sample, and null without one.
-- Precision and recall are in thousandths, of model-labelled tools that are not of this census. They are null where the
-- census added rules of its own. There is no row when no endpoint has a capability, as in a month before they were read.
WITH kinds (turn, capability) AS (
    VALUES (1, 'moves_money'), (2, 'sends_messages'), (3, 'runs_code'), (4, 'deletes'),
        (5, 'reaches_web'), (6, 'reads_private'), (7, 'changes_state')
),
listing AS (SELECT url, coalesce(site, url) AS site FROM endpoints WHERE tool_count > 0),
by_rules AS (
    SELECT capability, count(DISTINCT site) AS sites FROM capabilities JOIN listing USING (url) GROUP BY capability
),
measured AS (
    SELECT measure, value FROM reference_figures
    WHERE source = 'capabilities' AND value > 0 AND NOT EXISTS (SELECT 1 FROM about WHERE rules_extended)
)
SELECT
    kinds.capability,
    (SELECT count(DISTINCT site) FROM listing) AS sites_with_tools,
    coalesce(by_rules.sites, 0) AS flagged_sites,
    estimate_sites, low_sites, high_sites,
    (SELECT value FROM measured WHERE measure = kinds.capability || '_precision') AS tool_precision,
    (SELECT value FROM measured WHERE measure = kinds.capability || '_recall') AS tool_recall,
    1000 AS whole,
    (SELECT value FROM measured WHERE measure = 'tools') AS measured_tools
FROM kinds
LEFT JOIN by_rules ON by_rules.capability = kinds.capability
LEFT JOIN estimates ON estimates.question = kinds.capability
WHERE EXISTS (SELECT 1 FROM by_rules)
ORDER BY turn;
