-- Hidden instructions and unmarked destructive tools, with their excerpts. Do not publish the names of unreviewed rows.
SELECT finding, rule, review, server, tool, excerpt
FROM text_findings
ORDER BY ALL;
