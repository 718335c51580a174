-- Which credentials are in tools where matching top-level names finds nothing?
SELECT c.url, c.tool, c.pointer, c.kind, c.rule, c.description
FROM credential_fields AS c JOIN tools AS t ON t.url = c.url AND t.name = c.tool
WHERE t.names_alone_count = 0
ORDER BY ALL;
