-- How many servers changed their tools since the previous census? Unit: servers whose tools were read whole both times.
-- No row without a previous census. `with_new_finding` is null where it is unknown or withheld.
SELECT
    servers_compared,
    servers_compared_in_part AS compared_in_part,
    (SELECT count(DISTINCT server) FROM tool_changes) AS changed,
    (SELECT count(DISTINCT server) FROM tool_changes WHERE same_version) AS without_new_version,
    (SELECT count(DISTINCT server) FROM tool_changes WHERE server NOT IN (SELECT server FROM tool_changes WHERE NOT digits_only)) AS in_digits_only,
    servers_with_new_finding AS with_new_finding,
    (SELECT count(DISTINCT tool_changes.server) FROM tool_changes JOIN disclosures ON id = disclosure AND disclosures.server = tool_changes.server WHERE named) AS with_named_finding,
    operators_changed AS operators
FROM tool_change_counts;
