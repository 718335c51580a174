-- How many sites have each finding? Unit: the sites of the listed servers whose endpoints gave their tools.
-- `flagged_sites` is by the rules alone. The estimates and their 95% intervals are from the reviewed sample, and null without one.
-- `flagged`, `estimate`, `low` and `high` count servers, and are null where the finding accuses.
WITH questions (turn, question, accuses) AS (
    VALUES (1, 'credential', 0), (2, 'third_party', 1), (3, 'steering', 1), (4, 'hidden_instruction', 1)
)
SELECT
    question, population_sites, flagged_sites, sampled, estimate_sites, low_sites, high_sites,
    population,
    CASE WHEN accuses = 0 THEN flagged END AS flagged,
    CASE WHEN accuses = 0 THEN estimate END AS estimate,
    CASE WHEN accuses = 0 THEN low END AS low,
    CASE WHEN accuses = 0 THEN high END AS high,
    shared_sites, shared_before, shared_now, direction
FROM questions JOIN estimates USING (question)
ORDER BY turn;
