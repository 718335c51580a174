-- How many servers ask for a key that another service issues? Unit: listings, and fields.
SELECT
    count(DISTINCT server) AS servers,
    count(DISTINCT server) FILTER (WHERE review = 'confirmed') AS confirmed_servers,
    (SELECT count(*) FROM credential_fields WHERE third_party) AS fields,
    (SELECT count(*) FROM credential_fields WHERE review = 'confirmed') AS confirmed_fields
FROM credential_fields JOIN remotes USING (url)
WHERE third_party;
