-- Of the servers that were named or notified, how many have since fixed it? Unit: listings.
-- The last three columns count cases: one accusation against one server.
-- A server has fixed it when a later run found none of those findings. A publication counts only those that it names.
WITH told AS (
    SELECT server, count(*) AS findings, count(fixed_on) AS fixed, count(notified_on) AS notified, count(reply) AS replies
    FROM disclosures
    WHERE named OR (notified_on IS NOT NULL AND state IN ('held', 'fixed'))
    GROUP BY server
)
SELECT
    count(*) AS servers,
    count(*) FILTER (WHERE notified > 0) AS notified,
    count(*) FILTER (WHERE replies > 0) AS replied,
    count(*) FILTER (WHERE fixed = findings) AS fixed,
    (SELECT coalesce(max(cases), 0) FROM fix_counts) AS cases,
    (SELECT coalesce(max(cases_looked_at), 0) FROM fix_counts) AS cases_looked_at,
    (SELECT coalesce(max(cases_fixed), 0) FROM fix_counts) AS cases_fixed
FROM told;
