-- Whose keys are asked for, and what did review make of it? Unit: distinct fields of a site.
SELECT
    service,
    count(*) AS candidates,
    count(*) FILTER (WHERE review <> 'unreviewed') AS reviewed,
    count(*) FILTER (WHERE review = 'confirmed') AS confirmed,
    count(*) FILTER (WHERE review = 'rejected') AS rejected,
    count(*) FILTER (WHERE review = 'unreviewed') AS unreviewed
FROM review_items
WHERE question = 'third_party'
GROUP BY service
ORDER BY 2 DESC, 1;
