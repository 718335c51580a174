-- Which authorization servers do the most endpoints rely on, and what do they advertise? Unit: endpoints.
SELECT issuer, count(*) AS endpoints, bool_and(pkce_s256) AS pkce_s256, bool_and(dynamic_registration) AS dynamic_registration
FROM oauth
WHERE issuer IS NOT NULL
GROUP BY ALL
ORDER BY endpoints DESC, issuer
LIMIT 25;
