-- How many open endpoints listed tools, and how many tools? Unit: distinct URLs, and tools.
SELECT
    count(*) AS "open",
    count(*) FILTER (WHERE tool_count > 0) AS with_tools,
    coalesce(sum(tool_count), 0) AS tools,
    (SELECT coalesce(max(findings), 0) FROM finding_counts WHERE topic = 'tool_sets') AS tool_sets,
    count(*) FILTER (WHERE tools_status = 'cut') AS cut,
    count(*) FILTER (WHERE tools_status NOT IN ('listed', 'cut', 'not_advertised')) AS unread
FROM endpoints
WHERE outcome = 'ok';
