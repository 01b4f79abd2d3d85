//! Booleans, numbers, sizes and choices, with a guess at what a wrong one meant.

use std::ops::RangeInclusive;

use super::complaint::{Checked, Complaint, require};
use crate::text::{self, Quoted};

/// What Go's `strconv.ParseBool` takes.
pub fn boolean(value: &str) -> Result<bool, Complaint> {
    match value {
        "true" | "True" | "TRUE" | "t" | "T" | "1" => return Ok(true),
        "false" | "False" | "FALSE" | "f" | "F" | "0" => return Ok(false),
        _ => {}
    }
    let help = match meant_as_switch(value) {
        Some(meant) => format!("Write \"{meant}\"."),
        None => "Write \"true\" or \"false\".".to_owned(),
    };
    Err(Complaint::is_not(value, "a boolean", help))
}

/// Whether any controller takes the value for true. Some take the word in any mix of cases.
pub fn is_on(value: &str) -> bool {
    value.eq_ignore_ascii_case("true") || matches!(boolean(value), Ok(true))
}

fn meant_as_switch(value: &str) -> Option<bool> {
    match value.to_ascii_lowercase().as_str() {
        "true" | "on" | "yes" | "y" | "1" | "enable" | "enabled" => Some(true),
        "false" | "off" | "no" | "n" | "0" | "disable" | "disabled" => Some(false),
        _ => None,
    }
}

pub fn one_of(value: &str, options: &[&str]) -> Checked {
    if options.contains(&value) {
        return Ok(());
    }
    let switch = meant_as_switch(value).map(|on| if on { "on" } else { "off" }).filter(|word| options.contains(word));
    // `http_400` is near `http_500` and `1.2` near `1.1`, but another number is no slip of the pen.
    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
    let wanted = digits(value);
    let near = || text::nearest(value, options.iter().copied().filter(|option| digits(option) == wanted));
    let all = text::list(options.iter().map(|option| Quoted(option)), "or");
    Err(match switch.or_else(near) {
        Some(meant) => Complaint::is_not(value, &all, format!("Write \"{meant}\".")),
        None => Complaint::is_not(value, "a value of this key", format!("Write {all}.")),
    })
}

pub fn int(value: &str, range: &RangeInclusive<i64>) -> Checked {
    let kind = match value.parse::<i128>() {
        Ok(number) if i64::try_from(number).is_ok_and(|number| range.contains(&number)) => return Ok(()),
        Ok(_) => "in range",
        Err(_) => "a whole number",
    };
    let help = match value.strip_suffix('%').and_then(|number| number.parse().ok()) {
        Some(number) if range.contains(&number) => format!("Write the number alone: \"{number}\"."),
        _ => format!("Write a whole number from {} to {}.", range.start(), range.end()),
    };
    Err(Complaint::is_not(value, kind, help))
}

pub fn seconds(value: &str, range: &RangeInclusive<i64>) -> Checked {
    int(value, range).map_err(|mut complaint| {
        let meant = humantime::parse_duration(value).ok().filter(|duration| duration.subsec_nanos() == 0);
        let meant = meant.and_then(|duration| i64::try_from(duration.as_secs()).ok());
        if let Some(seconds) = meant.filter(|seconds| range.contains(seconds)) {
            complaint.help = format!("Write the seconds alone: \"{seconds}\".");
        }
        complaint
    })
}

/// nginx's size of a buffer, which has no `g`.
pub fn size(value: &str, least: i64) -> Checked {
    bytes(value, least, &UNITS[..3])
}

/// nginx's size of a body.
pub fn offset(value: &str) -> Checked {
    bytes(value, 0, &UNITS)
}

/// A size that nginx takes, in bytes.
pub fn size_in_bytes(value: &str) -> Option<i64> {
    total(value.trim_matches(' '), &UNITS)
}

fn total(value: &str, units: &[(&str, i64)]) -> Option<i64> {
    let (number, unit) = split_number(value);
    number.parse::<i64>().ok()?.checked_mul(factor(unit, units)?)
}

const UNITS: [(&str, i64); 4] = [("", 1), ("k", 1 << 10), ("m", 1 << 20), ("g", 1 << 30)];

fn bytes(value: &str, least: i64, units: &[(&str, i64)]) -> Checked {
    if let Some(total) = total(value, units) {
        return require(total >= least, value, "large enough for nginx", "Write a size such as \"8k\".");
    }
    let help = match meant_as_bytes(value) {
        Some(meant) => {
            let (unit, factor) = units.iter().rfind(|(_, factor)| meant % factor == 0).unwrap_or(&UNITS[0]);
            format!("Write \"{}{unit}\".", meant / factor)
        }
        None => {
            let units = text::list(units[1..].iter().map(|(unit, _)| unit), "or");
            format!("Write a number of bytes, alone or followed by {units}.")
        }
    };
    Err(Complaint::is_not(value, "a size that nginx takes here", help))
}

/// Reads `8MB`, `8Mi` and `1.5 g`.
fn meant_as_bytes(value: &str) -> Option<i64> {
    let (number, unit) = split_number(value);
    let factor = factor(unit.trim().trim_end_matches(['b', 'B']).trim_end_matches('i'), &UNITS)?;
    let total = number.parse::<f64>().ok()? * factor as f64;
    (1.0..1e15).contains(&total).then_some(total as i64)
}

fn split_number(value: &str) -> (&str, &str) {
    value.split_at(value.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(value.len()))
}

fn factor(unit: &str, units: &[(&str, i64)]) -> Option<i64> {
    units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)).map(|(_, factor)| *factor)
}
