-- How many servers does the registry list, and how are they offered? Unit: listings that are not deleted.
SELECT
    count(*) AS listed,
    count(*) FILTER (WHERE remote_count > 0) AS with_remote,
    count(*) FILTER (WHERE remote_count = 0 AND package_count > 0) AS only_packages,
    count(*) FILTER (WHERE remote_count = 0 AND package_count = 0) AS neither,
    count(auth) AS answered,
    (SELECT count(*) FROM endpoints) AS endpoints,
    (SELECT count(*) FROM servers WHERE status = 'deleted') AS deleted
FROM servers
WHERE status <> 'deleted';
