-- Whose keys are asked for? Units: sites, listings, and for review the distinct fields of a site. Ranked by sites.
-- An issuer could point to its few askers, so it is named only when five sites ask for its keys, or a named finding does.
WITH reviews AS (
    SELECT
        service,
        count(*) AS candidates,
        count(*) FILTER (WHERE review <> 'unreviewed') AS reviewed,
        count(*) FILTER (WHERE review = 'confirmed') AS confirmed,
        count(*) FILTER (WHERE review = 'rejected') AS rejected,
        count(*) FILTER (WHERE review = 'unreviewed') AS unreviewed
    FROM review_items
    WHERE question = 'third_party'
    GROUP BY service
)
SELECT service, candidates, reviewed, confirmed, rejected, unreviewed, servers, sites, CAST(service_known AS INTEGER) AS is_known,
    (SELECT coalesce(max(sites), 0) FROM finding_counts WHERE topic = 'third_party') AS all_sites
FROM finding_counts JOIN reviews ON service = detail
WHERE topic = 'issuer' AND (sites >= 5 OR service IN (SELECT service FROM disclosures WHERE named))
ORDER BY 8 DESC, 7 DESC, 1;
