//! `DateTime`.

use async_trait::async_trait;
use jiff::civil;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, Unit, ZonedDateTime};

use super::info;
use crate::tools::{Declaration, Invocation, Tool, ToolError, ToolInfo, ToolOutput};

const FORMS: &str = "Forms: `now`, `today`, `2027-03-14 09:30 Europe/Paris in Asia/Tokyo`, \
    `today + 1 month 2 days`, `weekday of 2027-03-14`, `today until 2027-03-14`. Parts: date, time, \
    year, month, day, weekday, timestamp. The zone is UTC unless one is named.";

/// `DateTime`: the date and time, in any zone, with calendar arithmetic.
#[derive(Debug, Clone, Copy, Default)]
pub struct DateTime;

/// A time, or a whole day.
struct Moment {
    at: ZonedDateTime,
    is_day: bool,
}

/// The `strftime` format of the part that a word names.
fn part(word: &str) -> Option<&'static str> {
    Some(match word.to_ascii_lowercase().as_str() {
        "date" | "current_date" => "%F",
        "time" => "%T",
        "year" => "%Y",
        "month" => "%-m",
        "day" => "%-d",
        "weekday" | "day_of_week" => "%A",
        "timestamp" | "unix" | "epoch" => "%s",
        _ => return None,
    })
}

/// Answers `[PART [of]] [MOMENT] [± SPAN]… [in ZONE]` or `MOMENT until MOMENT [in ZONE]`.
fn answer(query: &str, now: Timestamp) -> Result<String, ToolError> {
    let all: Vec<_> = query.split_whitespace().collect();
    let (words, zone) = match &all[..] {
        [words @ .., "in", zone] => (words, Some(TimeZone::get(zone)?)),
        words => (words, None),
    };
    let now = now.to_zoned_datetime(zone.clone().unwrap_or(TimeZone::UTC));
    if let Some(middle) = words.iter().position(|word| *word == "until") {
        let (from, to) = (shifted(&words[..middle], &now)?, shifted(&words[middle + 1..], &now)?);
        let span = match from.is_day && to.is_day {
            true => from.at.date().until(to.at.date())?,
            false => from.at.until((Unit::Hour, &to.at))?,
        };
        let printer = jiff::fmt::friendly::SpanPrinter::new()
            .designator(jiff::fmt::friendly::Designator::Verbose)
            .spacing(jiff::fmt::friendly::Spacing::BetweenUnitsAndDesignators)
            .direction(jiff::fmt::friendly::Direction::Sign)
            .zero_unit(if from.is_day { Unit::Day } else { Unit::Second });
        return Ok(printer.span_to_string(&span));
    }
    let (format, words) = match words {
        [word, "of", rest @ ..] | [word, rest @ ..] if part(word).is_some() => (part(word), rest),
        words => (None, words),
    };
    let Moment { at, is_day } = shifted(words, &now)?;
    // A whole day is that day everywhere.
    let at = zone.filter(|_| !is_day).map_or(at.clone(), |zone| at.with_time_zone(zone));
    let whole = if is_day { "%F" } else { "%FT%T%:z" };
    Ok(jiff::fmt::strtime::format(format.unwrap_or(whole), &at)?)
}

/// Reads `[MOMENT] [± SPAN]…`.
fn shifted(words: &[&str], now: &ZonedDateTime) -> Result<Moment, ToolError> {
    let is_sign = |word: &&str| matches!(*word, "+" | "-");
    let mut terms = words.split(is_sign);
    let mut moment = moment(terms.next().unwrap_or_default(), now)?;
    for (sign, term) in words.iter().copied().filter(is_sign).zip(terms) {
        let span: Span = term.join(" ").parse()?;
        moment.at = moment.at.checked_add(if sign == "-" { -span } else { span })?;
        moment.is_day &= moment.at == moment.at.start_of_day()?;
    }
    Ok(moment)
}

fn moment(words: &[&str], now: &ZonedDateTime) -> Result<Moment, ToolError> {
    let (words, zone) = match words.split_last().map(|(last, rest)| (TimeZone::get(last), rest)) {
        Some((Ok(zone), rest)) => (rest, zone),
        _ => (words, now.time_zone().clone()),
    };
    let now = now.with_time_zone(zone.clone());
    let day =
        |date: civil::Date| Ok(Moment { at: date.to_zoned_datetime(zone.clone())?, is_day: true });
    let text = words.join(" ");
    let at = match text.to_ascii_lowercase().as_str() {
        "" | "now" | "current" | "current_time" | "iso" | "iso8601" => now,
        "today" => return day(now.date()),
        "tomorrow" => return day(now.date().tomorrow()?),
        "yesterday" => return day(now.date().yesterday()?),
        unix if (9..=10).contains(&unix.len()) && unix.bytes().all(|c| c.is_ascii_digit()) => {
            Timestamp::from_second(unix.parse()?)?.to_zoned_datetime(zone)
        }
        _ => {
            let pieces = Pieces::parse(&text)?;
            match (pieces.time(), pieces.time_zone_annotation(), pieces.to_numeric_offset()) {
                (_, Some(_), _) => text.parse()?,
                (None, ..) => return day(pieces.date()),
                (Some(_), None, Some(offset)) => {
                    text.parse::<Timestamp>()?.to_zoned_datetime(offset.to_time_zone())
                }
                // A time that the clocks skip or repeat names no one instant.
                (Some(time), None, None) => zone
                    .to_ambiguous_zoned_datetime(pieces.date().to_datetime(time))
                    .unambiguous()?,
            }
        }
    };
    Ok(Moment { at, is_day: false })
}

#[async_trait]
impl Tool for DateTime {
    async fn prepare(&self, _: &Declaration) -> Result<ToolInfo, ToolError> {
        Ok(info(format!("Tells and works out dates and times. {FORMS}"), &[], &["query"], 1))
    }

    async fn call(&self, call: Invocation<'_>) -> Result<ToolOutput, ToolError> {
        let query = call.argument::<Option<String>>(0)?.unwrap_or_default();
        if query.len() > 500 {
            return Err(ToolError::rejected(format!("a query has at most 500 bytes. {FORMS}")));
        }
        let now = Timestamp::from_second(Timestamp::now().as_second())?;
        let answer =
            answer(&query, now).map_err(|why| ToolError::rejected(format!("{why}. {FORMS}")));
        answer.map(ToolOutput::text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(query: &str) -> Result<String, ToolError> {
        answer(query, "2027-01-31T23:30:00Z".parse().unwrap())
    }

    #[test]
    fn it_answers_in_any_zone() {
        for (query, expected) in [
            ("", "2027-01-31T23:30:00+00:00"),
            ("Now in Asia/Kolkata", "2027-02-01T05:00:00+05:30"),
            ("today", "2027-01-31"),
            ("today in Asia/Tokyo", "2027-02-01"),
            ("weekday", "Sunday"),
            ("2027-03-14 Europe/Paris in America/New_York", "2027-03-14"),
            ("month in Pacific/Auckland", "2"),
            ("timestamp", "1801438200"),
            ("date of 1801438200", "2027-01-31"),
            ("weekday of 2024-02-29", "Thursday"),
            ("today + 1 month", "2027-02-28"),
            ("tomorrow - 2 weeks + 90 minutes", "2027-01-18T01:30:00+00:00"),
            ("2027-07-01 09:30 Europe/Paris in America/New_York", "2027-07-01T03:30:00-04:00"),
            ("2027-07-01T09:30+02:00 in UTC", "2027-07-01T07:30:00+00:00"),
            ("2027-07-01T09:30Z", "2027-07-01T09:30:00+00:00"),
            ("2027-03-27 12:00 + 1 day in Europe/London", "2027-03-28T12:00:00+01:00"),
            ("2027-03-27 12:00 + 24 hours in Europe/London", "2027-03-28T13:00:00+01:00"),
            ("today until 2027-03-14", "42 days"),
            ("today until yesterday", "-1 day"),
            ("today until today", "0 days"),
            ("now until 2027-02-01 10:00 Asia/Tokyo", "1 hour 30 minutes"),
        ] {
            assert_eq!(ask(query).as_deref(), Ok(expected), "{query}");
        }
    }

    #[test]
    fn it_does_not_guess() {
        for query in [
            "01/02/2027",
            "2027-02-30",
            "202701310930",
            "now in Mars/Olympus",
            "2027-03-28 01:30 Europe/London",
            "2027-10-31 01:30 Europe/London",
            "today + 19998 years",
            "today +",
            "next Tuesday",
        ] {
            assert!(ask(query).is_err(), "{query} gave {:?}", ask(query));
        }
    }
}
