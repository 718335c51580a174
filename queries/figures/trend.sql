-- The headlines of this and each earlier census, as each was last analyzed. Units: listings, distinct URLs and fields.
SELECT
    of_census,
    rules_version,
    -- What names it: its month, unless another census was taken in the same one.
    substr(begun, 1, CASE WHEN count(*) OVER (PARTITION BY substr(begun, 1, 7)) > 1 THEN 10 ELSE 7 END) AS taken,
    max(value) FILTER (WHERE headline = 'servers') AS servers,
    max(value) FILTER (WHERE headline = 'answered') AS answered,
    max(value) FILTER (WHERE headline = 'open') AS "open",
    max(value) FILTER (WHERE headline = 'oauth') AS oauth,
    max(value) FILTER (WHERE headline = 'other') AS other,
    max(value) FILTER (WHERE headline = 'credential_fields') AS fields,
    max(value) FILTER (WHERE headline = 'verified') AS verified,
    (SELECT count(auth) FROM endpoints) AS answered_now
FROM trend
GROUP BY begun, of_census, rules_version
ORDER BY begun, of_census;
