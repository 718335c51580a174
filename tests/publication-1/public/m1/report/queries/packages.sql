-- How many packages could be read, and how do they take their secrets? Unit: a server's npm or PyPI package.
-- The columns from `with_tools` on are of those that were read; `with_credentials` is of `with_tools`.
WITH asking AS (SELECT DISTINCT server, identifier FROM package_credential_fields),
facts AS (SELECT DISTINCT server, identifier, fact FROM package_facts),
configured AS (SELECT DISTINCT server, package AS identifier FROM declared_secrets WHERE package IS NOT NULL)
SELECT
    count(*) AS packages,
    count(*) FILTER (WHERE archive_status = 'read') AS were_read,
    count(tool_count) AS with_tools,
    coalesce(sum(tool_count), 0) AS tools,
    (SELECT count(*) FROM asking) AS with_credentials,
    count(configured.server) FILTER (WHERE archive_status = 'read') AS declare_a_secret,
    (SELECT count(*) FROM facts WHERE fact = 'undeclared_secret') AS undeclared_secret,
    (SELECT count(*) FROM facts WHERE fact = 'install_script') AS install_script
FROM package_archives
LEFT JOIN configured ON configured.server = package_archives.server AND configured.identifier = package_archives.identifier;
