-- Which kinds of credential are asked for? Unit: fields.
SELECT kind, count(*) AS fields, count(*) FILTER (WHERE required) AS required, count(*) FILTER (WHERE masked) AS masked
FROM credential_fields
GROUP BY kind
ORDER BY 2 DESC, 1;
