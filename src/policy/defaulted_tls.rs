//! The default for `spec.tls`.
//!
//! No client owns a field that a webhook added, so it would outlive a change of hosts. An annotation
//! holds its fingerprint, and it follows the hosts until the user changes it.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Subject;
use crate::json::{Field, Fill, Json};
use crate::kinds::ingress::Ingress;
use crate::model::names;
use crate::text;

const MARK: &str = crate::model::DEFAULTED_TLS;

/// As the mark, it hands a stored `tls` over to the default.
const ADOPT: &str = "true";

/// One TLS entry for all the rules' hosts.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct TlsDefault {
    /// May hold `{name}` and `{namespace}`. Without it, the controller uses its default certificate.
    secret_name: Option<String>,
}

impl TlsDefault {
    pub(super) fn invalid_template(&self) -> Option<&str> {
        self.secret_name.as_deref().filter(|template| !names::is_subdomain(&render(template, "a", "a")))
    }

    pub(super) fn fills(&self, ingress: &Ingress, subject: &Subject, is_guest: impl Fn(&str) -> bool) -> Vec<Fill> {
        let (tls, mark) = (Field::new("spec.tls"), Field::annotation(MARK));
        let current = ingress.json.at(&tls);
        let is_absent = current.is_null() || *current == Json::Array(Vec::new());
        let marked = ingress.metadata.annotation(MARK);
        let is_ours = marked.is_some_and(|marked| {
            marked == fingerprint(current)
                || (marked == ADOPT && subject.old.json().is_some_and(|old| old.at(&tls) == current))
        });
        if !is_absent && !is_ours {
            return marked.map(|_| (mark, Json::Null)).into_iter().collect();
        }
        let mut seen = HashSet::new();
        let hosts = ingress.rules.iter().map(|rule| rule.host);
        let hosts: Vec<&str> = hosts.filter(|host| !host.is_empty() && seen.insert(*host) && !is_guest(host)).collect();
        if hosts.is_empty() {
            return if marked.is_some() { vec![(tls, Json::Null), (mark, Json::Null)] } else { Vec::new() };
        }
        let secret_name = match ingress.tls().first() {
            Some(entry) => entry.get("secretName").as_str().map(str::to_owned),
            None => {
                self.secret_name.as_ref().map(|template| render(template, &stem(ingress, &hosts), subject.namespace))
            }
        };
        let wanted = Json::from(&json!([{"hosts": hosts, "secretName": secret_name}])).without_nulls().into_owned();
        let print = fingerprint(&wanted);
        if marked == Some(&print) && !is_absent { Vec::new() } else { vec![(tls, wanted), (mark, print.into())] }
    }
}

/// Stored in users' objects, so it must never change.
fn fingerprint(tls: &Json) -> String {
    let entries = tls.items().iter().map(|entry| (entry.get("hosts"), entry.get("secretName")));
    text::sha256_prefix(json!(entries.collect::<Vec<_>>()).to_string().as_bytes())
}

/// A generated name does not exist yet. The hosts keep two Ingresses of one prefix from sharing a Secret.
fn stem(ingress: &Ingress, hosts: &[&str]) -> String {
    match ingress.metadata.name() {
        "" => format!(
            "{}{}",
            text::clip(ingress.metadata.generate_name(), 58),
            &text::sha256_prefix(hosts.join(",").as_bytes())[..5]
        ),
        name => name.into(),
    }
}

fn render(template: &str, name: &str, namespace: &str) -> String {
    template.replace("{namespace}", namespace).replace("{name}", name)
}
