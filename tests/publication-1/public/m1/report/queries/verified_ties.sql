-- What do the Verified marks rest on? Unit: Verified listings.
SELECT repository_tie, count(*) AS servers, count(*) FILTER (WHERE tools_seen) AS tools_seen
FROM scores
WHERE verified
GROUP BY 1
ORDER BY 2 DESC, 1;
