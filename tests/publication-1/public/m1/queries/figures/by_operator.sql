-- How many operators stand behind each number? Units: findings, listings and sites.
-- The `largest_` columns are of the one site with the most. A publication has them only where it shows the rows too.
WITH topics (turn, topic) AS (
    VALUES (1, 'credentials'), (2, 'required'), (3, 'masked'), (4, 'with_alternative'), (5, 'own_key'),
        (6, 'unknown_owner'), (7, 'third_party'), (8, 'known_issuer'), (9, 'unknown_issuer'), (10, 'steering')
)
SELECT
    topic,
    coalesce(findings, 0) AS findings,
    coalesce(servers, 0) AS servers,
    coalesce(sites, 0) AS sites,
    CASE WHEN findings IS NULL THEN 0 ELSE largest_findings END AS largest_findings,
    CASE WHEN findings IS NULL THEN 0 ELSE largest_servers END AS largest_servers,
    coalesce(CAST(concentrated AS INTEGER), 0) AS concentrated
FROM topics LEFT JOIN finding_counts USING (topic)
ORDER BY turn;
