-- Do the headlines differ for older listings? Unit: listings whose first version is known. A band is named by its
-- lowest age in days.
WITH listed AS (
    SELECT
        CASE WHEN age_days >= 365 THEN 365 WHEN age_days >= 180 THEN 180 WHEN age_days >= 90 THEN 90 WHEN age_days >= 30 THEN 30 WHEN age_days >= 0 THEN 0 END AS band,
        auth,
        name IN (SELECT server FROM remotes JOIN endpoints USING (url) WHERE tool_count > 0) AS has_tools,
        name IN (SELECT server FROM remotes WHERE url IN (SELECT url FROM credential_fields)) AS asks,
        name IN (SELECT server FROM scores WHERE verified) AS is_verified
    FROM servers
    WHERE status <> 'deleted'
)
SELECT
    band AS age_band,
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
