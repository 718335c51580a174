-- Which findings does the article quote? Every one that a reviewer chose, and then up to four of each kind, those of the
-- most servers first. One row for each distinct finding of an operator, with the first of its servers. One server is one
-- case: `is_first` marks the row that opens it, and its other rows are there only if they were chosen.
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
of_servers AS (
    SELECT
        id, server, servers, finding, tool, field, service, rule, resembles, quotation, notified_on, reply, findings.fixed_on,
        CAST(feature AS INTEGER) AS feature,
        row_number() OVER (PARTITION BY server ORDER BY feature DESC, servers DESC, finding, id) AS place
    FROM findings JOIN disclosures USING (id, server)
),
ranked AS (
    SELECT *, row_number() OVER (PARTITION BY finding ORDER BY feature DESC, servers DESC, server, id) AS turn
    FROM of_servers
    WHERE place = 1 OR feature = 1
)
SELECT
    server, servers, finding, tool, field, service, rule, quotation, notified_on, reply, fixed_on, feature, resembles,
    servers - 1 AS other_servers,
    CAST(place = 1 AS INTEGER) AS is_first
FROM ranked
WHERE feature = 1 OR turn <= 4
ORDER BY finding, turn;
