-- Do the headlines differ for servers that people have starred? Unit: listings whose repository has a known count of
-- stars. A band is named by its lowest count.
WITH listed AS (
    SELECT
        CASE WHEN stars >= 1000 THEN 1000 WHEN stars >= 100 THEN 100 WHEN stars >= 10 THEN 10 WHEN stars >= 1 THEN 1 WHEN stars = 0 THEN 0 END AS band,
        auth,
        name IN (SELECT server FROM remotes JOIN endpoints USING (url) WHERE tool_count > 0) AS has_tools,
        name IN (SELECT server FROM remotes WHERE url IN (SELECT url FROM credential_fields)) AS asks,
        name IN (SELECT server FROM scores WHERE verified) AS is_verified
    FROM servers JOIN repositories ON server = name
    WHERE status <> 'deleted'
)
SELECT
    band AS stars_band,
    count(*) AS servers,
    count(auth) AS answered,
    count(*) FILTER (WHERE auth = 'open') AS "open",
    count(*) FILTER (WHERE has_tools) AS with_tools,
    count(*) FILTER (WHERE asks) AS with_credentials,
    CASE WHEN (SELECT verified_known FROM about) THEN count(*) FILTER (WHERE is_verified) END AS verified
FROM listed
WHERE band IS NOT NULL
GROUP BY band
ORDER BY 1;
