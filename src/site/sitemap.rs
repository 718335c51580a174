//! `sitemap.xml`, which becomes an index of several once the site has more pages than one may list.

use anyhow::Result;

use super::months::LANGUAGES;
use super::writer::Writer;
use crate::text::escape;

const MOST_URLS: usize = 50_000;

/// Lists the pages that `writer` has written.
pub fn write(writer: &Writer) -> Result<()> {
    let base_url = &writer.options.base_url;
    let pages = Vec::from_iter(writer.pages.lock().clone());
    let write_list = |file: &str,
                      [list, item]: [&str; 2],
                      paths: &mut dyn Iterator<Item = String>| {
        let mut xml = format!(
            "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<{list} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n"
        );
        for path in paths {
            xml += &format!(
                "<{item}><loc>{}</loc></{item}>\n",
                escape::markup(&format!("{base_url}{path}"))
            );
        }
        writer.file(file, xml + &format!("</{list}>\n"))
    };
    let parts: Vec<_> = pages.chunks(MOST_URLS / LANGUAGES.len()).collect();
    let name_of = |number: usize| {
        if parts.len() == 1 {
            "sitemap.xml".to_owned()
        } else {
            format!("sitemap-{number}.xml")
        }
    };
    for (number, part) in parts.iter().enumerate() {
        let mut paths = part
            .iter()
            .flat_map(|page| [page.clone(), format!("{}/{page}", LANGUAGES[1])]);
        write_list(&name_of(number), ["urlset", "url"], &mut paths)?;
    }
    if parts.len() > 1 {
        write_list(
            "sitemap.xml",
            ["sitemapindex", "sitemap"],
            &mut (0..parts.len()).map(name_of),
        )?;
    }
    writer.file("robots.txt", format!("Sitemap: {base_url}sitemap.xml\n"))
}
