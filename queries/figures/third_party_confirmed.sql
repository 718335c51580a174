-- Which servers ask for a third party's key? Only what is confirmed and not held is named.
-- One row for each server and distinct field, with the first of its tools.
SELECT
    server,
    min(tool) AS tool,
    count(DISTINCT tool) AS tools,
    service,
    CAST(required AS INTEGER) AS is_required,
    coalesce(description, field) AS quotation,
    coalesce(alternative, 'none') AS alternative
FROM credential_fields JOIN remotes USING (url)
WHERE disclosure IN (SELECT id FROM disclosures WHERE named AND finding = 'third_party')
GROUP BY 1, 4, 5, 6, 7
ORDER BY 1, 4, 5, 6, 7;
