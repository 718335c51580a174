-- What was sent to the servers? Unit: requests.
SELECT coalesce(rpc_method, http_method) AS method, count(*) AS requests
FROM requests
WHERE stage = 'probe'
GROUP BY 1
ORDER BY 2 DESC, 1;
