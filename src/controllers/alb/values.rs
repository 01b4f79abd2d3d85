//! Values that only the AWS Load Balancer Controller reads. One bad value stalls its whole Ingress group.

use crate::controllers::annotations::{Checked, Complaint, ValueCheck, alphanumeric_or, names, only, require};

pub fn kind(name: &str) -> Option<ValueCheck> {
    Some(match name {
        "balancer-name" => balancer_name,
        "conditions" => |value| super::conditions::Conditions::parse(value)?.check(),
        "group-name" => group_name,
        "listen-ports" => |value| super::listeners::parse(value).map(drop),
        "map" => map,
        "success-codes" => success_codes,
        _ => return None,
    })
}

fn map(value: &str) -> Checked {
    let help = r#"Write "key=value,key=value", with \, for a comma inside a value."#;
    only(value, |c| !c.is_control() || c.is_ascii_whitespace(), help)?;
    match pairs(value).position(|pair| pair.is_none()) {
        Some(index) => Err(Complaint::new(format!("item {} is not key=value", index + 1), help)),
        None => Ok(()),
    }
}

/// `key=value` pairs between commas. A backslash escapes the next character, and a final comma is forgiven.
pub fn pairs(value: &str) -> impl Iterator<Item = Option<(&str, &str)>> {
    let mut escaped = false;
    let items = value.trim_end().split_terminator(move |c| {
        let separates = c == ',' && !escaped;
        escaped = c == '\\' && !escaped;
        separates
    });
    items.map(|item| {
        item.split_once('=').map(|(key, value)| (key.trim(), value.trim())).filter(|(key, _)| !key.is_empty())
    })
}

/// A code or a range of them: 0 to 99 for gRPC, from 200 for HTTP.
fn success_codes(value: &str) -> Checked {
    let (low, high) = value.split_once('-').unwrap_or((value, value));
    let valid = matches!(
        (low.parse::<u16>(), high.parse::<u16>()),
        (Ok(low @ 0..=99), Ok(high @ 0..=99)) | (Ok(low @ 200..=599), Ok(high @ 200..=599)) if low <= high
    );
    require(valid, value, "a status code or a range", "Write \"200\", \"200,302\" or \"200-399\"; for gRPC, 0 to 99.")
}

fn group_name(value: &str) -> Checked {
    let help = "Use at most 63 lower-case letters, digits, - and ., with a letter or digit at each end.";
    require(value.len() <= 63 && names::is_subdomain(value), value, "a group name", help)
}

fn balancer_name(value: &str) -> Checked {
    let valid = value.len() <= 32 && value.chars().all(alphanumeric_or("-")) && value.trim_matches('-') == value;
    require(valid, value, "a load balancer name", "Use at most 32 letters, digits and inner hyphens.")
}
