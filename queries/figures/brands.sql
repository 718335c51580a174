-- How many server names mention each brand, and how many does the brand publish itself? Unit: listings.
SELECT brand, count(*) AS servers, count(*) FILTER (WHERE official) AS official, count(*) FILTER (WHERE NOT official) AS by_others,
    (SELECT count(DISTINCT server) FROM brand_mentions) AS all_servers
FROM brand_mentions
GROUP BY brand
ORDER BY 2 DESC, 1;
