-- Who are the ten largest publishers? Unit: listings that are not deleted.
SELECT publisher, count(*) AS servers, (SELECT count(*) FROM servers WHERE status <> 'deleted') AS listed
FROM servers
WHERE status <> 'deleted'
GROUP BY publisher, github_namespace
ORDER BY 2 DESC, 1
LIMIT 10;
