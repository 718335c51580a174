-- How many servers now say that they move money, send messages, run code or delete, and did not in the previous census?
-- Unit: servers whose tools were read whole both times, by the same rules. `compared` is null where gains are unknown.
SELECT
    count(DISTINCT server) AS servers,
    (SELECT max(servers_compared_for_gains) FROM tool_change_counts) AS compared
FROM capability_gains;
