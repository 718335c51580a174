-- How many sites stand behind each number? Units: sites, listings and fields. `largest_` is of the one site with the most.
-- A finding that accuses is counted by site alone, and so is one whose size would tell the size of such a finding.
WITH topics (turn, topic, in_full) AS (
    VALUES (1, 'credentials', 1), (2, 'required', 1), (3, 'masked', 1), (4, 'with_alternative', 1), (5, 'own_key', 0),
        (6, 'unknown_owner', 0), (7, 'third_party', 0), (8, 'known_issuer', 0), (9, 'unknown_issuer', 0), (10, 'steering', 0)
)
SELECT
    topic,
    coalesce(sites, 0) AS sites,
    CASE WHEN in_full = 1 THEN coalesce(servers, 0) END AS servers,
    CASE WHEN in_full = 1 THEN coalesce(findings, 0) END AS findings,
    CASE WHEN turn <= 3 THEN coalesce(largest_findings, 0) END AS largest_findings,
    CASE WHEN turn <= 3 THEN coalesce(largest_servers, 0) END AS largest_servers,
    CASE WHEN in_full = 1 THEN coalesce(CAST(concentrated AS INTEGER), 0) END AS concentrated
FROM topics LEFT JOIN finding_counts USING (topic)
ORDER BY turn;
