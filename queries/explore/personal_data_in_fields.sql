-- Which personal data do tools ask for? Unit: sites. It needs your own census, since a publication has no `fields`.
-- It goes by a field's name alone, and its error is not measured. Read the names before you quote a count.
WITH kinds(kind, pattern) AS (VALUES
    ('e-mail address', 'e_?mail(_address)?'),
    ('telephone number', '(tele)?phone(_number|_no)?|mobile_(number|no)'),
    ('name of a person', '(first|last|full|given|family)_?name|surname'),
    ('postal address', '(street|home|postal|shipping|billing|mailing)_address|address_line_?[12]?'),
    ('date of birth', 'date_of_birth|birth_?(date|day)|dob'),
    ('passport', 'passport(_number|_no|_id)?'),
    ('national or tax number', 'ssn|social_security_number|national_id|tax_id'),
    ('card or bank account', 'card_number|cvv|cvc|iban|routing_number')
), asked AS (
    SELECT url, site, tool, name,
           lower(regexp_replace(replace(name, '-', '_'), '([a-z0-9])([A-Z])', '\1_\2', 'g')) AS words
    FROM fields JOIN endpoints USING (url)
    WHERE type IS DISTINCT FROM 'boolean' AND NOT regexp_matches(name, '^(has|is|include)[_A-Z-]')
), matched AS (
    SELECT * FROM kinds JOIN asked ON regexp_matches(words, '(^|_)(' || pattern || ')$')
)
SELECT kind,
       count(DISTINCT site) AS sites,
       count(DISTINCT url) AS endpoints,
       mode(name ORDER BY name) AS commonest_name
FROM kinds LEFT JOIN matched USING (kind)
GROUP BY ALL
ORDER BY sites DESC, kind;
