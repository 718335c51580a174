-- Why did each headline change since the previous census? `was` and the four parts sum to `is_now`.
WITH first_headlines (turn, headline) AS (
    VALUES (1, 'servers'), (2, 'endpoints'), (3, 'answered'), (4, 'open'), (5, 'oauth'), (6, 'other'), (7, 'tools')
)
SELECT headline, "old" AS was, by_rules, by_listing, by_behaviour, by_visibility, "new" AS is_now
FROM headline_changes LEFT JOIN first_headlines USING (headline)
ORDER BY coalesce(turn, 8), headline;
