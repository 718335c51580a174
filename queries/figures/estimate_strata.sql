-- What does each estimate rest on? Unit: sites. In a month that was sampled by server, `sites` is null and the rest count servers.
WITH questions (turn, question) AS (VALUES (1, 'credential'), (2, 'third_party'), (3, 'steering'), (4, 'hidden_instruction'))
SELECT question, stratum, sites, drawn, settled, confirmed
FROM questions JOIN estimate_strata USING (question)
ORDER BY turn, CASE stratum WHEN 'flagged' THEN 1 WHEN 'other_credential' THEN 2 ELSE 3 END;
