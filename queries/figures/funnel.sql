-- What became of the endpoints? Unit: distinct URLs. The six parts, from `answered` to `not_probed`, sum to `endpoints`.
WITH parts AS (
    SELECT
        count(*) AS endpoints,
        count(auth) AS answered,
        count(*) FILTER (WHERE outcome IN ('payment_required', 'rate_limited', 'blocked')) AS turned_away,
        count(*) FILTER (WHERE outcome IN ('not_mcp', 'rpc_error', 'http_error', 'too_large')) AS no_handshake,
        count(*) FILTER (WHERE outcome IN ('dns_error', 'connect_error', 'tls_error', 'timeout')) AS unreachable,
        count(*) FILTER (WHERE outcome LIKE 'skipped%') AS skipped,
        count(*) - count(outcome) AS not_probed,
        count(*) FILTER (WHERE outcome = 'blocked') AS blocked
    FROM endpoints
)
SELECT
    endpoints, answered, turned_away, no_handshake, unreachable, skipped, not_probed,
    endpoints - skipped - not_probed AS tried,
    -- A firewall, a resolver or a TLS proxy on our side makes most of those that we tried look dead or blocked.
    CAST(unreachable + blocked >= 3 AND 2 * (unreachable + blocked) > endpoints - skipped - not_probed AS INTEGER) AS suspects_own_network
FROM parts;
