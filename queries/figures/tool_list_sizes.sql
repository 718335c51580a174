-- How large are the tool lists that clients put before the model? Unit: endpoints whose whole list was read, and is not
-- empty. A band is named by its lowest size in kB.
SELECT
    tools_kb_band AS size_band,
    count(*) AS endpoints,
    count(DISTINCT site) AS sites,
    (SELECT count(*) FROM endpoints WHERE tools_kb_band IS NOT NULL AND tool_count > 0) AS measured
FROM endpoints
WHERE tools_kb_band IS NOT NULL AND tool_count > 0
GROUP BY 1
ORDER BY 1;
