-- Which advisories concern the most servers? Unit: listings.
SELECT source_url AS advisory, count(*) AS servers, min(evidence) AS example
FROM checks
WHERE check_id = 'advisories' AND result = 'fail'
GROUP BY ALL
ORDER BY servers DESC, advisory;
