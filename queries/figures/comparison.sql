-- Cremit's census of 6-7 October 2026 beside this one. `difference` is null where the two are not counted alike, and
-- in every row unless this is a whole census of the official registry.
WITH
listed AS (SELECT publisher, github_namespace, remote_count FROM servers WHERE status <> 'deleted'),
accounts AS (SELECT count(*) AS listings FROM listed WHERE github_namespace GROUP BY publisher),
ours (measure, value) AS (
    SELECT 'servers', count(*) FROM listed
    UNION ALL SELECT 'remote_servers', count(*) FROM listed WHERE remote_count > 0
    UNION ALL SELECT 'urls', count(*) FROM endpoints
    UNION ALL SELECT 'answered', count(auth) FROM endpoints
    UNION ALL SELECT 'open', count(*) FROM endpoints WHERE auth = 'open'
    UNION ALL SELECT 'oauth', count(*) FROM endpoints WHERE auth = 'oauth'
    UNION ALL SELECT 'other', count(*) FROM endpoints WHERE auth = 'other'
    UNION ALL SELECT 'first_reply_answered', count(first_reply_auth) FROM endpoints
    UNION ALL SELECT 'first_reply_open', count(*) FROM endpoints WHERE first_reply_auth = 'open'
    UNION ALL SELECT 'first_reply_oauth', count(*) FROM endpoints WHERE first_reply_auth = 'oauth'
    UNION ALL SELECT 'first_reply_other', count(*) FROM endpoints WHERE first_reply_auth = 'other'
    UNION ALL SELECT 'with_tools', count(*) FROM endpoints WHERE tool_count > 0
    UNION ALL SELECT 'tools', coalesce(sum(tool_count), 0) FROM endpoints
    UNION ALL SELECT 'names_alone', coalesce(sum(names_alone_count), 0) FROM tools
    UNION ALL SELECT 'credential_fields', count(*) FROM credential_fields
    UNION ALL SELECT 'credential_tools', count(*) FROM (SELECT DISTINCT url, tool FROM credential_fields) AS asking
    UNION ALL SELECT 'credential_servers', count(DISTINCT server) FROM remotes WHERE url IN (SELECT url FROM credential_fields)
    UNION ALL SELECT 'masked', count(*) FROM credential_fields WHERE masked
    UNION ALL SELECT 'required', count(*) FROM credential_fields WHERE required
    UNION ALL SELECT 'look_alikes', count(*) FROM excluded_fields
    UNION ALL SELECT 'third_party_servers', count(DISTINCT server) FROM disclosures WHERE named AND finding = 'third_party'
    UNION ALL SELECT 'github_servers', coalesce(sum(listings), 0) FROM accounts
    UNION ALL SELECT 'github_accounts', count(*) FROM accounts
    UNION ALL SELECT 'largest_account', coalesce(max(listings), 0) FROM accounts
    UNION ALL SELECT 'brand_servers', count(DISTINCT server) FROM brand_mentions
    UNION ALL SELECT 'brands', count(DISTINCT brand) FROM brand_mentions
    UNION ALL SELECT 'official_brand_servers', count(DISTINCT server) FROM brand_mentions WHERE official
)
SELECT
    measure,
    theirs.value AS cremit,
    ours.value AS ours,
    CAST(comparable AS INTEGER) AS comparable,
    CASE WHEN comparable AND official_registry AND complete AND NOT partial THEN ours.value - theirs.value END AS difference
FROM reference_figures AS theirs JOIN ours USING (measure) CROSS JOIN about
WHERE source = 'cremit'
ORDER BY theirs.position;
