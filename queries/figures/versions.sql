-- How often do servers publish, and what do their versions change? Unit: listings, deleted ones included, and versions.
-- Each count is 0 unless the census read every version. `median_days` is the lower median of the gaps between versions.
SELECT
    count(*) AS versions,
    count(DISTINCT server) AS servers,
    count(*) FILTER (WHERE number = 2) AS republished,
    (
        SELECT min(days)
        FROM (
            SELECT days_since_previous AS days, row_number() OVER (ORDER BY days_since_previous) AS place, count(*) OVER () AS gaps
            FROM versions WHERE days_since_previous IS NOT NULL
        ) AS ranked
        WHERE place * 2 >= gaps
    ) AS median_days,
    count(DISTINCT server) FILTER (WHERE CAST(moved AS TEXT) LIKE '%host%') AS moved_host,
    count(DISTINCT server) FILTER (WHERE CAST(moved AS TEXT) LIKE '%package%') AS moved_package,
    count(DISTINCT server) FILTER (WHERE CAST(moved AS TEXT) LIKE '%repository%') AS moved_repository,
    count(DISTINCT server) FILTER (WHERE CAST(moved AS TEXT) LIKE '%secret%') AS began_asking
FROM versions
WHERE number IS NOT NULL;
