-- Does the unit change the answer? A listing or a site takes the most open class among its endpoints.
-- A tool set is read only from open endpoints, so it has no authentication.
WITH seen AS (
    SELECT
        url,
        site,
        CASE auth WHEN 'open' THEN 1 WHEN 'oauth' THEN 2 WHEN 'other' THEN 3 END AS class,
        CAST(coalesce(tool_count, 0) > 0 AS INTEGER) AS has_tools,
        CAST(url IN (SELECT url FROM credential_fields) AS INTEGER) AS asks
    FROM endpoints
),
largest AS (SELECT site FROM endpoints WHERE site IS NOT NULL GROUP BY site ORDER BY count(*) DESC, site LIMIT 10),
units AS (
    SELECT 1 AS place, class, has_tools, asks FROM seen
    UNION ALL SELECT 2, min(class), max(has_tools), max(asks) FROM remotes JOIN seen USING (url) GROUP BY server
    UNION ALL SELECT 3, min(class), max(has_tools), max(asks) FROM seen WHERE site IS NOT NULL GROUP BY site
    UNION ALL SELECT 5, class, has_tools, asks FROM seen WHERE site IS NULL OR site NOT IN (SELECT site FROM largest)
),
names (place, unit) AS (VALUES (1, 'url'), (2, 'listing'), (3, 'site'), (5, 'url_without_largest')),
sets AS (
    SELECT
        coalesce(max(findings) FILTER (WHERE topic = 'tool_sets'), 0) AS total,
        coalesce(max(findings) FILTER (WHERE topic = 'asking_tool_sets'), 0) AS asking
    FROM finding_counts
),
counted AS (
    SELECT
        place,
        unit,
        count(has_tools) AS total,
        count(class) AS answered,
        count(*) FILTER (WHERE class = 1) AS "open",
        count(*) FILTER (WHERE class = 2) AS oauth,
        count(*) FILTER (WHERE class = 3) AS other,
        count(*) FILTER (WHERE has_tools = 1) AS with_tools,
        count(*) FILTER (WHERE asks = 1) AS with_credentials
    FROM names LEFT JOIN units USING (place)
    GROUP BY place, unit
    UNION ALL SELECT 4, 'tool_set', total, NULL, NULL, NULL, NULL, total, asking FROM sets
)
SELECT unit, total, answered, "open", oauth, other, with_tools, with_credentials FROM counted ORDER BY place;
