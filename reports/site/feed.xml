<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="{{ language }}">
<id>{{ home }}</id>
<title>{{ t.name }}</title>
<subtitle>{{ t.tagline }}</subtitle>
<link href="{{ home }}index.html"/>
<link rel="self" href="{{ home }}feed.xml"/>
<updated>{{ months|map(attribute="updated")|max }}</updated>
{% for month in months %}
<entry>
<id>{{ home }}months/{{ month.folder }}/</id>
<title>{{ month.titles[language] }}</title>
<link href="{{ home }}months/{{ month.folder }}/index.html"/>
<author><name>{{ month.author or t.name }}</name></author>
<published>{{ month.editions[0].date }}T00:00:00Z</published>
<updated>{{ month.updated }}</updated>
<summary>{% for edition in month.editions|reverse if edition.correction %}{{ t.archive.correction }} {{ edition["correction_" ~ language]|default(edition.correction) }} {% endfor %}{% for caveat in month.caveats %}({{ words[caveat] }}) {% endfor %}{{ month.summaries[language] }}</summary>
</entry>
{% endfor %}
</feed>
