-- How was this census taken? One row.
SELECT
    census, day, registry, rate, unreadable_entries, unreadable_parts, tool_version, rules_version, previous,
    lost_requests,
    (SELECT count(*) FROM checks WHERE result = 'error') AS check_errors,
    CAST(verified_known AS INTEGER) AS verified_known,
    CAST(official_registry AS INTEGER) AS official_registry,
    CAST(complete AS INTEGER) AS complete,
    CAST(partial AS INTEGER) AS partial,
    CAST(invented AS INTEGER) AS invented,
    CAST(evidence_asked AS INTEGER) AS evidence_asked,
    CAST(packages_read AS INTEGER) AS packages_read,
    CAST(rules_extended AS INTEGER) AS rules_extended
FROM about;
