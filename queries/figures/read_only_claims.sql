-- How many tools that, by our rules, delete, send or pay also claim `readOnlyHint`? Unit: the tools of endpoints, and their sites.
WITH acting AS (
    SELECT url, tool, coalesce(site, url) AS site, max(CAST(says_read_only AS INTEGER)) AS claims
    FROM capabilities JOIN endpoints USING (url)
    WHERE capability IN ('moves_money', 'sends_messages', 'deletes')
    GROUP BY url, tool, coalesce(site, url)
)
SELECT
    count(*) AS tools,
    count(*) FILTER (WHERE claims = 1) AS claiming,
    count(DISTINCT site) FILTER (WHERE claims = 1) AS claiming_sites
FROM acting;
