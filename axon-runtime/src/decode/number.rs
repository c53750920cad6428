//! Reading numbers without changing them.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde_json::Number;

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A number's text, taken apart.
struct Parts<'a> {
    negative: bool,
    whole: &'a str,
    fraction: Option<&'a str>,
    exponent: Option<&'a str>,
}

impl<'a> Parts<'a> {
    fn of(text: &'a str) -> Self {
        let split = |text: &'a str, mark: u8| match text
            .bytes()
            .position(|byte| byte.to_ascii_lowercase() == mark)
        {
            Some(at) => (&text[..at], Some(&text[at + 1..])),
            None => (text, None),
        };
        let magnitude = text.strip_prefix(['-', '−']);
        let (mantissa, exponent) =
            split(magnitude.or(text.strip_prefix('+')).unwrap_or(text), b'e');
        let (whole, fraction) = split(mantissa, b'.');
        Self { negative: magnitude.is_some(), whole, fraction, exponent }
    }
}

/// A number in JSON's spelling, borrowed if it has that already. `None` unless the text has just
/// one reading: `1,234` is a thousand in Boston and about one in Berlin, and `010` may be octal.
pub(super) fn respell(text: &str) -> Option<Cow<'_, str>> {
    let Parts { negative, whole, fraction, exponent } = Parts::of(text);
    let power = exponent.map_or("0", |power| power.strip_prefix(['+', '-']).unwrap_or(power));
    let decimals = fraction.unwrap_or("");
    if (whole.is_empty() && decimals.is_empty())
        || (whole.len() > 1 && whole.starts_with('0'))
        || power.is_empty()
        || !is_digits(power)
        || !is_digits(decimals)
    {
        return None;
    }
    if is_digits(whole) {
        if !whole.is_empty() && fraction != Some("") && !text.starts_with(['+', '−']) {
            return Some(text.into());
        }
    } else {
        let mut groups = whole.split([',', '_']);
        let first = groups.next()?;
        let grouped = (1..=3).contains(&first.len())
            && is_digits(first)
            && groups.all(|group| group.len() == 3 && is_digits(group));
        if !grouped || (decimals.is_empty() && whole.matches(',').count() == 1) {
            return None;
        }
    }
    let mut json = String::from(if negative { "-" } else { "" });
    json.push_str(&if whole.is_empty() { "0".into() } else { whole.replace([',', '_'], "") });
    if !decimals.is_empty() {
        json.extend([".", decimals]);
    }
    if let Some(exponent) = exponent {
        json.extend(["e", exponent]);
    }
    Some(json.into())
}

/// Whether the point in a string such as `1.000` may group thousands.
pub(super) fn may_be_grouped(text: &str) -> bool {
    let parts = Parts::of(text);
    parts.whole != "0" && parts.fraction.is_some_and(|digits| digits.len() == 3)
}

/// The whole number that a JSON number equals exactly, or what is wrong with it.
pub(super) fn integer(json: &str) -> Result<Number, &'static str> {
    const TOO_LARGE: &str = "is too large for a 64-bit integer";
    if let Ok(number) = json.parse::<i64>() {
        return Ok(number.into());
    }
    // Decimal arithmetic, as a float would round `9007199254740993.0` and `1.00000000000000001`.
    let Parts { negative, whole, fraction, exponent } = Parts::of(json);
    let digits = [whole, fraction.unwrap_or("")].concat();
    let significant = digits.trim_end_matches('0');
    if significant.is_empty() {
        return Ok(0.into());
    }
    let exponent = exponent.map_or(Ok(0), str::parse::<i32>).map_err(|_| TOO_LARGE)?;
    let zeros = i64::from(exponent) + whole.len() as i64 - significant.len() as i64;
    let zeros = u32::try_from(zeros).map_err(|_| "is not a whole number")?;
    (significant.parse::<i128>().ok())
        .and_then(|number| number.checked_mul(10_i128.checked_pow(zeros)?))
        .and_then(|number| Number::from_i128(if negative { -number } else { number }))
        .ok_or(TOO_LARGE)
}

/// A JSON number as an integer if it is written as one, else as a float.
pub(super) fn any(json: &str) -> Result<Number, &'static str> {
    let is_whole = is_digits(json.trim_start_matches('-'));
    if is_whole && let Ok(number) = integer(json) {
        return Ok(number);
    }
    let float = json.parse::<f64>().unwrap_or(f64::NAN);
    let number = Number::from_f64(float).ok_or("is too large")?;
    let mut mantissa = json.bytes().take_while(|byte| !matches!(byte, b'e' | b'E'));
    if float == 0.0 && mantissa.any(|byte| matches!(byte, b'1'..=b'9')) {
        Err("is too close to zero to be told from it")
    } else if is_whole && float.to_string() != json {
        Err("has more digits than a number can keep")
    } else {
        Ok(number)
    }
}

/// Orders two numbers, exactly if both are integers.
pub(super) fn compare(a: &Number, b: &Number) -> Ordering {
    match a.as_i128().zip(b.as_i128()) {
        Some((a, b)) => a.cmp(&b),
        None => a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(Ordering::Equal),
    }
}
