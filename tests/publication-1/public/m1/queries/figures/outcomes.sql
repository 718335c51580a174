-- How did each handshake end? Unit: distinct URLs.
SELECT coalesce(outcome, 'not_probed') AS outcome, count(*) AS endpoints
FROM endpoints
GROUP BY 1
ORDER BY 2 DESC, 1;
