-- Who asks for another service's key? Rows whose `review` is `unreviewed` are candidates: do not publish their names.
SELECT server, tool, field, service, service_named_by, required, alternative, review, description
FROM credential_fields JOIN remotes USING (url)
WHERE third_party
ORDER BY service, server, tool;
