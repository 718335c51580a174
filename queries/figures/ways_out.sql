-- On how many sites can one server, by our rules, both read private data and carry it out? On how many does that server
-- also take a secret as an argument? Unit: the sites whose endpoints gave their tools.
WITH listing AS (
    SELECT server, url, coalesce(site, url) AS site FROM remotes JOIN endpoints USING (url) WHERE tool_count > 0
),
with_a_way_out AS (
    SELECT server, site FROM listing
    WHERE url IN (SELECT url FROM capabilities WHERE capability = 'reads_private')
    INTERSECT
    SELECT server, site FROM listing
    WHERE url IN (SELECT url FROM capabilities WHERE capability IN ('sends_messages', 'reaches_web', 'runs_code'))
),
asking_too AS (
    SELECT server, site FROM with_a_way_out
    INTERSECT
    SELECT server, site FROM listing WHERE url IN (SELECT url FROM credential_fields)
)
SELECT
    (SELECT count(DISTINCT site) FROM listing) AS sites_with_tools,
    (SELECT count(DISTINCT site) FROM with_a_way_out) AS sites,
    (SELECT count(DISTINCT site) FROM asking_too) AS asking_sites;
