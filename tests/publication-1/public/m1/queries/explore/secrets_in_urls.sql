-- Which listings put a secret into the URL, where logs keep it? A `url_value` row holds somebody's key: do not publish it.
SELECT place, server, name, url
FROM declared_secrets
WHERE place IN ('url_template', 'url_value')
ORDER BY ALL;
