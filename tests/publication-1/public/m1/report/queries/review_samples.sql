-- What did reviewers make of the random samples? Unit: distinct fields, weighted by their copies.
-- `squares` gives the effective size of a weighted sample.
WITH samples (turn, name) AS (VALUES (1, 'flagged'), (2, 'look_alike'), (3, 'other'))
SELECT
    name AS "sample",
    count(review) AS drawn,
    count(*) FILTER (WHERE review <> 'unreviewed') AS reviewed,
    count(*) FILTER (WHERE review = 'confirmed') AS confirmed,
    coalesce(sum(copies) FILTER (WHERE review <> 'unreviewed'), 0) AS reviewed_copies,
    coalesce(sum(copies) FILTER (WHERE review = 'confirmed'), 0) AS confirmed_copies,
    coalesce(sum(copies * copies) FILTER (WHERE review <> 'unreviewed'), 0) AS squares
FROM samples LEFT JOIN review_items ON review_items."sample" = samples.name
GROUP BY turn, name
ORDER BY turn;
