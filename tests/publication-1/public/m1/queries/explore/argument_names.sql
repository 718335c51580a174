-- Reading inside the schemas: the commonest top-level arguments. Unit: tools.
SELECT argument, count(*) AS tools
FROM (SELECT unnest(json_keys(input_schema, '$.properties')) AS argument FROM tools WHERE schema_status = 'read')
GROUP BY ALL
ORDER BY tools DESC, argument
LIMIT 50;
