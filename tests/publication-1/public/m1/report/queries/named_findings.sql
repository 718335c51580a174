-- Which servers are named, for what, and what did they answer? One row for each server and finding, the featured first.
SELECT
    server, finding, tool, tools, field, service, rule, quotation, notified_on, reply, fixed_on,
    CAST(feature AS INTEGER) AS feature
FROM disclosures
WHERE named
ORDER BY feature DESC, finding, server, id;
