-- Which fields that accuse nobody did a reviewer choose for the article? One row for each distinct field of a site.
WITH featured AS (
    SELECT
        server, tool, field, alternative,
        CAST(masked AS INTEGER) AS masked,
        coalesce(alternative_quotation, description) AS quotation,
        row_number() OVER (PARTITION BY site, field, description ORDER BY server, tool, url, pointer) AS turn
    FROM credential_fields JOIN remotes USING (url) JOIN endpoints USING (url)
    WHERE featured AND disclosure IS NULL
)
SELECT server, tool, field, masked, alternative, quotation FROM featured WHERE turn = 1 ORDER BY server, tool, field, quotation;
