-- Which credential fields are masked? One row for each endpoint and field name, with the number of its tools.
-- A field that may be a third party's key is left out until a reviewer has judged it.
SELECT url, field, kind, count(DISTINCT tool) AS tools, count(*) AS fields
FROM credential_fields
WHERE masked AND coalesce(review, '') <> 'unreviewed'
GROUP BY url, field, kind
ORDER BY url, field, kind;
