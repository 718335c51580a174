-- For which servers may someone else now answer? Unit: server and name. Keep the result to yourself; a publication has none.
SELECT server, asset, name, status, evidence
FROM ownership
WHERE status IN ('changed_hands', 'no_record', 'expired')
ORDER BY status, server, asset;
