-- How did the crawler behave towards the servers? Unit: requests. The peak is within one second of the clock, at one site.
SELECT
    count(*) AS requests,
    count(DISTINCT site) AS sites,
    count(*) FILTER (WHERE rpc_method = 'tools/call') AS tool_calls,
    count(*) FILTER (WHERE status = 429) AS told_to_wait,
    (
        SELECT coalesce(max(sent), 0)
        FROM (SELECT count(*) AS sent FROM requests WHERE stage = 'probe' GROUP BY site, epoch_second) AS seconds
    ) AS peak_rate,
    (SELECT count(*) FROM endpoints WHERE outcome = 'skipped_opt_out') AS opted_out,
    (SELECT max(rate) FROM about) AS rate
FROM requests
WHERE stage = 'probe';
