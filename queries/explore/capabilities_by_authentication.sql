-- Does what tools say that they can do go with the way of authenticating? Unit: sites whose tools were seen.
-- A server that asks for credentials at the handshake shows no tools, so the classes here are those of open handshakes.
-- An open handshake does not show that a tool can be called. A site with endpoints of two classes counts in both.
WITH seen AS (
    SELECT url, site, CASE
        WHEN declares_secret_header THEN 'its listing declares a secret header'
        WHEN url IN (SELECT url FROM credential_fields) THEN 'a tool takes a credential'
        ELSE 'no sign of any'
    END AS authentication
    FROM endpoints
    WHERE tool_count > 0
)
SELECT authentication,
       count(DISTINCT site) AS sites,
       count(DISTINCT site) FILTER (capability = 'moves_money') AS moves_money,
       count(DISTINCT site) FILTER (capability = 'sends_messages') AS sends_messages,
       count(DISTINCT site) FILTER (capability = 'runs_code') AS runs_code,
       count(DISTINCT site) FILTER (capability = 'deletes') AS deletes,
       count(DISTINCT site) FILTER (capability = 'reaches_web') AS reaches_web,
       count(DISTINCT site) FILTER (capability = 'reads_private') AS reads_private,
       count(DISTINCT site) FILTER (capability = 'changes_state') AS changes_state
FROM seen LEFT JOIN capabilities USING (url)
GROUP BY ALL
ORDER BY sites DESC, authentication;
