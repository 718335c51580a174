-- How often do tools carry each annotation? Unit: tools. A missing hint is null, not false.
SELECT hint, countif(given = 'true') AS "true", countif(given = 'false') AS "false", countif(given = 'absent') AS absent
FROM (UNPIVOT (SELECT coalesce(COLUMNS('.*_hint')::VARCHAR, 'absent') FROM tools) ON COLUMNS(*) INTO NAME hint VALUE given)
GROUP BY ALL
ORDER BY hint;
