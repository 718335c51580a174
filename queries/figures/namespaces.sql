-- How concentrated is publishing? Unit: listings that are not deleted.
WITH publishers AS (
    SELECT publisher, github_namespace, count(*) AS listed FROM servers WHERE status <> 'deleted' GROUP BY 1, 2
)
SELECT
    count(*) AS publishers,
    count(*) FILTER (WHERE listed = 1) AS with_one_server,
    coalesce(sum(listed) FILTER (WHERE github_namespace), 0) AS github_servers,
    count(*) FILTER (WHERE github_namespace) AS github_accounts,
    coalesce(max(listed), 0) AS largest,
    (SELECT coalesce(sum(listed), 0) FROM (SELECT listed FROM publishers ORDER BY listed DESC LIMIT 10) AS ten) AS ten_largest,
    coalesce(sum(listed), 0) AS all_listed
FROM publishers;
