-- What does the Verified mark leave open? Unit: Verified listings; one may count in several columns.
SELECT
    count(*) AS verified,
    count(*) FILTER (WHERE NOT tools_seen) AS tools_unseen,
    count(*) FILTER (WHERE weight_earned < weight_run) AS failed_a_check,
    count(*) FILTER (WHERE server IN (SELECT server FROM remotes WHERE url IN (SELECT url FROM credential_fields))) AS remote_asks_for_a_key,
    count(*) FILTER (WHERE server IN (SELECT server FROM package_credential_fields)) AS package_asks_for_a_key,
    (SELECT count(*) FROM servers WHERE status <> 'deleted') AS listed
FROM scores
WHERE verified;
