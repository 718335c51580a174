-- In which month did each listing first appear, and how many versions were published in it? Unit: listings and
-- versions, deleted ones included. Empty unless the census read every version.
SELECT published_month AS month, count(*) FILTER (WHERE number = 1) AS new_listings, count(*) AS versions
FROM versions
WHERE number IS NOT NULL AND published_month IS NOT NULL
GROUP BY published_month
ORDER BY 1;
