//! What Kubernetes stores and DNS, or a provider of it, cannot.

use super::PREFIXES;
use crate::controllers::inspection::Remarks;
use crate::json::Field;
use crate::kinds::external_dns::DNS_ENDPOINT;
use crate::kinds::{Object, each};

const LONGEST_LABEL: usize = 63;
const LONGEST_IDENTIFIER: usize = 128;
const FAILS: &str = "Route 53 then refuses every change to the zone";

pub fn overlong_label(host: &str) -> Option<&str> {
    // Most hosts are shorter than one label may be.
    Some(host).filter(|host| host.len() > LONGEST_LABEL)?.split('.').find(|label| label.len() > LONGEST_LABEL)
}

/// external-dns sends a zone's changes in one batch.
pub(in crate::controllers) fn find_refused_records(object: &Object, remarks: &mut Remarks) {
    let mut check = |name: &str, value: &str, is_in_a_set: bool, field: &dyn Fn() -> Field| {
        let (problem, help) = match name {
            "set-identifier" if value.chars().count() > LONGEST_IDENTIFIER => {
                ("a set identifier has over 128 characters", "Shorten it.")
            }
            "aws-weight" | "aws/weight"
                if is_in_a_set && value.parse().is_ok_and(|weight: i64| !(0..=255).contains(&weight)) =>
            {
                ("a weight is out of range", "Write a number from 0 to 255.")
            }
            _ => return,
        };
        remarks.add(field(), value, format!("{problem}, and {FAILS}"), help);
    };
    for (key, value) in object.metadata.annotations() {
        if let Some(name) = PREFIXES.iter().find_map(|prefix| key.strip_prefix(prefix)) {
            let has_identifier = |prefix| object.metadata.annotation(&format!("{prefix}set-identifier")).is_some();
            check(name, value, name == "aws-weight" && PREFIXES.iter().any(has_identifier), &|| Field::annotation(key));
        }
    }
    for (index, endpoint) in each(object.spec, "endpoints").filter(|_| *object.kind == DNS_ENDPOINT) {
        let field = |key| Field::new("spec.endpoints").index(index).then(key);
        let identifier = endpoint.get("setIdentifier").text();
        check("set-identifier", identifier, true, &|| field("setIdentifier"));
        for (at, setting) in each(endpoint, "providerSpecific") {
            check(setting.get("name").text(), setting.get("value").text(), !identifier.is_empty(), &|| {
                field("providerSpecific").index(at)
            });
        }
    }
}
