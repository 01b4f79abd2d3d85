//! The policy: its file format, and the decision that it gives for an object.

mod acme;
mod caller;
mod decide;
mod defaulted_tls;
mod defaults;
mod exceptions;
mod file;
mod finding;
mod fingerprint;
mod limits;
mod load;
mod overrides;
mod reserving;
mod selection;
mod settings;
mod shortlist;
mod sources;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::RwLock;

use crate::controllers::{Assignments, Served, Setup};
use crate::hosts::{Facts, HostTable, Terms, View};
use crate::json::Json;
use crate::kinds::{Families, Object, Type};
use crate::model::{Claimant, Classes, Old};
use crate::text::{self, Quoted};
use crate::work::Allowance;
use overrides::Override;
use settings::{HouseRule, Layer, Settings};
use shortlist::Shortlist;

pub use crate::rules::{Mode, Origin};
pub use caller::{Account, Caller};
pub use exceptions::Needs;
pub use file::schema as file_schema;
pub use finding::{Decision, Finding, fair_share};
pub use fingerprint::Fingerprints;
pub use limits::LIMITS;
pub use load::PolicyError;
pub use sources::Sources;

/// A write to be judged.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The shape of `object` and `old`.
    pub shape: Type,
    /// What the client sent. It differs where the API server converted the object.
    pub sent_as: Type,
    pub object: &'a Json<'a>,
    pub old: &'a dyn Old,
    pub namespace: &'a str,
    /// `None` matches no override by user or group.
    pub caller: Option<Caller<'a>>,
    pub origin: Origin,
}

impl<'a> Subject<'a> {
    fn read(&self) -> Object<'a> {
        Object::read(self.shape, self.object, self.namespace)
    }

    fn read_old(&self) -> Option<Object<'a>> {
        Some(Object::read(self.shape, self.old.json()?, self.namespace))
    }

    /// Whether it is an update of nothing that a controller reads.
    fn leaves_alone(&self, object: &Object) -> bool {
        self.read_old().is_some_and(|old| old.configures_the_same_as(object))
    }
}

pub struct Policy {
    hash: String,
    assignments: Assignments,
    acme_solver_users: Vec<String>,
    hosts: Arc<HostTable>,
    hold: Duration,
    house_rules: Vec<Arc<HouseRule>>,
    base: Layer,
    overrides: Vec<Override>,
    shortlist: Shortlist,
    reads_namespaces: bool,
    base_settings: Arc<Settings>,
    /// By the overrides that match.
    settings: RwLock<HashMap<Vec<usize>, Arc<Settings>>>,
}

impl Policy {
    /// Of the policy and the schema files that it reads.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// The policy's own, which an override may replace.
    pub fn max_mode(&self) -> Mode {
        self.base.max_mode
    }

    /// Its own, or that of an override which raises it.
    pub fn highest_max_mode(&self) -> Mode {
        self.overrides.iter().filter_map(|each| each.max_mode).fold(self.max_mode(), Mode::max)
    }

    /// The cap on one write.
    pub fn max_mode_for(&self, subject: &Subject, facts: &Facts, now: Timestamp) -> Mode {
        self.max_mode_under(&self.matching(subject, &subject.read(), &facts.namespaces, now).in_force)
    }

    pub fn nginx_prefix(&self) -> &str {
        &self.assignments.nginx_prefix
    }

    pub fn families(&self) -> &Families {
        &self.assignments.families
    }

    /// All of the policy that [`Self::claimant`] depends on.
    pub fn assignments(&self) -> &Assignments {
        &self.assignments
    }

    /// The policy before the move to other controllers that its `controllers` describes, with each class that moves.
    pub fn before_the_move(mut self) -> Option<(Policy, Vec<String>)> {
        let moves;
        (self.assignments.controllers, moves) = self.assignments.controllers.before_the_move();
        (!moves.is_empty()).then_some((self, moves))
    }

    /// Before any override or cap.
    pub fn mode_of(&self, id: &str) -> Mode {
        self.base.rules.iter().find(|rule| rule.id == id).map_or(Mode::Ignore, |rule| rule.mode)
    }

    /// Whether any object may be judged by the rule.
    pub fn may_use(&self, id: &str) -> bool {
        self.mode_of(id) != Mode::Ignore || self.overrides.iter().any(|each| each.rules.contains_key(id))
    }

    pub fn setup<'a>(&'a self, classes: &'a Classes) -> Setup<'a> {
        Setup { assignments: &self.assignments, classes }
    }

    /// What a stored object holds, as a replica keeps it.
    pub fn claimant(&self, object: &Object, classes: &Classes, created: i64) -> Claimant {
        self.whole_claimant(object, classes, created).into_stored()
    }

    pub fn whole_claimant(&self, object: &Object, classes: &Classes, created: i64) -> Claimant {
        Served::new(object, self.setup(classes)).stored(created, Allowance::default())
    }

    /// The hosts that the object names, whether or not it holds them.
    pub fn names_in(&self, object: &Object, classes: &Classes) -> Claimant {
        let served = Served::new(object, self.setup(classes));
        served.claimant(&served.read_names(Allowance::for_claims()), 0)
    }

    /// As much of it as one review may read.
    fn bounded_claimant(&self, object: &Object, classes: &Classes) -> Claimant {
        Served::new(object, self.setup(classes)).stored(0, Allowance::for_claims())
    }

    /// The id of each user schema, with the versions of Ingress and the other kinds that it applies to.
    pub fn schemas(&self) -> impl Iterator<Item = (&str, Vec<&'static str>)> {
        self.house_rules.iter().map(|rule| (&*rule.id, rule.scope()))
    }

    /// A mistyped id must not read as "no such findings".
    pub fn check_rule_id(&self, id: &str) -> Result<(), String> {
        let ids = || self.base.rules.iter().map(|rule| rule.id.as_str()).chain([LIMITS]);
        let hint = text::nearest(id, ids()).map(|nearest| format!(" Did you mean {nearest}?")).unwrap_or_default();
        ids().any(|known| known == id).then_some(()).ok_or_else(|| format!("there is no rule {}.{hint}", Quoted(id)))
    }

    /// What is probably a mistake, though the policy loads.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.house_rules
            .iter()
            .flat_map(|rule| rule.schema.warnings.iter().map(|text| format!("in {}, {text}", rule.id)))
    }

    pub fn reads_namespaces(&self) -> bool {
        self.reads_namespaces
    }

    pub fn holds_hosts(&self) -> bool {
        !self.hold.is_zero()
    }

    pub fn terms_of_holds(&self, now: Timestamp) -> Terms<'_> {
        Terms { table: &self.hosts, seconds: self.hold.as_secs() as i64, now }
    }

    pub fn view<'a>(&'a self, facts: &'a Facts) -> View<'a> {
        View::new(facts, &self.hosts)
    }
}
