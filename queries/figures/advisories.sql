-- How many servers install malware, or a package with a critical advisory? Unit: listings with an npm or PyPI package.
-- `unchecked` are those of which a service could not be asked.
SELECT
    (SELECT count(DISTINCT server) FROM packages WHERE lower(registry_type) IN ('npm', 'pypi')) AS servers,
    count(DISTINCT server) FILTER (WHERE malware) AS malware,
    count(DISTINCT server) FILTER (WHERE severity = 'critical' AND NOT malware) AS critical,
    (SELECT count(*) FROM checks WHERE check_id = 'advisories' AND result = 'error') AS unchecked
FROM advisories;
