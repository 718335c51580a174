-- How large are the tool lists that clients put before the model? Unit: endpoints whose whole list was read, and is not
-- empty. A band is named by its lowest size in kB.
SELECT
    CASE WHEN tools_bytes >= 200000 THEN 200 WHEN tools_bytes >= 50000 THEN 50 WHEN tools_bytes >= 10000 THEN 10 WHEN tools_bytes >= 2000 THEN 2 ELSE 0 END AS size_band,
    count(*) AS endpoints,
    count(DISTINCT site) AS sites,
    (SELECT count(*) FROM endpoints WHERE tools_bytes IS NOT NULL AND tool_count > 0) AS measured
FROM endpoints
WHERE tools_bytes IS NOT NULL AND tool_count > 0
GROUP BY 1
ORDER BY 1;
