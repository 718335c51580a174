-- Which named findings came with a change since the previous census? One row for each finding, with its first server and tool.
WITH turned AS (
    SELECT
        tool_changes.server, tool_changes.tool, change, new_finding, quotation,
        CAST(same_version AS INTEGER) AS same_version,
        row_number() OVER (PARTITION BY id ORDER BY tool_changes.server, tool_changes.tool NULLS FIRST, url, identifier, change) AS place
    FROM tool_changes JOIN disclosures ON id = disclosure AND disclosures.server = tool_changes.server
    WHERE named
)
SELECT server, tool, change, new_finding, quotation, same_version
FROM turned
WHERE place = 1
ORDER BY new_finding <> 'hidden_instruction', new_finding <> 'third_party', server, tool NULLS FIRST, change, quotation;
