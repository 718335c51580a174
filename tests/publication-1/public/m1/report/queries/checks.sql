-- How did each trust check end? Unit: listings. Each row sums to all that are listed.
SELECT
    check_id,
    max(weight) AS weight,
    count(*) FILTER (WHERE result = 'pass') AS pass,
    count(*) FILTER (WHERE result = 'fail') AS fail,
    count(*) FILTER (WHERE result = 'skip') AS skip,
    count(*) FILTER (WHERE result = 'error') AS error
FROM checks
GROUP BY check_id
ORDER BY 2 DESC, 1;
