-- Which endpoints put the most text before the model? Unit: endpoints. A publication has only `tools_kb_band`.
SELECT url, tool_count, tools_bytes
FROM endpoints
WHERE tools_bytes IS NOT NULL
ORDER BY tools_bytes DESC, url
LIMIT 50;
