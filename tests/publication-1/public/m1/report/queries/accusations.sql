-- The four findings that accuse: how many did the rules raise, and what did review make of them? Unit: distinct findings.
WITH questions (turn, question) AS (VALUES (1, 'third_party'), (2, 'hidden_instruction'), (3, 'package_name'), (4, 'steering'))
SELECT
    question,
    count(review) AS candidates,
    count(*) FILTER (WHERE review <> 'unreviewed') AS reviewed,
    count(*) FILTER (WHERE review = 'confirmed') AS confirmed
FROM questions LEFT JOIN review_items USING (question)
GROUP BY turn, question
ORDER BY turn;
