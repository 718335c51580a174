-- Why did each headline change since the previous census? `was` and the four parts sum to `is_now`.
SELECT headline, "old" AS was, by_rules, by_listing, by_behaviour, by_visibility, "new" AS is_now
FROM headline_changes
ORDER BY headline;
