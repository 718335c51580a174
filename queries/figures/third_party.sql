-- How many servers ask for a key that another service issues? Units: listings, fields and sites.
-- What is confirmed is counted as such while it is still held.
SELECT
    coalesce(max(servers), 0) AS servers,
    coalesce(max(confirmed_servers), 0) AS confirmed_servers,
    coalesce(max(findings), 0) AS fields,
    coalesce(max(sites), 0) AS sites,
    coalesce(max(confirmed_sites), 0) AS confirmed_sites,
    (SELECT count(DISTINCT server) FROM remotes JOIN endpoints USING (url) WHERE tool_count > 0) AS servers_with_tools
FROM finding_counts
WHERE topic = 'third_party';
