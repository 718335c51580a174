-- Which findings does the article quote? Every one that a reviewer chose, and then up to four of each kind, those of the
-- most servers first. One row for each distinct finding of an operator, with the first of its servers.
WITH findings AS (
    SELECT
        id,
        min(server) AS server,
        count(*) AS servers,
        CASE WHEN count(fixed_on) = count(*) THEN max(fixed_on) END AS fixed_on
    FROM disclosures
    WHERE named
    GROUP BY id
),
ranked AS (
    SELECT
        server, servers, finding, tool, field, service, rule, quotation, notified_on, reply, findings.fixed_on,
        CAST(feature AS INTEGER) AS feature,
        row_number() OVER (PARTITION BY finding ORDER BY feature DESC, servers DESC, server, id) AS turn
    FROM findings JOIN disclosures USING (id, server)
)
SELECT server, servers, finding, tool, field, service, rule, quotation, notified_on, reply, fixed_on, feature
FROM ranked
WHERE feature = 1 OR turn <= 4
ORDER BY finding, turn;
