-- Where else do listings ask for secrets? Unit: listings; one may count in several rows.
SELECT place, count(DISTINCT server) AS servers
FROM declared_secrets
GROUP BY place
ORDER BY 2 DESC, 1;
