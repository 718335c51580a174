-- How do servers steer the model? Unit: sites, whether or not they listed a tool; one may count in several rows.
SELECT detail AS rule, sites, confirmed_sites,
    (SELECT coalesce(max(sites), 0) FROM finding_counts WHERE topic = 'steering') AS all_sites
FROM finding_counts
WHERE topic = 'steering_rule'
ORDER BY sites DESC, rule;
