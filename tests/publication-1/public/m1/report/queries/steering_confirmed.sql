-- Which servers steer the model? Only what is confirmed and not held is named. One row for each server and sentence.
SELECT server, min(tool) AS tool, count(DISTINCT tool) AS tools, rule, excerpt AS quotation
FROM text_findings
WHERE finding = 'steering' AND disclosure IN (SELECT id FROM disclosures WHERE named)
GROUP BY server, rule, excerpt
ORDER BY server, rule, excerpt;
