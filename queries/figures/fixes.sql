-- Of the servers that were named or notified, how many have since fixed it? Unit: listings.
-- A server has fixed it when a recheck found none of those findings. A publication counts only those that it names.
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
    count(*) FILTER (WHERE fixed = findings) AS fixed
FROM told;
