-- Does the hosting platform go with the way of authenticating? Unit: endpoints that answered.
SELECT platform, count(*) AS answered, countif(auth = 'open') AS "open", countif(auth = 'oauth') AS oauth, countif(auth = 'other') AS other
FROM endpoints
WHERE auth IS NOT NULL
GROUP BY ALL
ORDER BY answered DESC, platform
LIMIT 25;
