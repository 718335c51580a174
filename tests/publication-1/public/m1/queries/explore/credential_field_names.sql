-- What are credential fields called, and which rule found them? Sites count once, so that no gateway dominates.
SELECT lower(field) AS field, kind, rule, count(DISTINCT site) AS sites, count(*) AS fields
FROM credential_fields JOIN endpoints USING (url)
GROUP BY ALL
ORDER BY sites DESC, fields DESC, field
LIMIT 50;
