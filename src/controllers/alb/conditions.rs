//! `conditions.NAME`: what a request must match, beside the host and path, to reach one backend.

use std::sync::LazyLock;

use crate::controllers::annotations::json::{self, Member, member, members};
use crate::controllers::annotations::{Checked, Complaint};
use crate::json::Json;

const FIELDS: &str = "field=host-header:hostHeaderConfig|http-header:httpHeaderConfig\
    |http-request-method:httpRequestMethodConfig|path-pattern:pathPatternConfig\
    |query-string:queryStringConfig|source-ip:sourceIPConfig";

pub struct Conditions<'a>(Json<'a>);

impl<'a> Conditions<'a> {
    pub fn parse(value: &'a str) -> Result<Self, Complaint> {
        json::parse(value).map(Conditions)
    }

    pub fn check(&self) -> Checked {
        static REQUIRED: LazyLock<[Member; 1]> = LazyLock::new(|| [Member::parse(FIELDS)]);
        json::check_array(&self.0, &*REQUIRED)
    }

    /// What the controller, or AWS after it, refuses in the conditions that have the right shape.
    pub fn check_values(&self) -> Checked {
        for (index, condition) in self.0.items().iter().enumerate() {
            let Some((field, config)) = config_of(condition) else { continue };
            let (values, regexes) = (list(config, "values"), list(config, "regexValues"));
            let text = |value: &Json| match field {
                "query-string" => member(value, "value").is_some_and(|value| value.as_word().is_some()),
                _ => value.as_word().is_some(),
            };
            let (problem, help) = if values.is_empty() == regexes.is_empty() {
                ("it needs either values or regexValues", "Give exactly one of the two lists.")
            } else if !values.iter().chain(regexes).all(text) {
                ("a value is empty, or is no string", "Write each value as text, or remove it.")
            } else if field == "http-header" && member(config, "httpHeaderName").and_then(Json::as_word).is_none() {
                ("it has no httpHeaderName", "Add the header's name.")
            } else {
                continue;
            };
            return Err(Complaint::new(format!("item {}: {problem}", index + 1), help));
        }
        Ok(())
    }

    /// How many plain values, and how many regexes, the conditions on `field` have. With `None`, all of them.
    pub fn count(&self, field: Option<&str>) -> (usize, usize) {
        let configs =
            self.0.items().iter().filter_map(config_of).filter(|(own, _)| field.is_none_or(|field| field == *own));
        configs.fold((0, 0), |(values, regexes), (_, config)| {
            (values + list(config, "values").len(), regexes + list(config, "regexValues").len())
        })
    }

    /// Every host that is written, whether or not the controller would use it.
    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        self.host_lists("values")
    }

    pub fn host_regexes(&self) -> impl Iterator<Item = &str> {
        self.host_lists("regexValues")
    }

    /// Whether the controller surely uses a host of theirs. A member that is written twice can undo the first.
    pub fn require_a_host(&self) -> bool {
        self.0.items().iter().any(|condition| {
            let values = only(condition, "hostHeaderConfig").and_then(|config| only(config, "values"));
            only(condition, "field").is_some_and(|field| field.text() == "host-header")
                && values.is_some_and(|values| !values.items().is_empty())
        })
    }

    fn host_lists(&self, list: &'static str) -> impl Iterator<Item = &str> {
        let configs = self.0.items().iter().flat_map(|condition| members(condition, "hostHeaderConfig"));
        configs.flat_map(move |config| members(config, list)).flat_map(Json::items).map(Json::text)
    }
}

fn only<'j>(object: &'j Json<'j>, name: &'static str) -> Option<&'j Json<'j>> {
    let mut all = members(object, name);
    all.next().filter(|_| all.next().is_none())
}

/// A condition's field, and the settings for that field.
fn config_of<'j>(condition: &'j Json<'j>) -> Option<(&'j str, &'j Json<'j>)> {
    let field = member(condition, "field")?.text();
    let mut choices = FIELDS["field=".len()..].split('|').filter_map(|choice| choice.split_once(':'));
    let (_, config) = choices.find(|(name, _)| *name == field)?;
    Some((field, member(condition, config)?))
}

fn list<'j>(config: &'j Json<'j>, name: &'static str) -> &'j [Json<'j>] {
    member(config, name).map_or(&[], Json::items)
}
