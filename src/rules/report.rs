//! Collects what one rule finds, and tells new offences from those that the stored object had.

use std::collections::HashMap;
use std::fmt::Display;
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use super::{Context, HostGroups};
use crate::controllers::{Loss, Remark};
use crate::hosts::Conflict;
use crate::json::{Field, Step};
use crate::model::Unbound;
use crate::schema::Mismatch;
use crate::text::digest;
use crate::work;

/// Of each [`Sort`]. The rest are counted.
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

/// Only a new offence can deny.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    New,
    Old,
    Advice,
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
    /// What the writer should know, and is not at fault for.
    pub advice: Offences,
    /// How often each offence was met, by its fingerprint. Those from the answer have none.
    met: HashMap<u64, usize>,
    /// The same for the stored object.
    stored: HashMap<u64, usize>,
    /// A digest of the host of each of an Ingress's rules.
    rule_hosts: Vec<u64>,
    pub keeps_all: bool,
    /// Offences about other groups of hosts are passed over.
    pub only: Option<(Rc<HostGroups>, usize)>,
}

impl Report {
    /// One in which an offence in an Ingress's rule is another offence on another host.
    pub fn by_host(cx: &Context) -> Report {
        let rules = cx.object.ingress.iter().flat_map(|ingress| &ingress.rules);
        Report { rule_hosts: rules.map(|rule| digest(rule.host)).collect(), ..Report::default() }
    }

    /// Each offence of `stored` makes one like it old.
    pub fn after(self, stored: Report) -> Report {
        Report { stored: stored.met, ..self }
    }

    pub fn within(self, only: Option<(Rc<HostGroups>, usize)>) -> Report {
        Report { only, ..self }
    }

    /// For one in which nothing is old yet.
    pub fn make_all_old(&mut self) {
        (self.old, self.advice) = (std::mem::take(&mut self.new), Offences::default());
    }

    pub fn is_empty(&self) -> bool {
        [&self.new, &self.old, &self.advice].iter().all(|offences| offences.kept.is_empty() && offences.omitted == 0)
    }

    /// Two offences are the same if their rule's host, their label or annotation key, and their `value` are.
    /// A message from `format_args!` is written only if the offence is kept.
    pub fn add(&mut self, field: Field, value: impl Hash, message: impl Display, help: impl Display) {
        self.add_with(field, value, || (message.to_string(), help.to_string()));
    }

    /// For a message and help that are costly: they are made only if the offence is kept.
    pub fn add_with(&mut self, field: Field, value: impl Hash, describe: impl Describe) {
        self.compare(field, None, None, value, describe);
    }

    /// For one about `host`. An empty one is none.
    pub fn add_on(&mut self, host: &str, field: Field, value: impl Hash, message: impl Display, help: &str) {
        self.compare(field, Some(host.into()), None, (host, value), || (message.to_string(), help.into()));
    }

    pub fn add_remark(&mut self, Remark { field, identity, message, help, loss }: Remark) {
        self.compare(field, None, Some(loss), identity, || (message, help));
    }

    fn compare(
        &mut self,
        field: Field,
        host: Option<Arc<str>>,
        loss: Option<Loss>,
        value: impl Hash,
        describe: impl Describe,
    ) {
        if !self.is_in_scope(host.as_deref(), &field) {
            return;
        }
        let rule_host = match field.steps() {
            [_, Step::Name(list), Step::Index(rule), ..] if list == "rules" => self.rule_hosts.get(*rule),
            _ => None,
        };
        let fingerprint = digest((rule_host, field.steps().iter().find(|step| matches!(step, Step::Key(_))), value));
        let times_met = self.met.entry(fingerprint).or_default();
        *times_met += 1;
        let is_old = *times_met <= self.stored.get(&fingerprint).copied().unwrap_or(0);
        self.keep(if is_old { Sort::Old } else { Sort::New }, field, host, loss, describe);
    }

    /// For what the [`Answer`](crate::hosts::Answer) says about `host`.
    pub fn add_answer(&mut self, host: &Arc<str>, is_new: bool, field: Field, describe: impl Describe) {
        self.add_about(host, if is_new { Sort::New } else { Sort::Old }, field, describe);
    }

    pub fn add_conflict(&mut self, conflict: &Conflict, field: Field, describe: impl Describe) {
        self.add_answer(&conflict.host, conflict.is_new, field, describe);
    }

    pub fn advise(&mut self, host: &Arc<str>, field: Field, describe: impl Describe) {
        self.add_about(host, Sort::Advice, field, describe);
    }

    /// `matches_more` makes it a new offence, unless it has an identity of its own.
    pub fn add_unbound(&mut self, unbound: &Unbound, matches_more: bool) {
        let identity = (unbound.identity, unbound.identity.is_none() && matches_more);
        self.add(unbound.place.field(), identity, &unbound.message, unbound.help);
    }

    pub fn add_mismatch(&mut self, mismatch: Mismatch) {
        self.add_with(mismatch.field, mismatch.identity, || (mismatch.message, mismatch.help));
    }

    fn add_about(&mut self, host: &Arc<str>, sort: Sort, field: Field, describe: impl Describe) {
        // A joined name is about the host of the rule that it stands in.
        let host = (!host.is_empty()).then(|| host.clone());
        if self.is_in_scope(host.as_deref(), &field) {
            self.keep(sort, field, host, None, describe);
        }
    }

    fn is_in_scope(&self, host: Option<&str>, field: &Field) -> bool {
        self.only.as_ref().is_none_or(|(groups, group)| groups.of(host, field) == *group)
    }

    fn keep(&mut self, sort: Sort, field: Field, host: Option<Arc<str>>, loss: Option<Loss>, describe: impl Describe) {
        let Offences { kept, omitted } = match sort {
            Sort::New => &mut self.new,
            Sort::Old => &mut self.old,
            Sort::Advice => &mut self.advice,
        };
        if (kept.len() < FINDINGS_KEPT || self.keeps_all) && work::weigh(DESCRIBING) {
            let (message, help) = describe();
            kept.push(Violation { field, host: host.filter(|host| !host.is_empty()), loss, message, help });
        } else {
            *omitted += 1;
        }
    }
}
