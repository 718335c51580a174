-- Which tools gained a finding since the previous census? Unit: changes. A publication has only the named ones.
SELECT server, tool, new_finding, same_version, "old", "new"
FROM tool_changes
WHERE new_finding IS NOT NULL
ORDER BY new_finding <> 'hidden_instruction', server, tool;
