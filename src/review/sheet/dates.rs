//! Parses dates as spreadsheets write them.
//! An ambiguous date is refused, and so is one with an unknown word, so that the French `mardi` is not taken for March.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use chrono::{Datelike, Days, Month, NaiveDate, Weekday};

use crate::text::{pattern, shorten};

const YEARS: RangeInclusive<i32> = 2020..=2099;
/// "Year", "month" and "day" in Korean, Japanese and Chinese, where the year always comes first.
const UNITS: [&str; 6] = ["년", "월", "일", "年", "月", "日"];

pub fn parse(cell: &str) -> Result<NaiveDate> {
    let text = cell.to_lowercase();
    let time_of_day =
        pattern!(r"[t ,]+(?:오전|오후)? ?[0-9]{1,2}:[0-9:.]+ ?(?:[ap]m|z|utc|[+-][0-9:]{2,5})?$");
    let mut days = readings(&time_of_day.replace(&text, ""));
    days.retain(|day| YEARS.contains(&day.year()));
    let cell = shorten(cell, 40);
    match Vec::from_iter(days)[..] {
        [day] => Ok(day),
        [one, other, ..] => {
            bail!("`{cell}` is ambiguous: it can be {one} or {other}; write it as YYYY-MM-DD")
        }
        [] => bail!("`{cell}` is no date; write it as YYYY-MM-DD"),
    }
}

fn readings(text: &str) -> BTreeSet<NaiveDate> {
    let text = text.trim();
    // A spreadsheet counts days from the end of 1899.
    if let Some(serial) = pattern!(r"^([0-9]{5})([.,][0-9]+)?$").captures(text) {
        let days = Days::new(serial[1].parse().unwrap_or_default());
        let epoch = NaiveDate::from_ymd_opt(1899, 12, 30);
        return BTreeSet::from_iter(epoch.and_then(|epoch| epoch.checked_add_days(days)));
    }
    let parts: Vec<_> = pattern!("[0-9]+")
        .find_iter(text)
        .map(|part| part.as_str())
        .collect();
    let Some(Words {
        month,
        weekday,
        has_units,
    }) = Words::of(text)
    else {
        return BTreeSet::new();
    };
    let month = month.map(|month| month.number_from_month().to_string());
    let is_between = pattern!("^[0-9]+-[a-z]+-[0-9]+$").is_match(text);
    let orders = match (&parts[..], month.as_deref()) {
        (&[year, day], Some(month)) if year.len() == 4 => vec![[year, month, day]],
        (&[first, last], Some(month)) if is_between => {
            vec![[last, month, first], [first, month, last]]
        }
        (&[day, year], Some(month)) => vec![[year, month, day]],
        (&[digits], None) if digits.len() == 8 => vec![[&digits[..4], &digits[4..6], &digits[6..]]],
        (&[year, month, day], None) if year.len() == 4 || has_units => {
            vec![[year, month, day]]
        }
        // Where dots separate a date that ends in its year, the day comes first.
        (&[day, month, year], None) if year.len() == 4 && text.contains('.') => {
            vec![[year, month, day]]
        }
        (&[first, second, third], None) => vec![
            [third, second, first],
            [third, first, second],
            [first, second, third],
        ],
        _ => Vec::new(),
    };
    let days = orders.into_iter().filter_map(date_of);
    days.filter(|day| weekday.is_none_or(|weekday| day.weekday() == weekday))
        .collect()
}

/// What the words of a date say.
#[derive(Default)]
struct Words {
    month: Option<Month>,
    weekday: Option<Weekday>,
    has_units: bool,
}

impl Words {
    /// `None` if a word is unknown, or if two words name a month.
    fn of(text: &str) -> Option<Self> {
        let mut words = Self::default();
        for word in pattern!(r"\p{L}+")
            .find_iter(text)
            .map(|word| word.as_str())
        {
            let word = if word == "sept" { "sep" } else { word };
            if let Ok(month) = word.parse() {
                if words.month.replace(month).is_some() {
                    return None;
                }
            } else if let Ok(weekday) = word.parse() {
                words.weekday = Some(weekday);
            } else if UNITS.contains(&word) {
                words.has_units = true;
            } else if !["st", "nd", "rd", "th"].contains(&word) && !word.ends_with("요일") {
                return None;
            }
        }
        Some(words)
    }
}

fn date_of([year, month, day]: [&str; 3]) -> Option<NaiveDate> {
    let century = if year.len() == 2 { 2000 } else { 0 };
    let year = year.parse::<i32>().ok()?.checked_add(century)?;
    NaiveDate::from_ymd_opt(year, month.parse().ok()?, day.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_the_same_day() {
        let spellings = "2027-01-15|2027/1/15|2027. 1. 15.|2027년 1월 15일|2027-01-15 00:00:00|2027-01-15T09:00:00Z|\
            15/01/2027|1/15/2027|1/15/27|1/15/2027 12:00:00 AM|15.01.2027|15 Jan 2027|January 15, 2027|15-Jan-27|\
            Friday, January 15, 2027|46402|20270115";
        for spelling in spellings.split('|') {
            assert_eq!(
                parse(spelling).unwrap().to_string(),
                "2027-01-15",
                "{spelling}"
            );
        }
    }

    #[test]
    fn what_can_be_two_days_or_none_is_refused() {
        for ambiguous in ["03/04/2027", "3-4-2027", "27/01/28", "26-Jan-27"] {
            assert!(
                parse(ambiguous)
                    .unwrap_err()
                    .to_string()
                    .contains("ambiguous")
            );
        }
        for nothing in [
            "soon",
            "15 Jan",
            "2027-02-30",
            "30",
            "99999999999/1/1",
            "mardi 6 avril 2027",
            "mar. 6 avr. 2027",
            "Maria, 6 Apr 2027",
            "Monday, 6 April 2027",
            "not before 2027-04-06",
            "2027-04-06 10:00 or 2027-05-06",
        ] {
            assert!(parse(nothing).unwrap_err().to_string().contains("no date"));
        }
    }
}
