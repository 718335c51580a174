-- What keeps servers from Verified, for hosted ones and for the others? Unit: listings.
SELECT hosted, mark, reason, count(*) AS servers
FROM scores
WHERE NOT verified
GROUP BY ALL
ORDER BY servers DESC, reason
LIMIT 30;
