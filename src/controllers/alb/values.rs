//! Values that only the AWS Load Balancer Controller reads. One bad value stalls its whole Ingress group.

use crate::controllers::annotations::{
    Checked, Complaint, ValueCheck, alphanumeric_or, json, names, only, require, scalar,
};
use crate::json::Json;

pub fn kind(name: &str) -> Option<ValueCheck> {
    Some(match name {
        "balancer-name" => balancer_name,
        "conditions" => |value| super::conditions::Conditions::parse(value)?.check(),
        "group-name" => group_name,
        "listen-ports" => listen_ports,
        "map" => map,
        "success-codes" => success_codes,
        _ => return None,
    })
}

fn listen_ports(value: &str) -> Checked {
    let wrong = |problem| Complaint::new(problem, r#"Write a list such as [{"HTTP": 80}, {"HTTPS": 443}]."#);
    let json = json::parse(value)?;
    if json.items().is_empty() {
        return Err(wrong("the JSON is not a list of listeners"));
    }
    for item in json.items() {
        let Json::Object(listeners) = item else { return Err(wrong("a listener is not an object")) };
        for (protocol, port) in listeners {
            scalar::one_of(protocol, &["HTTP", "HTTPS"])?;
            if !matches!(port, Json::Number(port) if matches!(port.as_u64(), Some(1..=65535))) {
                return Err(wrong("a listener's port is not a number from 1 to 65535"));
            }
        }
    }
    Ok(())
}

/// `key=value` pairs between commas. A backslash escapes the next character, and a final comma is forgiven.
fn map(value: &str) -> Checked {
    let help = r#"Write "key=value,key=value", with \, for a comma inside a value."#;
    only(value, |c| !c.is_control() || c.is_ascii_whitespace(), help)?;
    let mut escaped = false;
    let pairs = value.trim_end().split_terminator(|c| {
        let separates = c == ',' && !escaped;
        escaped = c == '\\' && !escaped;
        separates
    });
    for (index, pair) in pairs.enumerate() {
        if pair.split_once('=').is_none_or(|(key, _)| key.trim().is_empty()) {
            return Err(Complaint::new(format!("item {} is not key=value", index + 1), help));
        }
    }
    Ok(())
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
