-- Which ten sites host the most endpoints? Unit: distinct URLs.
SELECT site, count(*) AS endpoints, (SELECT count(*) FROM endpoints) AS all_endpoints
FROM endpoints
WHERE site IS NOT NULL
GROUP BY site
ORDER BY 2 DESC, 1
LIMIT 10;
