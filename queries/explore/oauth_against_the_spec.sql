-- What keeps OAuth endpoints from the musts of 2026-07-28? Unit: endpoints. Null is unknown.
SELECT meets_spec, found_by, issuer_match, pkce_s256, iss_parameter, count(*) AS endpoints, max(len(scopes)) AS most_scopes
FROM oauth
GROUP BY ALL
ORDER BY endpoints DESC, meets_spec;
