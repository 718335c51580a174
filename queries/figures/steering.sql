-- How do servers steer the model? Units: listings and sites; one may count in several rows. Ranked by sites.
SELECT detail AS rule, servers, sites, confirmed_servers,
    (SELECT coalesce(max(sites), 0) FROM finding_counts WHERE topic = 'steering') AS all_sites
FROM finding_counts
WHERE topic = 'steering_rule'
ORDER BY sites DESC, servers DESC, rule;
