//! Values that only the AWS Load Balancer Controller reads. One bad value stalls its whole Ingress group.

use serde_json::{Map, Value};

use super::complaint::{Checked, Complaint, alphanumeric_or, only, require};
use super::{names, scalar};
use crate::text;

/// A member that a JSON object must have: `name`, or `name=choice|choice:companion,companion`.
pub struct Member {
    name: &'static str,
    choices: Vec<Choice>,
}

struct Choice {
    value: &'static str,
    /// The choice needs one of these members beside it.
    companions: Vec<&'static str>,
}

impl Member {
    pub fn parse(word: &'static str) -> Self {
        let (name, choices) = word.split_once('=').unwrap_or((word, ""));
        let choices = choices.split_terminator('|').map(|choice| {
            let (value, companions) = choice.split_once(':').unwrap_or((choice, ""));
            Choice { value, companions: companions.split_terminator(',').collect() }
        });
        Self { name, choices: choices.collect() }
    }

    fn check(&self, object: &Map<String, Value>) -> Checked {
        // Go matches member names in any case, and the last one wins.
        let get = |name: &str| {
            object
                .iter()
                .rfind(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_null())
                .map(|(_, value)| value)
        };
        let name = self.name;
        let Some(value) = get(name) else {
            return Err(Complaint::new(format!("the JSON object has no \"{name}\""), format!("Add \"{name}\".")));
        };
        if self.choices.is_empty() {
            return Ok(());
        }
        let Some(choice) = self.choices.iter().find(|choice| value == choice.value) else {
            let all = text::list(self.choices.iter().map(|choice| text::Quoted(choice.value)), "or");
            return Err(Complaint::new(format!("the JSON object has an unknown \"{name}\""), format!("Write {all}.")));
        };
        if choice.companions.is_empty() || choice.companions.iter().any(|companion| get(companion).is_some()) {
            return Ok(());
        }
        let missing = text::list(choice.companions.iter().map(|companion| text::Quoted(companion)), "or");
        Err(Complaint::new(format!("{name} \"{}\" lacks its settings", choice.value), format!("Add {missing}.")))
    }
}

pub fn json_object(value: &str, required: &[Member]) -> Checked {
    has_members(&json(value)?, required)
}

pub fn json_array(value: &str, required: &[Member]) -> Checked {
    match json(value)? {
        Value::Null => Ok(()),
        Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
            has_members(item, required).map_err(|complaint| {
                Complaint::new(format!("item {}: {}", index + 1, complaint.message), complaint.help)
            })
        }),
        _ => Err(Complaint::new("the JSON is not an array", "Put the objects between [ and ].")),
    }
}

fn has_members(value: &Value, required: &[Member]) -> Checked {
    let object = value.as_object().ok_or_else(|| Complaint::new("the JSON is not an object", "Write it as {...}."))?;
    required.iter().try_for_each(|member| member.check(object))
}

/// A syntax error gives a position and never quotes the text.
fn json(value: &str) -> Result<Value, Complaint> {
    serde_json::from_str(value).map_err(|error| {
        Complaint::new(format!("the value is not JSON: {error}"), "Write JSON, with double quotes and no final comma.")
    })
}

pub fn listen_ports(value: &str) -> Checked {
    let wrong = |problem| Complaint::new(problem, r#"Write a list such as [{"HTTP": 80}, {"HTTPS": 443}]."#);
    let json = json(value)?;
    let items = json.as_array().filter(|items| !items.is_empty());
    for item in items.ok_or_else(|| wrong("the JSON is not a list of listeners"))? {
        for (protocol, port) in item.as_object().ok_or_else(|| wrong("a listener is not an object"))? {
            scalar::one_of(protocol, &["HTTP", "HTTPS"])?;
            if !matches!(port.as_u64(), Some(1..=65535)) {
                return Err(wrong("a listener's port is not a number from 1 to 65535"));
            }
        }
    }
    Ok(())
}

/// `key=value` pairs between commas. A backslash escapes the next character, and a final comma is forgiven.
pub fn map(value: &str) -> Checked {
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
pub fn success_codes(value: &str) -> Checked {
    let (low, high) = value.split_once('-').unwrap_or((value, value));
    let valid = matches!(
        (low.parse::<u16>(), high.parse::<u16>()),
        (Ok(low @ 0..=99), Ok(high @ 0..=99)) | (Ok(low @ 200..=599), Ok(high @ 200..=599)) if low <= high
    );
    require(valid, value, "a status code or a range", "Write \"200\", \"200,302\" or \"200-399\"; for gRPC, 0 to 99.")
}

pub fn group_name(value: &str) -> Checked {
    let help = "Use at most 63 lower-case letters, digits, - and ., with a letter or digit at each end.";
    require(value.len() <= 63 && names::is_subdomain(value), value, "a group name", help)
}

pub fn balancer_name(value: &str) -> Checked {
    let valid = value.len() <= 32 && value.chars().all(alphanumeric_or("-")) && value.trim_matches('-') == value;
    require(valid, value, "a load balancer name", "Use at most 32 letters, digits and inner hyphens.")
}
