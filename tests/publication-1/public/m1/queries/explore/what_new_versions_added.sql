-- Which packages gained an e-mail address, an install script or a secret variable since the last census? Unit: facts.
-- These are leads to read by hand, and no findings. A publication has none of them.
SELECT server, identifier, fact, value, file, line
FROM package_facts
WHERE fact IN ('new_address', 'new_install_script', 'new_secret')
ORDER BY fact, server, value;
