-- Where else do listings ask for secrets? Unit: listings; one may count in several rows.
-- `unmarked` are those with a secret there that lacks `isSecret`, and was found by its name.
SELECT place, count(DISTINCT server) AS servers, count(DISTINCT server) FILTER (WHERE NOT marked) AS unmarked,
    (SELECT count(*) FROM servers WHERE status <> 'deleted') AS listed
FROM declared_secrets
GROUP BY place
ORDER BY 2 DESC, 1;
