-- Which servers are named, for what, and what did they answer? One row for each server and finding, the featured first.
SELECT
    server, finding, tool, tools, field, service, rule, quotation, notified_on, reply, fixed_on,
    CAST(feature AS INTEGER) AS feature,
    -- A package's name has no words of the server's to quote.
    CASE WHEN finding = 'package_name' THEN field || coalesce(' / ' || resembles, '') ELSE coalesce(quotation, field) END AS shown
FROM disclosures
WHERE named
ORDER BY feature DESC, finding, server, id;
