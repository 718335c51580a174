-- How many sites ask for a key that another service issues? Unit: sites, without those that review has cleared.
-- What is confirmed is counted as such while it is still held. Servers are counted only where they are named.
SELECT
    coalesce(max(sites), 0) AS sites,
    coalesce(max(confirmed_sites), 0) AS confirmed_sites,
    (SELECT count(DISTINCT server) FROM disclosures WHERE named AND finding = 'third_party') AS named_servers
FROM finding_counts
WHERE topic = 'third_party';
