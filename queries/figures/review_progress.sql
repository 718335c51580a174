-- How many findings that could name a server await review? Unit: distinct findings of an operator.
SELECT count(*) FILTER (WHERE review = 'unreviewed') AS waiting, count(*) AS findings
FROM review_items
WHERE question IN ('third_party', 'hidden_instruction', 'package_name', 'steering');
