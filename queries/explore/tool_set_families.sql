-- Which sites serve nearly the same tools, as copies of one template do? Unit: sites. It needs your own census.
-- Two tools are alike when their names and fields are. Two sets are near when they share 80% of all their tools.
-- Each set joins the family of the near set that most sites serve. Sets of one or two tools can be alike by chance.
WITH shapes AS (
    SELECT tools.url, tools.name, hash(tools.name, list(DISTINCT pointer ORDER BY pointer)) AS shape
    FROM tools LEFT JOIN fields ON fields.url = tools.url AND fields.tool = tools.name
    GROUP BY tools.url, tools.name
), served AS (
    SELECT url, site, list(shape ORDER BY shape) AS shapes, list(name ORDER BY name) AS names
    FROM shapes JOIN endpoints USING (url)
    WHERE tools_status = 'listed'
    GROUP BY url, site
), sets AS (
    SELECT min(url) AS example, shapes, any_value(names) AS names, count(DISTINCT site) AS sites
    FROM served
    GROUP BY shapes
), members AS (
    SELECT example, sites, len(shapes) AS size, unnest(shapes) AS shape FROM sets
), near AS (
    SELECT a.example, b.example AS other, b.sites
    FROM members a JOIN members b USING (shape)
    GROUP BY a.example, a.size, b.example, b.size, b.sites
    HAVING count(*) >= 0.8 * (a.size + b.size - count(*))
), families AS (
    SELECT example, first(other ORDER BY sites DESC, other) AS family FROM near GROUP BY example
)
SELECT family AS example,
       count(DISTINCT site) AS sites,
       count(*) AS endpoints,
       count(DISTINCT sets.example) AS variants,
       len(head.names) AS tools,
       head.names[:5] AS first_tools
FROM served JOIN sets USING (shapes) JOIN families USING (example) JOIN sets head ON head.example = family
GROUP BY family, head.names
HAVING count(DISTINCT site) > 1
ORDER BY tools > 2 DESC, count(DISTINCT site) DESC, family
LIMIT 25;
