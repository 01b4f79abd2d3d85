//! The policy's `hosts`: which namespaces may use which names.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Deserialize;

use super::pattern::{Match, Pattern};
use super::patterns::Patterns;
use super::{Namespaces, Selector};
use crate::glob::Globs;
use crate::json::Field;
use crate::model::{Claim, Route};
use crate::text::{self, Quoted};

/// Gives host names to namespaces.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct HostEntry {
    /// Host names. `*` is one label, `**` is one or more, and `{namespace}` is the one namespace that may use it.
    #[schemars(length(min = 1))]
    names: Vec<Pattern>,
    /// Globs of the namespaces that may use them. Without this and a selector, any may.
    namespaces: Option<Globs>,
    namespace_selector: Option<Selector>,
    /// These namespaces may use a name at the same time, on different routes.
    #[serde(default)]
    shared: bool,
    /// These namespaces are guests under these path prefixes, and claim no host.
    #[serde(default)]
    #[schemars(length(min = 1), inner(pattern("^/")))]
    paths: Vec<String>,
}

impl HostEntry {
    fn admits(&self, Match(captured): &Match, namespace: &str, namespaces: &Namespaces) -> bool {
        captured.is_none_or(|captured| captured == namespace)
            && self.namespaces.as_ref().is_none_or(|globs| globs.matches(namespace))
            && self.namespace_selector.as_ref().is_none_or(|selector| selector.matches(namespace, namespaces))
    }
}

/// What the policy says of one namespace's claim on one host.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Unlisted,
    Granted { shared: bool },
    Guest,
    Excluded,
}

#[derive(Default)]
pub struct HostTable {
    entries: Vec<HostEntry>,
    literal: HashMap<String, usize>,
    /// Most specific first.
    patterns: Patterns,
    guests: Patterns,
}

impl HostTable {
    pub fn new(entries: Vec<HostEntry>) -> Result<HostTable, (Field, String)> {
        let (mut literal, mut patterns, mut guests) = (HashMap::new(), Vec::new(), Vec::new());
        let mut seen = HashSet::new();
        for (index, entry) in entries.iter().enumerate() {
            for (position, name) in entry.names.iter().enumerate() {
                if !entry.paths.is_empty() {
                    guests.push((name.clone(), index));
                } else if !seen.insert(&name.text) {
                    let message =
                        format!("{} is listed twice. Name all its namespaces in one entry.", Quoted(&name.text));
                    return Err((Field::new("hosts").index(index).then("names").index(position), message));
                } else if name.is_literal() {
                    literal.insert(name.text.clone(), index);
                } else {
                    patterns.push((name.clone(), index));
                }
            }
        }
        patterns.sort_by_key(|(pattern, _)| Reverse(pattern.specificity()));
        Ok(HostTable { entries, literal, patterns: Patterns::new(patterns), guests: Patterns::new(guests) })
    }

    pub fn has_selectors(&self) -> bool {
        self.entries.iter().any(|entry| entry.namespace_selector.is_some())
    }

    pub fn has_guests(&self) -> bool {
        !self.guests.is_empty()
    }

    pub fn standing(&self, claim: &Claim, namespace: &str, namespaces: &Namespaces) -> Standing {
        match self.is_guest(claim, &claim.host, namespace, namespaces) {
            true => Standing::Guest,
            false => self.entitlement(&claim.host, namespace, namespaces),
        }
    }

    /// The standing of a claim that is no guest's.
    pub fn entitlement(&self, host: &str, namespace: &str, namespaces: &Namespaces) -> Standing {
        match self.entry_for(host) {
            Some((entry, found)) if entry.admits(&found, namespace, namespaces) => {
                Standing::Granted { shared: entry.shared }
            }
            Some(_) => Standing::Excluded,
            None => Standing::Unlisted,
        }
    }

    /// The path prefixes under which `namespace` may be a guest on `host`.
    pub fn guest_paths<'t>(&'t self, host: &str, namespace: &str, namespaces: &Namespaces) -> Vec<&'t str> {
        let invitations = self.guests.matching(host).map(|(index, found)| (&self.entries[index], found));
        let own = invitations.filter(|(entry, found)| entry.admits(found, namespace, namespaces));
        own.flat_map(|(entry, _)| &entry.paths).map(String::as_str).collect()
    }

    /// Whether some namespace may be a guest on one of these routes.
    pub(super) fn invites_guests_to(&self, host: &str, routes: &[Route]) -> bool {
        let mut prefixes = self.guests.matching(host).flat_map(|(index, _)| &self.entries[index].paths);
        prefixes.any(|prefix| routes.iter().any(|route| route.is_under(prefix)))
    }

    /// Whom the policy gives `host` to, in words.
    pub fn grantees(&self, host: &str) -> String {
        match self.entry_for(host) {
            Some((_, Match(Some(namespace)))) => format!("namespace {namespace}"),
            Some((HostEntry { namespace_selector: Some(_), .. }, _)) => "namespaces with certain labels".into(),
            Some((HostEntry { namespaces: Some(globs), .. }, _)) if !globs.is_empty() => {
                format!("namespace {}", text::list(globs.patterns().take(10), "or"))
            }
            _ => "no namespace".into(),
        }
    }

    /// Whether the claim's routes would be a guest's on `host`, which its wildcard may cover.
    pub(super) fn is_guest(&self, claim: &Claim, host: &str, namespace: &str, namespaces: &Namespaces) -> bool {
        if claim.whole || !self.has_guests() {
            return false;
        }
        let prefixes = self.guest_paths(host, namespace, namespaces);
        claim.routes.iter().all(|route| prefixes.iter().any(|prefix| route.is_under(prefix)))
    }

    fn entry_for<'h>(&self, host: &'h str) -> Option<(&HostEntry, Match<'h>)> {
        let literal = self.literal.get(host).map(|index| (*index, Match(None)));
        let found = literal.or_else(|| self.patterns.matching(host).next());
        found.map(|(index, found)| (&self.entries[index], found))
    }
}
