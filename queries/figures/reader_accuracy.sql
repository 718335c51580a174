-- How many of a package's tools does the reader find, and how many of those that it finds does the running server list?
-- Unit: thousandths, as means over real packages that the reader had not seen. Not of this census.
SELECT
    max(value) FILTER (WHERE measure = 'packages') AS packages,
    max(value) FILTER (WHERE measure = 'npm_recall') AS npm_recall,
    max(value) FILTER (WHERE measure = 'npm_precision') AS npm_precision,
    max(value) FILTER (WHERE measure = 'pypi_recall') AS pypi_recall,
    max(value) FILTER (WHERE measure = 'pypi_precision') AS pypi_precision,
    1000 AS whole
FROM reference_figures
WHERE source = 'reader';
