-- How many servers have each finding? Unit: listed servers whose endpoints gave their tools, and their sites.
-- `flagged` is by the rules alone. `estimate`, `low` and `high` (95%) are from the reviewed sample, and null without one.
WITH questions (turn, question) AS (VALUES (1, 'credential'), (2, 'third_party'), (3, 'steering'), (4, 'hidden_instruction'))
SELECT
    question, population, population_sites, flagged, flagged_sites, sampled, estimate, low, high,
    previous_population, previous_estimate, direction,
    CAST(concentrated AS INTEGER) AS concentrated
FROM questions JOIN estimates USING (question)
ORDER BY turn;
