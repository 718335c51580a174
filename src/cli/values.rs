//! Parsers of single option values. Their errors follow clap's "invalid value … for …:".

use std::net::IpAddr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use ipnet::IpNet;
use url::Url;

use crate::series::options::RequiredNotice;
use crate::text;

fn number_within(text: &str, least: f64, most: f64) -> Result<f64, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|number| (least..=most).contains(number))
        .ok_or(format!("give a number from {least} to {most}"))
}

pub fn rate(text: &str) -> Result<f64, String> {
    number_within(text, 0.001, 1e6)
}

pub fn seconds(text: &str) -> Result<f64, String> {
    number_within(text, 0.001, 3600.0)
}

pub fn count(text: &str) -> Result<usize, String> {
    text.trim()
        .parse::<u32>()
        .ok()
        .filter(|count| *count > 0)
        .map(|count| count as usize)
        .ok_or("give a whole number above 0".into())
}

pub fn range(text: &str) -> Result<IpNet, String> {
    let text = text.trim();
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| "give a range such as 10.0.0.0/8".into())
}

pub fn web_url(text: &str) -> Result<Url, String> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("give a URL that begins with http:// or https://".into())
}

pub fn day(text: &str) -> Result<chrono::NaiveDate, String> {
    let day = text.trim().parse::<chrono::NaiveDate>().ok();
    day.filter(|day| (2000..=2999).contains(&chrono::Datelike::year(day)))
        .ok_or("give a day as YYYY-MM-DD".into())
}

/// Parses a folder's URL, and ends it with a slash so that a path can be appended.
pub fn folder_url(text: &str) -> Result<Url, String> {
    let mut url = web_url(text)?;
    if url.query().is_some() || url.fragment().is_some() {
        return Err("give the URL of a folder, with no `?` or `#`".into());
    }
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

pub fn notice(text: &str) -> Result<RequiredNotice, String> {
    let days = match text.trim() {
        "none" => None,
        days => Some(days.parse().map_err(|_| "give a number of days, or none")?),
    };
    Ok(RequiredNotice { days })
}

pub fn email_address(given: &str) -> Result<String, String> {
    let address = text::email_addresses(given).next();
    address
        .map(|found| found.as_str().to_owned())
        .ok_or("give an address such as you@example.org".into())
}

pub fn license(text: &str) -> Result<String, String> {
    let known = spdx::identifiers::LICENSES
        .iter()
        .find(|it| it.name.eq_ignore_ascii_case(text.trim()));
    known
        .map(|it| it.name.to_owned())
        .ok_or_else(|| "it must be an SPDX id, such as CC-BY-4.0 or CC0-1.0".into())
}

/// A parser of these labels alone, each with its help.
pub fn one_of<L>(
    labels: impl Iterator<Item = (L, Option<&'static str>)>,
) -> impl TypedValueParser<Value = L>
where
    L: Into<&'static str>
        + std::str::FromStr<Err = strum::ParseError>
        + Clone
        + Send
        + Sync
        + 'static,
{
    let values =
        labels.map(|(label, help)| PossibleValue::new(label.into()).help(help.unwrap_or_default()));
    PossibleValuesParser::new(values).try_map(|name| name.parse())
}
