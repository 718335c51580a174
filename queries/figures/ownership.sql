-- For how many servers may someone else now answer? Unit: listings, each once in a row. The first row is of all kinds of
-- name together. Empty without --check-ownership.
SELECT coalesce(asset, 'any') AS asset, servers, changed_hands + no_record + expired AS at_risk, changed_hands, no_record, expired,
    "unknown", "owned"
FROM ownership_counts
ORDER BY ownership_counts.asset IS NOT NULL, 1;
