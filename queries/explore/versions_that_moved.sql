-- Which versions moved to another host, package or repository, or began to ask for a secret? Unit: versions.
SELECT server, version, published_month, moved, hosts, packages, repository
FROM versions
WHERE len(moved) > 0
ORDER BY published_at DESC, server;
