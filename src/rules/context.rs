//! All that a rule may look at.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use crate::annotations::{self, Lookup};
use crate::glob::Globs;
use crate::hosts::{Conflict, Holder, View};
use crate::ingress::{ClaimedName, Ingress, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A file, which no API server has seen yet.
    Manifest,
    /// An API server, which may be newer than this program.
    ApiServer,
}

pub struct Context<'a> {
    pub ingress: &'a Ingress<'a>,
    pub old: Option<&'a Ingress<'a>>,
    pub namespace: &'a str,
    pub origin: Origin,
    /// The version that the client used, which the API server may have converted.
    pub sent_as: Version,
    pub nginx_prefix: &'a str,
    pub view: View<'a>,
    /// Found by the ledger, beyond what the index shows.
    pub late_conflicts: &'a [Conflict],
    pub holder: Holder,
    /// Worked out once, for the first rule that asks.
    pub conflicts: OnceCell<Vec<Conflict>>,
    pub annotations: OnceCell<Vec<(&'a str, &'a str, Lookup)>>,
}

impl Context<'_> {
    /// Each annotation outside `except`, with what the catalogues say of its key.
    pub fn annotations(&self, except: &Globs) -> impl Iterator<Item = (&str, &str, Lookup)> {
        let look_up = |(key, value)| (key, value, annotations::lookup(key, self.nginx_prefix));
        let all = self.annotations.get_or_init(|| self.ingress.annotations().map(look_up).collect());
        all.iter().copied().filter(|(key, ..)| !except.matches(key))
    }

    /// The first mention of each claimed host.
    pub fn hosts(&self) -> Vec<ClaimedName<'_>> {
        let mut seen = HashSet::new();
        let mut names = self.ingress.claimed_names();
        names.retain(|claimed| !claimed.name.is_empty() && seen.insert(claimed.name.clone()));
        names
    }

    /// Conflicts with other namespaces, by host.
    pub fn conflicts(&self) -> HashMap<&str, Vec<&Conflict>> {
        let stored = self.conflicts.get_or_init(|| self.view.conflicts(&self.holder));
        let mut seen = HashSet::new();
        let mut by_host: HashMap<&str, Vec<&Conflict>> = HashMap::new();
        for conflict in stored.iter().chain(self.late_conflicts) {
            if seen.insert((&conflict.host, &conflict.kind)) {
                by_host.entry(&conflict.host).or_default().push(conflict);
            }
        }
        by_host
    }
}
