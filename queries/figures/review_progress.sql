-- How far has review come? One row of yes (1) and no (0).
SELECT
    CAST(
        EXISTS (SELECT 1 FROM estimates WHERE sampled > 0)
        OR EXISTS (SELECT 1 FROM accusation_counts WHERE confirmed_sites + unsure_sites + rejected_sites > 0)
        OR EXISTS (SELECT 1 FROM finding_counts WHERE topic = 'added_by_review')
        OR EXISTS (SELECT 1 FROM excluded_fields WHERE reason = 'reviewer_rejected')
    AS INTEGER) AS has_begun,
    CAST(EXISTS (SELECT 1 FROM disclosures WHERE state = 'unreviewed') AS INTEGER) AS some_wait,
    CAST(EXISTS (SELECT 1 FROM disclosures WHERE state IN ('held', 'fixed') AND NOT named) AS INTEGER) AS some_are_held,
    CAST(EXISTS (SELECT 1 FROM accusation_counts WHERE unsure_sites > 0) AS INTEGER) AS some_are_unsure;
