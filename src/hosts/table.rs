//! The policy's `hosts`: which namespaces may use which names.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use compact_str::CompactString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pattern::{Captured, Pattern};
use super::patterns::Patterns;
use super::{Namespaces, Selector};
use crate::glob::Globs;
use crate::json::Field;
use crate::model::{Claim, Route, names};
use crate::text::{self, Plain, Quoted};
use crate::work::{Allowance, LOOK_UP};

/// Gives host names to namespaces.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct HostEntry {
    /// Host names. `*` is one label or a part of one, `**` is one or more, and `{namespace}` is the one namespace that may use it.
    #[serde(default)]
    #[schemars(length(min = 1))]
    names: Vec<Pattern>,
    /// In place of `names`: an annotation on Namespaces that lists the names granted to each. Tenants must not be able
    /// to set it.
    #[schemars(length(min = 1))]
    namespace_annotation: Option<String>,
    /// Globs of the namespaces that may use them. Without this and a selector, any may.
    namespaces: Option<Globs>,
    namespace_selector: Option<Selector>,
    /// These namespaces may use a name at the same time, on different routes.
    #[serde(default)]
    shared: bool,
    /// With `shared`: they may even have the very same route, as for blue and green.
    #[serde(default)]
    same_routes: bool,
    /// Globs of the only Ingress classes on which the names may be used.
    classes: Option<Globs>,
    /// These namespaces are guests under these path prefixes, and claim no host.
    #[serde(default)]
    #[schemars(length(min = 1), inner(pattern("^/")))]
    paths: Vec<String>,
}

impl HostEntry {
    /// The key at fault, and why.
    fn fault(&self) -> Option<(&'static str, &'static str)> {
        let is_grant = self.namespace_annotation.is_some();
        if self.names.is_empty() != is_grant {
            Some(("names", "give either names or namespaceAnnotation"))
        } else if is_grant && (self.shared || !self.paths.is_empty()) {
            Some(("namespaceAnnotation", "this cannot stand beside shared or paths. List such hosts under names."))
        } else if self.same_routes && (!self.shared || !self.paths.is_empty()) {
            Some(("sameRoutes", "this needs shared: true, and no paths"))
        } else {
            None
        }
    }

    /// The namespaces that it names and that do not exist. If none that exists may use it, also its globs and selector.
    fn missing(&self, namespaces: &Namespaces) -> Vec<String> {
        let is_dead = LazyCell::new(|| !namespaces.names().any(|name| self.admits(&Captured(None), name, namespaces)));
        let is_missing = |glob: &&str| if names::is_dns_label(glob) { !namespaces.contains(glob) } else { *is_dead };
        let globs = self.namespaces.iter().flat_map(Globs::patterns).filter(is_missing);
        let selector = self.namespace_selector.iter().filter(|_| *is_dead).map(|_| "those of its selector");
        globs.chain(selector).map(|text| Plain(text).to_string()).collect()
    }

    /// Whether no other namespace can ever match it.
    fn names_only(&self, namespace: &str) -> bool {
        self.namespaces.as_ref().is_some_and(|globs| globs.patterns().all(|pattern| pattern == namespace))
    }

    fn admits(&self, Captured(captured): &Captured, namespace: &str, namespaces: &Namespaces) -> bool {
        captured.is_none_or(|captured| captured == namespace)
            && self.namespaces.as_ref().is_none_or(|globs| globs.matches(namespace))
            && self.namespace_selector.as_ref().is_none_or(|selector| selector.matches(namespace, namespaces))
    }
}

/// What the policy says of one namespace's claim on one host.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Unlisted,
    Granted {
        shared: bool,
    },
    /// By an annotation on its Namespace, which gives it no right against a holder.
    Annotated,
    Guest,
    Excluded,
}

impl Standing {
    pub const SHARED: Standing = Standing::Granted { shared: true };
}

/// The entry that speaks for a host.
#[derive(Serialize)]
pub struct Speaker {
    /// In the policy's `hosts`.
    pub index: usize,
    /// The one of its names that matches, or its annotation.
    pub name: String,
    /// In words.
    pub grantees: String,
}

/// An entry that gives its hosts to namespaces which do not exist. Whoever creates one gets them.
#[derive(Serialize)]
pub struct StaleEntry {
    /// In the policy's `hosts`.
    pub index: usize,
    /// The first of its names, or its annotation.
    pub name: String,
    pub gone: Vec<String>,
}

#[derive(Default)]
pub struct HostTable {
    entries: Vec<HostEntry>,
    literal: HashMap<String, usize>,
    /// Most specific first.
    patterns: Patterns,
    guests: Patterns,
    /// The entries with an annotation.
    grants: Vec<usize>,
    has_classes: bool,
    /// The entries without `paths`, by the fixed end of each of their names, written backwards.
    by_ending: BTreeSet<(String, usize)>,
    /// The namespaces that run the proxy, and what tenants share.
    pub platform: Globs,
    /// A tenant's wildcard stands for every name under it.
    pub isolates: bool,
}

impl HostTable {
    pub fn new(entries: Vec<HostEntry>) -> Result<HostTable, (Field, String)> {
        let (mut literal, mut patterns, mut guests) = (HashMap::new(), Vec::new(), Vec::new());
        let mut seen = HashSet::new();
        for (index, entry) in entries.iter().enumerate() {
            if let Some((key, fault)) = entry.fault() {
                return Err((Field::new("hosts").index(index).then(key), fault.into()));
            }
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
        let grants = (0..entries.len()).filter(|index| entries[*index].namespace_annotation.is_some()).collect();
        let has_classes = entries.iter().any(|entry| entry.classes.is_some());
        let owners = entries.iter().enumerate().filter(|(_, entry)| entry.paths.is_empty());
        let by_ending =
            owners.flat_map(|(index, entry)| entry.names.iter().map(move |name| (backwards(name.fixed_end()), index)));
        Ok(HostTable {
            by_ending: by_ending.collect(),
            platform: Globs::default(),
            isolates: false,
            grants,
            has_classes,
            entries,
            literal,
            patterns: Patterns::new(patterns),
            guests: Patterns::new(guests),
        })
    }

    pub fn reads_namespaces(&self) -> bool {
        !self.grants.is_empty() || self.entries.iter().any(|entry| entry.namespace_selector.is_some())
    }

    pub fn stale_entries(&self, namespaces: &Namespaces) -> Vec<StaleEntry> {
        let stale = self.entries.iter().enumerate().filter_map(|(index, entry)| {
            let name = entry.names.first().map(|name| name.text.clone()).or(entry.namespace_annotation.clone())?;
            Some(StaleEntry { index, name, gone: entry.missing(namespaces) })
        });
        stale.filter(|entry| !entry.gone.is_empty()).collect()
    }

    pub fn has_classes(&self) -> bool {
        self.has_classes
    }

    pub fn has_guests(&self) -> bool {
        !self.guests.is_empty()
    }

    /// The standing of a claim that is no guest's.
    pub fn entitlement(&self, host: &str, namespace: &str, namespaces: &Namespaces) -> Standing {
        match self.entry_for(host) {
            Some((entry, found)) if entry.admits(&found, namespace, namespaces) => {
                Standing::Granted { shared: entry.shared }
            }
            Some(_) => Standing::Excluded,
            None => match self.grant_for(host, namespaces) {
                Some((_, grantees)) if grantees.iter().any(|name| name == namespace) => Standing::Annotated,
                Some(_) => Standing::Excluded,
                None => Standing::Unlisted,
            },
        }
    }

    /// Whether the policy gives `wildcard` to `namespace` alone, and no name under it to another. It looks at as many
    /// entries as `allowance` lasts for.
    pub fn gives_alone(&self, wildcard: &str, namespace: &str, namespaces: &Namespaces, allowance: &Allowance) -> bool {
        let is_given = match self.entry_for(wildcard) {
            Some((entry, found @ Captured(Some(_)))) => entry.admits(&found, namespace, namespaces),
            Some((entry, found)) => entry.admits(&found, namespace, namespaces) && entry.names_only(namespace),
            None => self.grant_for(wildcard, namespaces).is_some_and(|(_, grantees)| grantees == [namespace]),
        };
        is_given && !self.gives_away_under(wildcard, namespace, allowance)
    }

    /// Whether a name under `wildcard` may be another's than `namespace`'s.
    pub(super) fn gives_away_under(&self, wildcard: &str, namespace: &str, allowance: &Allowance) -> bool {
        let ending = backwards(wildcard.trim_start_matches('*'));
        let under = self.by_ending.range((ending.clone(), 0)..).take_while(|(other, _)| other.starts_with(&ending));
        allowance.limit(under, LOOK_UP).any(|(_, index)| !self.entries[*index].names_only(namespace))
    }

    /// Whether an entry with `names` speaks for `host`.
    pub(super) fn names(&self, host: &str) -> bool {
        self.entry_for(host).is_some()
    }

    /// Whether the policy lets these two have the very same route on `host`.
    pub(super) fn shares_routes(&self, host: &str, both: [&str; 2], namespaces: &Namespaces) -> bool {
        self.entry_for(host).is_some_and(|(entry, found)| {
            entry.same_routes && both.iter().all(|one| entry.admits(&found, one, namespaces))
        })
    }

    /// The only classes on which `host` may be used. Each list must hold.
    pub fn classes_for(&self, host: &str, namespace: &str, namespaces: &Namespaces) -> Vec<&Globs> {
        let speaking = self.entry_for(host).map(|(entry, _)| entry);
        let speaking = speaking.or_else(|| Some(&self.entries[self.grant_for(host, namespaces)?.0]));
        let own = self.guest_entries(host, namespace, namespaces);
        speaking.into_iter().chain(own).filter_map(|entry| entry.classes.as_ref()).collect()
    }

    pub fn speaker(&self, host: &str, namespaces: &Namespaces) -> Option<Speaker> {
        let grantees = || self.grantees(host, namespaces);
        let Some((index, _)) = self.index_for(host) else {
            let (index, _) = self.grant_for(host, namespaces)?;
            return Some(Speaker {
                index,
                name: self.entries[index].namespace_annotation.clone()?,
                grantees: grantees(),
            });
        };
        let names = &self.entries[index].names;
        let name = match self.literal.contains_key(host) {
            true => host,
            false => {
                &names.iter().filter(|name| name.matches(host).is_some()).max_by_key(|name| name.specificity())?.text
            }
        };
        Some(Speaker { index, name: name.into(), grantees: grantees() })
    }

    /// The first entry whose annotation grants `host`, and to whom.
    fn grant_for(&self, host: &str, namespaces: &Namespaces) -> Option<(usize, Vec<CompactString>)> {
        self.grants.iter().find_map(|index| {
            let entry = &self.entries[*index];
            let grants = namespaces.grants(entry.namespace_annotation.as_ref()?);
            let grantees = grants.of(host, |namespace| entry.admits(&Captured(None), namespace, namespaces));
            (!grantees.is_empty()).then_some((*index, grantees))
        })
    }

    /// The path prefixes under which `namespace` may be a guest on `host`.
    pub fn guest_paths<'t>(&'t self, host: &str, namespace: &str, namespaces: &Namespaces) -> Vec<&'t str> {
        self.guest_entries(host, namespace, namespaces).flat_map(|entry| &entry.paths).map(String::as_str).collect()
    }

    /// The entries that let `namespace` be a guest on `host`.
    fn guest_entries(&self, host: &str, namespace: &str, namespaces: &Namespaces) -> impl Iterator<Item = &HostEntry> {
        let invitations = self.guests.matching(host).map(|(index, found)| (&self.entries[index], found));
        invitations.filter(move |(entry, found)| entry.admits(found, namespace, namespaces)).map(|(entry, _)| entry)
    }

    /// Whether some namespace may be a guest on this route.
    pub(super) fn invites_guests_to(&self, host: &str, route: &Route) -> bool {
        let mut prefixes = self.guests.matching(host).flat_map(|(index, _)| &self.entries[index].paths);
        prefixes.any(|prefix| route.is_under(prefix))
    }

    /// Whom the policy gives `host` to, in words.
    pub fn grantees(&self, host: &str, namespaces: &Namespaces) -> String {
        match self.entry_for(host) {
            Some((_, Captured(Some(namespace)))) => format!("namespace {namespace}"),
            Some((HostEntry { namespace_selector: Some(_), .. }, _)) => "namespaces with certain labels".into(),
            Some((HostEntry { namespaces: Some(globs), .. }, _)) if !globs.is_empty() => {
                format!("namespace {}", text::list(globs.patterns().take(10), "or"))
            }
            Some((HostEntry { namespaces: None, .. }, _)) => "any namespace".into(),
            None if let Some((_, grantees)) = self.grant_for(host, namespaces) => {
                format!("namespace {}", text::list(grantees.iter().take(10), "or"))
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

    fn entry_for<'h>(&self, host: &'h str) -> Option<(&HostEntry, Captured<'h>)> {
        self.index_for(host).map(|(index, found)| (&self.entries[index], found))
    }

    fn index_for<'h>(&self, host: &'h str) -> Option<(usize, Captured<'h>)> {
        self.literal.get(host).map(|index| (*index, Captured(None))).or_else(|| self.patterns.matching(host).next())
    }
}

fn backwards(text: &str) -> String {
    text.chars().rev().collect()
}
