-- Which kinds of credential are asked for? Units: fields, listings and sites. Ranked by sites, since fields are often copies.
-- To take a private key is an accusation, so a publication does not tell those fields from other secret values.
WITH asked AS (
    SELECT url, required, masked, CASE WHEN kind IN ('private_key', 'secret_value') THEN 'other_secret' ELSE kind END AS kind
    FROM credential_fields
),
operators AS (
    SELECT kind, count(DISTINCT server) AS servers, count(DISTINCT site) AS sites
    FROM asked JOIN remotes USING (url) JOIN endpoints USING (url)
    GROUP BY kind
)
SELECT kind, count(*) AS fields, count(*) FILTER (WHERE required) AS required, count(*) FILTER (WHERE masked) AS masked, servers, sites,
    (SELECT coalesce(max(sites), 0) FROM finding_counts WHERE topic = 'credentials') AS all_sites
FROM asked JOIN operators USING (kind)
GROUP BY kind, servers, sites
ORDER BY sites DESC, servers DESC, kind;
