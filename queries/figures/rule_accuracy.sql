-- How often are the credential rules wrong, on the corpus that they were written on, and (`held_out_`) on unseen servers?
-- Unit: distinct fields of a server. Not of this census.
SELECT
    max(value) FILTER (WHERE measure = 'servers') AS servers,
    max(value) FILTER (WHERE measure = 'found') AS found,
    max(value) FILTER (WHERE measure = 'wrong') AS wrong,
    max(value) FILTER (WHERE measure = 'missed') AS missed,
    max(value) FILTER (WHERE measure = 'held_out_found') AS held_out_found,
    max(value) FILTER (WHERE measure = 'held_out_servers') AS held_out_servers,
    sum(value) FILTER (WHERE measure IN ('held_out_found', 'held_out_wrong')) AS held_out_flagged,
    sum(value) FILTER (WHERE measure IN ('held_out_found', 'held_out_missed')) AS held_out_real
FROM reference_figures
WHERE source = 'rules';
