//! All that a rule may look at.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::iter::repeat;
use std::ops::Deref;

use crate::controllers::Served;
use crate::controllers::annotations::Annotation;
use crate::glob::Globs;
use crate::hosts::{Answer, Conflict, ConflictKind, View, Written};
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
    pub view: &'a View<'a>,
}

pub struct Context<'a> {
    pub circumstances: Circumstances<'a>,
    pub object: &'a Object<'a>,
    pub served: Served<'a>,
    pub reading: Reading<'a>,
    pub claimant: Claimant,
    /// Empty for the stored object, since the new one's answer says what is old.
    pub answer: Answer,
    parts: OnceCell<Parts<'a>>,
}

impl<'a> Context<'a> {
    pub fn new(circumstances: Circumstances<'a>, reading: Reading<'a>, served: Served<'a>) -> Self {
        let (object, claimant) = (served.object, served.claimant(&reading, 0));
        Context { circumstances, object, served, reading, claimant, answer: Answer::default(), parts: OnceCell::new() }
    }

    /// Not an Ingress that cert-manager only edits. A solver for an IP address has no host, and matches one random path.
    pub fn is_a_solver_itself(&self) -> bool {
        self.is_solver && self.object.has_solver_shape()
    }

    pub fn is_platform(&self, namespace: &str) -> bool {
        self.view.table.platform.matches(namespace)
    }

    pub fn written(&self) -> Written<'_> {
        Written { claimant: &self.claimant, reading: &self.reading }
    }

    pub fn annotations(&self, except: &Globs) -> impl Iterator<Item = &Annotation<'a>> {
        self.served.annotations.iter().filter(|annotation| !except.matches(annotation.key))
    }

    pub fn parts(&self) -> &Parts<'a> {
        self.parts.get_or_init(|| self.object.parts())
    }

    /// The first mention of each name. One that is written out comes before one that is implied.
    pub fn hosts(&self) -> Vec<&Mention<'a>> {
        let (mut named, mut seen) = (self.named(), HashSet::new());
        named.retain(|mention| seen.insert(&*mention.name));
        named
    }

    fn named(&self) -> Vec<&Mention<'a>> {
        let mut named: Vec<_> = self.reading.mentions.iter().filter(|one| !one.name.is_empty()).collect();
        named.sort_by_key(|mention| (!mention.role.holds(), mention.role.is_implied()));
        named
    }

    /// The conflicts of some kinds, each with the first mention of its host, in the order in which those are written.
    pub fn conflicts(&self, is_wanted: fn(&ConflictKind) -> bool) -> Vec<(&Mention<'a>, &Conflict)> {
        let mut by_host: HashMap<&str, Vec<&Conflict>> = HashMap::new();
        for conflict in self.answer.conflicts.iter().filter(|conflict| is_wanted(&conflict.kind)) {
            by_host.entry(&conflict.host).or_default().push(conflict);
        }
        if by_host.is_empty() {
            return Vec::new();
        }
        let mut conflicts_of = |mention: &Mention| by_host.remove(&*mention.name).unwrap_or_default();
        self.named().into_iter().flat_map(|mention| repeat(mention).zip(conflicts_of(mention))).collect()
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

impl<'a> Deref for IngressContext<'_, 'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Self::Target {
        self.context
    }
}
