-- How are the scores spread? Unit: listings with a score. A score over few checks says little, so those stand apart.
WITH bands (score_band) AS (VALUES (0), (10), (20), (30), (40), (50), (60), (70), (80), (90))
SELECT
    score_band AS band,
    count(*) FILTER (WHERE weight_run >= 60) AS enough_evidence,
    count(*) FILTER (WHERE weight_run < 60) AS little_evidence
FROM bands LEFT JOIN scores USING (score_band)
GROUP BY 1
ORDER BY 1 DESC;
