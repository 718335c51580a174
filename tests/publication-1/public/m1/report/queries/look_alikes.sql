-- Why were fields that look like credentials set aside? Unit: fields.
SELECT reason, count(*) AS fields
FROM excluded_fields
GROUP BY reason
ORDER BY 2 DESC, 1;
