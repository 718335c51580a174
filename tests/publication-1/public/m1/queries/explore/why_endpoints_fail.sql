-- Why did endpoints not answer, in the finest terms that were recorded? Unit: endpoints.
SELECT outcome, failure, http_status, count(*) AS endpoints, min(trouble) AS example
FROM endpoints
WHERE auth IS NULL
GROUP BY ALL
ORDER BY endpoints DESC, outcome;
