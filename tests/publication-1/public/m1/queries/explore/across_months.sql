-- Authentication in every census beside this one: of all endpoints that answered, and of those that answered every time.
WITH answered AS (FROM read_parquet('../*/tables/endpoints.parquet', union_by_name = true) WHERE auth IS NOT NULL),
always AS (SELECT url FROM answered GROUP BY url HAVING count(*) = (SELECT count(DISTINCT census) FROM answered))
SELECT
    census,
    count(*) AS answered,
    countif(auth = 'oauth') AS oauth,
    countif(url IN (FROM always)) AS answered_every_time,
    countif(url IN (FROM always) AND auth = 'oauth') AS oauth_among_those
FROM answered
GROUP BY census
ORDER BY census;
