-- Which kinds of credential are asked for? Units: fields, listings and sites. Ranked by sites, since fields are often copies.
WITH operators AS (
    SELECT kind, count(DISTINCT server) AS servers, count(DISTINCT site) AS sites
    FROM credential_fields JOIN remotes USING (url) JOIN endpoints USING (url)
    GROUP BY kind
)
SELECT kind, count(*) AS fields, count(*) FILTER (WHERE required) AS required, count(*) FILTER (WHERE masked) AS masked, servers, sites,
    (SELECT coalesce(max(sites), 0) FROM finding_counts WHERE topic = 'credentials') AS all_sites
FROM credential_fields JOIN operators USING (kind)
GROUP BY kind, servers, sites
ORDER BY sites DESC, servers DESC, kind;
