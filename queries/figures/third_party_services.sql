-- Whose keys are asked for? Unit: sites, without those that review has cleared.
-- An issuer could point to its few askers, so it is named only when five sites ask for its keys, or a named finding does.
SELECT detail AS service, sites, confirmed_sites, CAST(service_known AS INTEGER) AS is_known,
    (SELECT coalesce(max(sites), 0) FROM finding_counts WHERE topic = 'third_party') AS all_sites
FROM finding_counts
WHERE topic = 'issuer' AND detail IS NOT NULL AND (sites >= 5 OR detail IN (SELECT service FROM disclosures WHERE named))
ORDER BY 2 DESC, 1;
