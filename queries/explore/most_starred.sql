-- Which servers do people use, going by stars, and how do they stand? Unit: listings.
-- Anyone can name any repository, so those that only claim theirs are left out.
SELECT server, repository, stars, mark
FROM repositories JOIN scores USING (server)
WHERE repository_tie <> 'claimed'
ORDER BY stars DESC NULLS LAST, server
LIMIT 50;
