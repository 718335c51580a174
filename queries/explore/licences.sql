-- Under which licences are the servers' repositories? Unit: listings with a readable repository.
SELECT coalesce(license, 'none found') AS license, count(*) AS servers
FROM repositories
GROUP BY ALL
ORDER BY 2 DESC, 1;
