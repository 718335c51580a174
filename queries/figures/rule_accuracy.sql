-- How often are the credential rules wrong on the development corpus? Unit: distinct fields of a server. Not of this census.
SELECT
    max(value) FILTER (WHERE measure = 'servers') AS servers,
    max(value) FILTER (WHERE measure = 'found') AS found,
    max(value) FILTER (WHERE measure = 'wrong') AS wrong,
    max(value) FILTER (WHERE measure = 'missed') AS missed
FROM reference_figures
WHERE source = 'rules';
