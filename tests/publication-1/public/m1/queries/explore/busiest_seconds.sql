-- Checking our own conduct: the most requests that each site got in one second.
SELECT site, max(requests) AS peak, sum(requests) AS requests
FROM (SELECT site, count(*) AS requests FROM requests WHERE stage = 'probe' GROUP BY site, epoch_second)
GROUP BY ALL
ORDER BY peak DESC, site
LIMIT 25;
