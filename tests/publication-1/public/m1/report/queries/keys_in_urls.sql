-- How many listed URLs hold what looks like a key? Units: distinct URLs and listings. None was contacted.
SELECT coalesce(max(findings), 0) AS urls, coalesce(max(servers), 0) AS servers
FROM finding_counts
WHERE topic = 'key_in_url';
