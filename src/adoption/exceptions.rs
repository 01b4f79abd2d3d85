//! The narrowest overrides that admit what is stored.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::hosts::View;
use crate::json::Json;
use crate::kinds::Object;
use crate::manifests::Item;
use crate::policy::{Finding, Fingerprints, LIMITS, Mode, Policy};
use crate::text::Plain;

/// Fingerprints, each with its finding in words.
type Accepted = BTreeMap<String, String>;

/// By namespace and kind. Each is one override.
#[derive(Default)]
pub struct Exceptions {
    /// Each by the object's name.
    pub accepted: BTreeMap<(String, &'static str), BTreeMap<String, Accepted>>,
    /// Also by name: the rules that find more in the object than can be listed, and so only warn.
    pub relaxed: BTreeMap<(String, &'static str, String), BTreeSet<String>>,
}

impl Exceptions {
    /// Adds what the object needs beyond `policy`, and says whether that was anything. `Err` names an object that
    /// is past a limit.
    pub fn admit(&mut self, item: &Item, policy: &Policy, view: &View) -> Result<bool, String> {
        let (kind, namespace) = (item.shape.kind.name, &item.namespace);
        let shown = || format!("{kind} {}/{}", Plain(namespace), Plain(&item.name));
        let json = Json::parse(item.text).map_err(|_| shown())?;
        // The draft has nothing that expires.
        let decision = policy.decide(&item.subject(&json), view, Timestamp::UNIX_EPOCH);
        let denials: Vec<&Finding> = decision.findings.iter().filter(|one| one.uncapped_mode == Mode::Deny).collect();
        if denials.iter().any(|finding| finding.rule == LIMITS) {
            return Err(shown());
        }
        let object = Object::read(item.shape, &json, namespace);
        let (name, mut fingerprints) =
            (object.metadata.name_or_prefix(), Fingerprints::new(&object, &decision.claimant));
        for finding @ Finding { rule, field, host, .. } in &denials {
            let Some(fingerprint) = fingerprints.of(finding) else {
                self.relaxed.entry((namespace.clone(), kind, name.into())).or_default().insert(rule.to_string());
                continue;
            };
            let place = host.as_deref().map_or(format!("at {field}"), |host| format!("on {}", Plain(host)));
            let of_object = self.accepted.entry((namespace.clone(), kind)).or_default().entry(name.into()).or_default();
            of_object.entry(fingerprint).or_insert(format!("{rule} {place}"));
        }
        Ok(!denials.is_empty())
    }
}
