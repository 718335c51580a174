-- Which revision did open endpoints agree to? Unit: distinct URLs. Beyond the eight commonest, the rest are one row.
WITH commonest AS (
    SELECT protocol_version FROM endpoints WHERE protocol_version IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 8
)
SELECT
    CASE WHEN protocol_version IN (SELECT protocol_version FROM commonest) THEN protocol_version ELSE 'other_or_none' END AS revision,
    count(*) AS endpoints
FROM endpoints
WHERE outcome = 'ok'
GROUP BY 1
ORDER BY 2 DESC, 1;
