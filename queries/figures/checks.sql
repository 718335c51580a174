-- How did each trust check end? Unit: listings. Each row sums to all that are listed.
-- Of the two checks that accuse, a publication withholds the results of some listings, passes among them.
WITH accusing (check_id) AS (VALUES ('hidden_instructions'), ('package_name')),
ids AS (SELECT check_id FROM checks UNION SELECT check_id FROM accusing WHERE EXISTS (SELECT 1 FROM scores)),
shown AS (SELECT check_id, result FROM checks WHERE server IS NOT NULL OR check_id NOT IN (SELECT check_id FROM accusing)),
weights AS (SELECT check_id, max(weight) AS weight FROM checks GROUP BY check_id)
SELECT
    check_id,
    max(weight) AS weight,
    count(*) FILTER (WHERE result = 'pass') AS pass,
    count(*) FILTER (WHERE result = 'fail') AS fail,
    count(*) FILTER (WHERE result = 'skip') AS skip,
    count(*) FILTER (WHERE result = 'error') AS error,
    (SELECT count(*) FROM scores) - count(result) AS withheld
FROM ids LEFT JOIN weights USING (check_id) LEFT JOIN shown USING (check_id)
GROUP BY check_id
ORDER BY 2 DESC NULLS LAST, 1;
