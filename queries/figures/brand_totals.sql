-- How many server names mention any brand? Unit: listings, each counted once.
SELECT
    count(DISTINCT server) AS servers,
    count(DISTINCT brand) AS brands,
    count(DISTINCT server) FILTER (WHERE official) AS official,
    (SELECT count(*) FROM servers WHERE status <> 'deleted') AS listed
FROM brand_mentions;
