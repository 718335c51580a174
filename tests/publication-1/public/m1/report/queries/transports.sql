-- Which transport and handshake do open endpoints speak? Unit: distinct URLs.
SELECT
    count(*) AS endpoints,
    count(*) FILTER (WHERE transport = 'streamable-http') AS streamable_http,
    count(*) FILTER (WHERE transport = 'sse') AS sse,
    count(*) FILTER (WHERE era = 'modern') AS stateless_only,
    count(*) FILTER (WHERE era = 'legacy' AND speaks_stateless IS NOT NULL) AS asked_for_dual,
    count(*) FILTER (WHERE era = 'legacy' AND speaks_stateless) AS dual
FROM endpoints
WHERE outcome = 'ok';
