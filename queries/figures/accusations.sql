-- The findings that accuse: what has review made of them? Unit: operators, that is sites, and for a README or a package
-- its publisher. Each counts once in a row, under the first of `confirmed`, `unreviewed`, `unsure` and `rejected` that applies.
SELECT
    finding AS question,
    confirmed_sites AS confirmed,
    unreviewed_sites AS unreviewed,
    unsure_sites AS unsure,
    rejected_sites AS rejected,
    confirmed_sites + unsure_sites + rejected_sites AS reviewed
FROM accusation_counts
ORDER BY finding;
