-- Which credential fields are masked? One row for each endpoint and field name, with the number of its tools.
-- The name is null where a publication would withhold it.
SELECT
    url,
    CASE WHEN disclosure IS NULL OR disclosure IN (SELECT id FROM disclosures WHERE named) THEN field END AS field,
    kind,
    count(DISTINCT tool) AS tools,
    count(*) AS fields
FROM credential_fields
WHERE masked
GROUP BY 1, 2, 3
ORDER BY 1, 2 NULLS LAST, 3;
