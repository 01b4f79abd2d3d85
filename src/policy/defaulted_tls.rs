//! The default for `spec.tls`.
//!
//! No client owns a field that a webhook added, so it would outlive a change of hosts. An annotation
//! marks it as ours, and it follows the hosts until the user writes a `tls` of their own.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Subject;
use super::defaults::Fill;
use crate::ingress::{Ingress, names};
use crate::json::{Field, Json};
use crate::text;

const MARK: &str = "ingress-guard/defaulted-tls";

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

    pub(super) fn fills(&self, ingress: &Ingress, subject: &Subject) -> Vec<Fill> {
        let (tls, mark) = (Field::new("spec.tls"), Field::annotation(MARK));
        let mut seen = HashSet::new();
        let hosts: Vec<&str> =
            ingress.rules.iter().map(|rule| rule.host).filter(|host| !host.is_empty() && seen.insert(*host)).collect();
        let secret_name =
            self.secret_name.as_ref().map(|template| render(template, &stem(ingress, &hosts), subject.namespace));
        let entry = |secret_name: Option<&str>| {
            Json::from(&json!([{"hosts": hosts, "secretName": secret_name}])).without_nulls().into_owned()
        };

        let is_marked = ingress.annotation(MARK).is_some();
        let stored = subject.old.map(|old| old.at(&tls).items()).unwrap_or_default();
        let current = match ingress.tls() {
            [] if !hosts.is_empty() && ingress.json.at(&tls).as_str().is_none() => {
                return vec![(tls, entry(secret_name.as_deref())), (mark, String::from("true").into())];
            }
            _ if !is_marked => return Vec::new(),
            [current] => current,
            _ => return vec![(mark, Json::Null)],
        };
        let current_name = current.get("secretName").as_str();
        let has_our_name = current_name == secret_name.as_deref();
        let kept_its_name =
            has_our_name || stored.first().is_some_and(|stored| stored.get("secretName").as_str() == current_name);
        let is_up_to_date = current.get("hosts").items().iter().map(Json::text).eq(hosts.iter().copied());
        // A copy has the mark but no stored object to compare with.
        let is_untouched = if stored.is_empty() { has_our_name } else { stored == ingress.tls() };
        match (is_untouched, hosts.is_empty()) {
            (true, true) => vec![(tls, Json::Null), (mark, Json::Null)],
            _ if is_up_to_date && kept_its_name => Vec::new(),
            (true, false) => vec![(tls, entry(current_name))],
            (false, _) => vec![(mark, Json::Null)],
        }
    }
}

/// A generated name does not exist yet. The hosts keep two Ingresses of one prefix from sharing a Secret.
fn stem(ingress: &Ingress, hosts: &[&str]) -> String {
    match ingress.name() {
        "" => format!(
            "{}{}",
            text::clip(ingress.generate_name(), 58),
            &text::sha256_prefix(hosts.join(",").as_bytes())[..5]
        ),
        name => name.into(),
    }
}

fn render(template: &str, name: &str, namespace: &str) -> String {
    template.replace("{namespace}", namespace).replace("{name}", name)
}
