//! The ports on which an Ingress is served.

use std::collections::BTreeMap;

use super::CATALOGUE;
use crate::controllers::Served;
use crate::controllers::annotations::{Complaint, json, scalar};
use crate::json::Json;

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Protocol {
    Http,
    Https,
}

pub type Listeners = BTreeMap<u16, Protocol>;

/// None where `listen-ports` cannot be read.
pub fn of(served: &Served) -> Listeners {
    let has_certificate = served.value(&CATALOGUE, "certificate-arn").is_some()
        || served.value(&CATALOGUE, "create-acm-cert").is_some_and(scalar::is_on);
    match served.value(&CATALOGUE, "listen-ports") {
        Some(value) => parse(value).unwrap_or_default(),
        None if has_certificate => [(443, Protocol::Https)].into(),
        None => [(80, Protocol::Http)].into(),
    }
}

pub fn parse(value: &str) -> Result<Listeners, Complaint> {
    let wrong = |problem| Complaint::new(problem, r#"Write a list such as [{"HTTP": 80}, {"HTTPS": 443}]."#);
    let (json, mut listeners) = (json::parse(value)?, Listeners::new());
    if json.items().is_empty() {
        return Err(wrong("the JSON is not a list of listeners"));
    }
    for item in json.items() {
        let Json::Object(members) = item else { return Err(wrong("a listener is not an object")) };
        for (protocol, port) in members {
            scalar::one_of(protocol, &["HTTP", "HTTPS"])?;
            let number = if let Json::Number(number) = port { number.as_u64() } else { None };
            let Some(port @ 1..) = number.and_then(|number| u16::try_from(number).ok()) else {
                return Err(wrong("a listener's port is not a number from 1 to 65535"));
            };
            listeners.insert(port, if protocol == "HTTP" { Protocol::Http } else { Protocol::Https });
        }
    }
    Ok(listeners)
}
