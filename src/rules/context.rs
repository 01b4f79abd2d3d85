//! All that a rule may look at.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Deref;

use parking_lot::RwLock;

use crate::controllers::Served;
use crate::controllers::annotations::Annotation;
use crate::glob::Globs;
use crate::hosts::{Conflict, Facts, HostTable, View};
use crate::kinds::ingress::{Ingress, Version};
use crate::kinds::{Object, Parts};
use crate::model::{Claimant, Mention, Old, Reading};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A file, which no API server has seen yet.
    Manifest,
    /// An API server, which may be newer than this program.
    ApiServer,
}

/// What is the same for the new object and the old one of a write.
#[derive(Clone, Copy)]
pub struct Circumstances<'a> {
    pub namespace: &'a str,
    pub origin: Origin,
    pub old: &'a dyn Old,
    /// The version of Ingress that the client used, which the API server may have converted.
    pub sent_as: Option<Version>,
    pub nginx_prefix: &'a str,
    /// cert-manager is answering a challenge.
    pub is_solver: bool,
    pub facts: &'a RwLock<Facts>,
    pub table: &'a HostTable,
}

pub struct Context<'a> {
    circumstances: Circumstances<'a>,
    pub object: &'a Object<'a>,
    pub served: Served<'a>,
    pub reading: Reading<'a>,
    pub claimant: Claimant,
    /// What the stored object holds, on an update that changes it.
    pub old_claimant: &'a dyn Fn() -> Option<&'a Claimant>,
    /// Found by the ledger, beyond what the index shows.
    pub late_conflicts: &'a [Conflict],
    conflicts: OnceCell<Vec<Conflict>>,
    parts: OnceCell<Parts<'a>>,
    matches_more: OnceCell<bool>,
}

impl<'a> Context<'a> {
    pub fn new(circumstances: Circumstances<'a>, served: Served<'a>, reading: Reading<'a>) -> Self {
        let (conflicts, parts, matches_more) = Default::default();
        let (object, claimant) = (served.object, served.claimant(&reading, 0));
        Context {
            circumstances,
            object,
            served,
            reading,
            claimant,
            old_claimant: &|| None,
            late_conflicts: &[],
            conflicts,
            parts,
            matches_more,
        }
    }

    /// Whether it is an update that matches requests which the stored object did not.
    pub fn matches_more(&self) -> bool {
        *self.matches_more.get_or_init(|| (self.old_claimant)().is_some_and(|old| self.claimant.matches_more_than(old)))
    }

    /// Asks what is stored. The watches wait meanwhile, so `question` should only look things up.
    pub fn ask<T>(&self, question: impl FnOnce(View) -> T) -> T {
        question(View { facts: &self.facts.read(), table: self.table, pending: None })
    }

    pub fn annotations(&self, except: &Globs) -> impl Iterator<Item = &Annotation<'a>> {
        self.served.annotations.iter().filter(|annotation| !except.matches(annotation.key))
    }

    pub fn parts(&self) -> &Parts<'a> {
        self.parts.get_or_init(|| self.object.parts())
    }

    /// The first mention of each claimed host. One that is written out comes before one that is implied.
    pub fn hosts(&self) -> Vec<&Mention<'a>> {
        let mut seen = HashSet::new();
        let mut named: Vec<_> =
            self.reading.mentions.iter().filter(|one| one.role.holds() && !one.name.is_empty()).collect();
        named.sort_by_key(|mention| mention.role.is_implied());
        named.retain(|mention| seen.insert(&*mention.name));
        named
    }

    /// Conflicts with other namespaces, by our host.
    pub fn conflicts(&self) -> HashMap<&str, Vec<&Conflict>> {
        let stored = self.conflicts.get_or_init(|| self.ask(|view| view.conflicts(&self.claimant)));
        let mut seen = HashSet::new();
        let mut by_host: HashMap<&str, Vec<&Conflict>> = HashMap::new();
        for conflict in stored.iter().chain(self.late_conflicts) {
            if seen.insert((&conflict.host, &conflict.kind)) {
                by_host.entry(&conflict.host).or_default().push(conflict);
            }
        }
        by_host
    }

    pub(super) fn of_ingress(&self) -> Option<IngressContext<'_, 'a>> {
        let ingress = self.object.ingress.as_ref()?;
        Some(IngressContext { context: self, ingress, sent_as: self.sent_as.unwrap_or(ingress.version) })
    }
}

impl<'a> Deref for Context<'a> {
    type Target = Circumstances<'a>;

    fn deref(&self) -> &Self::Target {
        &self.circumstances
    }
}

pub struct IngressContext<'c, 'a> {
    context: &'c Context<'a>,
    pub ingress: &'a Ingress<'a>,
    pub sent_as: Version,
}

impl<'a> IngressContext<'_, 'a> {
    /// The one that an update replaces.
    pub fn old_ingress(&self) -> Option<Ingress<'a>> {
        Some(Ingress::read(self.old.json()?, self.ingress.version))
    }
}

impl<'a> Deref for IngressContext<'_, 'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Self::Target {
        self.context
    }
}
