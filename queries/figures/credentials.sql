-- How many tool arguments ask for a credential? Unit: fields, one for each endpoint, tool and pointer.
SELECT
    count(*) AS fields,
    (SELECT count(*) FROM (SELECT DISTINCT url, tool FROM credential_fields) AS asking) AS tools,
    count(DISTINCT url) AS endpoints,
    (SELECT count(DISTINCT server) FROM remotes WHERE url IN (SELECT url FROM credential_fields)) AS servers,
    count(*) FILTER (WHERE required) AS required,
    count(*) FILTER (WHERE masked) AS masked,
    (SELECT coalesce(max(findings), 0) FROM finding_counts WHERE topic = 'in_header') AS in_header,
    (SELECT coalesce(max(findings), 0) FROM finding_counts WHERE topic = 'with_alternative') AS with_alternative,
    (SELECT coalesce(max(findings), 0) FROM finding_counts WHERE topic = 'added_by_review') AS added_by_review,
    (SELECT count(*) FROM excluded_fields WHERE reason = 'reviewer_rejected') AS rejected_by_review,
    (SELECT count(*) FROM excluded_fields) AS set_aside,
    (SELECT count(DISTINCT site) FROM endpoints WHERE url IN (SELECT url FROM credential_fields)) AS sites,
    (SELECT count(DISTINCT site) FROM endpoints WHERE tool_count > 0) AS sites_with_tools,
    (SELECT count(DISTINCT server) FROM remotes JOIN endpoints USING (url) WHERE tool_count > 0) AS servers_with_tools
FROM credential_fields;
