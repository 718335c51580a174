-- Which tool sets are served from many URLs? These inflate any count by endpoint.
SELECT toolset_hash, count(*) AS endpoints, count(DISTINCT site) AS sites, max(tool_count) AS tools, min(url) AS example
FROM endpoints
WHERE toolset_hash IS NOT NULL
GROUP BY ALL
HAVING count(*) > 1
ORDER BY endpoints DESC
LIMIT 25;
