-- Do older listings earn the mark more often? Unit: listings, by the month of their first version.
SELECT strftime(first_published AT TIME ZONE 'UTC', '%Y-%m') AS first_month, count(*) AS servers, count(*) FILTER (WHERE verified) AS verified, median(version_count) AS median_versions
FROM servers JOIN scores ON server = name
WHERE first_published IS NOT NULL
GROUP BY ALL
ORDER BY 1;
