//! Collects what one rule finds, and tells new offences from those that the stored object had.

use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use super::HostGroups;
use crate::controllers::Loss;
use crate::hosts::Conflict;
use crate::json::{Field, Step};
use crate::model::Unbound;
use crate::schema::Mismatch;
use crate::text::digest;
use crate::work;

/// Of each of the new and the old. The rest are counted.
pub const FINDINGS_KEPT: usize = 100;
/// The work of one message, which may search for the nearest known name.
const DESCRIBING: usize = 50_000;

/// Gives a message and its help.
pub trait Describe: FnOnce() -> (String, String) {}

impl<F: FnOnce() -> (String, String)> Describe for F {}

pub struct Violation {
    pub field: Field,
    /// The host that it is about, where the rule says so.
    pub host: Option<Arc<str>>,
    pub loss: Option<Loss>,
    pub message: String,
    pub help: String,
}

#[derive(Default)]
pub struct Offences {
    pub kept: Vec<Violation>,
    pub omitted: usize,
}

#[derive(Default)]
pub struct Report {
    pub new: Offences,
    pub old: Offences,
    /// One for every offence that is not from the answer, kept or not.
    fingerprints: Vec<u64>,
    /// The stored object's offences that have not been met again yet.
    stored: HashMap<u64, usize>,
    keeps_all: bool,
    /// Offences about other groups of hosts are passed over.
    pub only: Option<(Rc<HostGroups>, usize)>,
    next_host: Option<Arc<str>>,
    next_loss: Option<Loss>,
}

impl Report {
    /// A report in which each offence of `stored` makes one like it old.
    pub fn after(stored: Report) -> Report {
        Report { stored: counted(&stored.fingerprints), ..Report::default() }
    }

    pub fn has_all_of(&self, other: &Report) -> bool {
        let mut ours = counted(&self.fingerprints);
        counted(&other.fingerprints).into_iter().all(|(fingerprint, times)| ours.remove(&fingerprint) >= Some(times))
    }

    /// For one in which nothing is old yet.
    pub fn make_all_old(&mut self) {
        self.old = std::mem::take(&mut self.new);
    }

    pub fn keeping_all(self) -> Report {
        Report { keeps_all: true, ..self }
    }

    /// Says which host the next offence is about. An empty one is none.
    pub fn about(&mut self, host: &str) -> &mut Report {
        self.next_host = Some(host.into());
        self
    }

    /// Says what the next offence costs.
    pub fn losing(&mut self, loss: Loss) -> &mut Report {
        self.next_loss = Some(loss);
        self
    }

    pub fn is_empty(&self) -> bool {
        [&self.new, &self.old].iter().all(|offences| offences.kept.is_empty() && offences.omitted == 0)
    }

    /// Two offences are the same if their label or annotation key and their `value` are.
    pub fn add(&mut self, field: Field, value: impl Hash, message: impl Into<String>, help: impl Into<String>) {
        self.add_with(field, value, || (message.into(), help.into()));
    }

    /// For a message and help that are costly: they are made only if the offence is kept.
    pub fn add_with(&mut self, field: Field, value: impl Hash, describe: impl Describe) {
        let key = field.steps().iter().find(|step| matches!(step, Step::Key(_)));
        let (fingerprint, host) = (digest((key, value)), self.next_host.take());
        let is_in_scope = self.is_in_scope(host.as_deref(), &field);
        let is_old = match self.stored.get_mut(&fingerprint) {
            Some(left @ 1..) if is_in_scope => {
                *left -= 1;
                true
            }
            _ => false,
        };
        let loss = self.next_loss.take();
        if is_in_scope {
            self.fingerprints.push(fingerprint);
            self.keep(is_old, field, host, loss, describe);
        }
    }

    /// For what the [`Answer`](crate::hosts::Answer) says about `host`.
    pub fn add_answer(&mut self, host: &Arc<str>, is_new: bool, field: Field, describe: impl Describe) {
        // A joined name is about the host of the rule that it stands in.
        let host = (!host.is_empty()).then(|| host.clone());
        if self.is_in_scope(host.as_deref(), &field) {
            self.keep(!is_new, field, host, None, describe);
        }
    }

    pub fn add_conflict(&mut self, conflict: &Conflict, field: Field, describe: impl Describe) {
        self.add_answer(&conflict.host, conflict.is_new, field, describe);
    }

    fn is_in_scope(&self, host: Option<&str>, field: &Field) -> bool {
        self.only.as_ref().is_none_or(|(groups, group)| groups.of(host, field) == *group)
    }

    fn keep(
        &mut self,
        is_old: bool,
        field: Field,
        host: Option<Arc<str>>,
        loss: Option<Loss>,
        describe: impl Describe,
    ) {
        let Offences { kept, omitted } = if is_old { &mut self.old } else { &mut self.new };
        if (kept.len() < FINDINGS_KEPT || self.keeps_all) && work::weigh(DESCRIBING) {
            let (message, help) = describe();
            kept.push(Violation { field, host: host.filter(|host| !host.is_empty()), loss, message, help });
        } else {
            *omitted += 1;
        }
    }

    /// `matches_more` makes it a new offence, unless it has an identity of its own.
    pub fn add_unbound(&mut self, unbound: &Unbound, matches_more: bool) {
        self.add(unbound.place.field(), unbound.identity.ok_or(matches_more), unbound.message.clone(), unbound.help);
    }

    pub fn add_mismatch(&mut self, mismatch: Mismatch) {
        self.add(mismatch.field, mismatch.identity, mismatch.message, mismatch.help);
    }
}

fn counted(fingerprints: &[u64]) -> HashMap<u64, usize> {
    let mut counts = HashMap::new();
    fingerprints.iter().for_each(|fingerprint| *counts.entry(*fingerprint).or_default() += 1);
    counts
}
