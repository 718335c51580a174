-- What became of each archive? Unit: a server's npm or PyPI package.
SELECT archive_status, count(*) AS packages, count(tool_count) AS with_tools
FROM package_archives
GROUP BY archive_status
ORDER BY 2 DESC, 1;
