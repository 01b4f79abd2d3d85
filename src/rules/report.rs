//! Collects what one rule finds, and tells new offences from those that the stored object had.

use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use super::HostGroups;
use crate::controllers::Loss;
use crate::json::{Field, Step};
use crate::model::Unbound;
use crate::schema::Mismatch;
use crate::text::digest;
use crate::work;

/// Of each of the new and the old. The rest are counted.
pub const FINDINGS_KEPT: usize = 100;
/// The work of one message, which may search for the nearest known name.
const DESCRIBING: usize = 50_000;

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
    /// One for every offence, kept or not.
    fingerprints: Vec<u64>,
    /// The stored object's offences that have not been met again yet.
    excused: HashMap<u64, usize>,
    keeps_all: bool,
    /// Offences about other groups of hosts are passed over.
    pub only: Option<(Rc<HostGroups>, usize)>,
    next_host: Option<Arc<str>>,
    next_loss: Option<Loss>,
}

impl Report {
    /// A report in which each offence of `stored` excuses one like it.
    pub fn after(stored: Report) -> Report {
        let mut excused = HashMap::new();
        for fingerprint in stored.fingerprints {
            *excused.entry(fingerprint).or_default() += 1;
        }
        Report { excused, ..Report::default() }
    }

    /// For an update that changes nothing.
    pub fn all_old(self) -> Report {
        Report { old: self.new, new: Offences::default(), ..self }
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
        self.fingerprints.is_empty()
    }

    /// Two offences are the same if their label or annotation key and their `value` are.
    pub fn add(&mut self, field: Field, value: impl Hash, message: impl Into<String>, help: impl Into<String>) {
        self.add_with(field, value, || (message.into(), help.into()));
    }

    /// For a message and help that are costly: they are made only if the offence is kept.
    pub fn add_with(&mut self, field: Field, value: impl Hash, describe: impl FnOnce() -> (String, String)) {
        let (host, loss) = (self.next_host.take(), self.next_loss.take());
        if self.only.as_ref().is_some_and(|(groups, group)| groups.of(host.as_deref(), &field) != *group) {
            return;
        }
        let key = field.steps().iter().find(|step| matches!(step, Step::Key(_)));
        let fingerprint = digest((key, value));
        self.fingerprints.push(fingerprint);
        let Offences { kept, omitted } = match self.excused.get_mut(&fingerprint) {
            Some(left @ 1..) => {
                *left -= 1;
                &mut self.old
            }
            _ => &mut self.new,
        };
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
