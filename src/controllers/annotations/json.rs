//! Values in JSON, read as Go reads them.

use super::complaint::{Checked, Complaint};
use crate::json::Json;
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

    fn check(&self, object: &Json) -> Checked {
        let get = |name: &'static str| member(object, name);
        let name = self.name;
        let Some(value) = get(name) else {
            return Err(Complaint::new(format!("the JSON object has no \"{name}\""), format!("Add \"{name}\".")));
        };
        if self.choices.is_empty() {
            return Ok(());
        }
        let Some(choice) = self.choices.iter().find(|choice| value.text() == choice.value) else {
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

pub fn check_array(json: &Json, required: &[Member]) -> Checked {
    match json {
        Json::Null => Ok(()),
        Json::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
            check_object(item, required).map_err(|complaint| {
                Complaint::new(format!("item {}: {}", index + 1, complaint.message), complaint.help)
            })
        }),
        _ => Err(Complaint::new("the JSON is not an array", "Put the objects between [ and ].")),
    }
}

pub fn check_object(json: &Json, required: &[Member]) -> Checked {
    if !json.is_object() {
        return Err(Complaint::new("the JSON is not an object", "Write it as {...}."));
    }
    required.iter().try_for_each(|member| member.check(json))
}

/// An error gives a position and never quotes the text.
pub fn parse(value: &str) -> Result<Json<'_>, Complaint> {
    Json::parse(value).map_err(|error| match error.is_limit() {
        true => {
            Complaint::new(format!("the JSON is past a limit: {error}"), "Leave out what the controller does not read.")
        }
        false => Complaint::new(
            format!("the value is not JSON: {error}"),
            "Write JSON, with double quotes and no final comma.",
        ),
    })
}

/// The last of them that is not null.
pub fn member<'j>(object: &'j Json<'j>, name: &'static str) -> Option<&'j Json<'j>> {
    members(object, name).filter(|value| !value.is_null()).last()
}

/// Every member that Go reads into the field `name`. It folds case by Unicode, so `valueſ` is `values`, and merges
/// a member that is written twice.
pub fn members<'j>(object: &'j Json<'j>, name: &'static str) -> impl Iterator<Item = &'j Json<'j>> {
    let fold = |c: char| match c {
        'ſ' => 's',
        '\u{212a}' => 'k',
        _ => c.to_ascii_lowercase(),
    };
    let is_named = move |key: &str| key.chars().map(fold).eq(name.chars().map(fold));
    object.members().iter().filter(move |(key, _)| is_named(key)).map(|(_, value)| value)
}
