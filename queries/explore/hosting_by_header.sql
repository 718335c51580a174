-- What do endpoints say that they run on? Unit: sites that answered; one with several kinds counts in each.
-- `Server` names the outermost proxy, and anyone can leave a header out or make it up. Null is no header.
SELECT lower(regexp_extract(server_header, '^[^/(]*')).trim() AS server,
       lower(regexp_extract(powered_by, '^[^/(]*')).trim() AS framework,
       count(DISTINCT site) AS sites,
       count(*) AS endpoints,
       count(DISTINCT site) FILTER (auth = 'open') AS sites_with_an_open_handshake
FROM endpoints
WHERE auth IS NOT NULL
GROUP BY ALL
ORDER BY sites DESC, server, framework
LIMIT 25;
