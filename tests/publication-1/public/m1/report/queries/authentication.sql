-- How do the endpoints that answered authenticate? Unit: distinct URLs. The four `open_` parts sum to `open`.
WITH answered AS (
    SELECT
        auth,
        auth_detail,
        CASE
            WHEN auth <> 'open' THEN NULL
            WHEN auth_detail = 'list_refused' THEN 'refused'
            WHEN declares_secret_header THEN 'secret_header'
            WHEN auth_detail = 'open_listing' THEN 'listed'
            ELSE 'no_list'
        END AS part
    FROM endpoints
    WHERE auth IS NOT NULL
)
SELECT
    count(*) AS answered,
    count(*) FILTER (WHERE auth = 'open') AS "open",
    count(*) FILTER (WHERE auth = 'oauth') AS oauth,
    count(*) FILTER (WHERE auth = 'other') AS other,
    count(*) FILTER (WHERE part = 'listed') AS open_listed,
    count(*) FILTER (WHERE part = 'secret_header') AS open_secret_header,
    count(*) FILTER (WHERE part = 'refused') AS open_refused,
    count(*) FILTER (WHERE part = 'no_list') AS open_no_list,
    count(*) FILTER (WHERE auth_detail = 'metadata_unreachable') AS other_unsure,
    count(*) FILTER (WHERE auth_detail = 'sign_in_redirect') AS other_sign_in
FROM answered;
