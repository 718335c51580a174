-- What changed since the previous census, with both judged by today's rules? The unit is named by each row.
SELECT change, count(*) AS total FROM changes GROUP BY change
UNION ALL
SELECT 'server_staying', "new" - (SELECT count(*) FROM changes WHERE change = 'server_new') FROM headline_changes WHERE headline = 'servers'
ORDER BY 2 DESC, 1;
