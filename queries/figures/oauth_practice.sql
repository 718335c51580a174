-- What do the authorization servers offer? Unit: OAuth endpoints; the practices are of `with_metadata`.
SELECT
    count(*) AS endpoints,
    count(*) FILTER (WHERE found_by = 'challenge_only') AS unconfirmed,
    count(pkce_s256) AS with_metadata,
    count(*) FILTER (WHERE pkce_s256) AS pkce_s256,
    count(*) FILTER (WHERE dynamic_registration) AS dynamic_registration,
    count(*) FILTER (WHERE client_id_metadata) AS client_id_metadata,
    count(*) FILTER (WHERE issuer_match = 'different') AS issuer_differs,
    count(meets_spec) AS judged_by_spec,
    count(*) FILTER (WHERE meets_spec) AS meets_spec,
    count(*) FILTER (WHERE iss_parameter) AS iss_parameter
FROM oauth;
