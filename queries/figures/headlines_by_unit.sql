-- Does the unit change the answer? A listing or a site takes the most open class among its endpoints.
-- A tool set is read only from open endpoints, so it has no authentication.
WITH seen AS (
    SELECT
        url, site, toolset_hash,
        CASE auth WHEN 'open' THEN 1 WHEN 'oauth' THEN 2 WHEN 'other' THEN 3 END AS class,
        CAST(coalesce(tool_count, 0) > 0 AS INTEGER) AS has_tools,
        CAST(url IN (SELECT url FROM credential_fields WHERE url IS NOT NULL) AS INTEGER) AS asks
    FROM endpoints
),
largest AS (SELECT site FROM endpoints WHERE site IS NOT NULL GROUP BY site ORDER BY count(*) DESC, site LIMIT 10),
units AS (
    SELECT 1 AS place, class, has_tools, asks FROM seen
    UNION ALL SELECT 2, min(class), max(has_tools), max(asks) FROM remotes JOIN seen USING (url) GROUP BY server
    UNION ALL SELECT 3, min(class), max(has_tools), max(asks) FROM seen WHERE site IS NOT NULL GROUP BY site
    UNION ALL SELECT 4, NULL, 1, max(asks) FROM seen WHERE toolset_hash IS NOT NULL GROUP BY toolset_hash
    UNION ALL SELECT 5, class, has_tools, asks FROM seen WHERE site IS NULL OR site NOT IN (SELECT site FROM largest)
),
names (place, unit) AS (VALUES (1, 'url'), (2, 'listing'), (3, 'site'), (4, 'tool_set'), (5, 'url_without_largest'))
SELECT
    unit,
    count(has_tools) AS total,
    CASE WHEN place <> 4 THEN count(class) END AS answered,
    CASE WHEN place <> 4 THEN count(*) FILTER (WHERE class = 1) END AS "open",
    CASE WHEN place <> 4 THEN count(*) FILTER (WHERE class = 2) END AS oauth,
    CASE WHEN place <> 4 THEN count(*) FILTER (WHERE class = 3) END AS other,
    count(*) FILTER (WHERE has_tools = 1) AS with_tools,
    count(*) FILTER (WHERE asks = 1) AS with_credentials
FROM names LEFT JOIN units USING (place)
GROUP BY place, unit
ORDER BY place;
