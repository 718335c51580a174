-- Which mark did servers get? Unit: listings. Few hosted servers can reach 60 points of evidence, so they stand apart.
-- `verified_strict` reads the 60 points as earned, and is a part of `verified`. Both are null where too little could be asked.
SELECT
    CASE WHEN hosted THEN 'hosted' WHEN package_count > 0 THEN 'packages' ELSE 'neither' END AS offered_as,
    count(*) AS servers,
    CASE WHEN (SELECT verified_known FROM about) THEN count(*) FILTER (WHERE mark = 'verified') END AS verified,
    CASE WHEN (SELECT verified_known FROM about) THEN count(*) FILTER (WHERE verified_strict) END AS verified_strict,
    count(*) FILTER (WHERE mark = 'failed') AS failed,
    count(*) FILTER (WHERE mark = 'undecided') AS undecided,
    count(*) FILTER (WHERE mark = 'too_little_evidence') AS too_little_evidence
FROM scores JOIN servers ON servers.name = scores.server
GROUP BY 1
ORDER BY 2 DESC, 1;
