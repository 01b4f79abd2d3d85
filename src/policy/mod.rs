//! The policy: its file format, and the decision that it gives for an object.

mod acme;
mod decide;
mod defaulted_tls;
mod defaults;
mod file;
mod fills;
mod finding;
mod limits;
mod load;
mod overrides;
mod settings;
mod shortlist;
mod sources;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::RwLock;

use crate::controllers::{Assignments, Served, Setup};
use crate::hosts::{Facts, HostConflict, HostTable, View};
use crate::json::Json;
use crate::kinds::{Families, Object, Type};
use crate::model::{Classes, Holder};
use overrides::Override;
use settings::{HouseRule, Layer, Settings};
use shortlist::{Shortlist, Trait};

pub use crate::rules::{Mode, Origin};
pub use file::schema as file_schema;
pub use finding::{Decision, Finding, Guarded, fair_share};
pub use limits::LIMITS;
pub use load::PolicyError;
pub use sources::Sources;

/// Combinations of overrides whose settings are kept ready.
const REMEMBERED_SETTINGS: usize = 1024;

/// A write to be judged.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The shape of `object` and `old`.
    pub shape: Type,
    /// What the client sent. It differs where the API server converted the object.
    pub sent_as: Type,
    pub object: &'a Json<'a>,
    pub old: Option<&'a Json<'a>>,
    pub namespace: &'a str,
    /// `None` matches no override by user or group.
    pub caller: Option<Caller<'a>>,
    pub origin: Origin,
}

impl<'a> Subject<'a> {
    /// The new object and the old one.
    fn read(&self) -> (Object<'a>, Option<Object<'a>>) {
        let read = |json| Object::read(self.shape, json, self.namespace);
        (read(self.object), self.old.map(read))
    }
}

#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub user: &'a str,
    pub groups: &'a [&'a str],
}

pub struct Policy {
    hash: String,
    max_mode: Mode,
    assignments: Assignments,
    acme_solver_users: Vec<String>,
    hosts: Arc<HostTable>,
    house_rules: Vec<HouseRule>,
    base: Layer,
    overrides: Vec<Override>,
    shortlist: Shortlist,
    reads_namespace_labels: bool,
    base_settings: Arc<Settings>,
    /// By the overrides that match.
    settings: RwLock<HashMap<Vec<usize>, Arc<Settings>>>,
}

impl Policy {
    /// Of the policy and the schema files that it reads.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// `false` where `maxMode` rules denials out.
    pub fn may_deny(&self) -> bool {
        self.max_mode == Mode::Deny
    }

    pub fn nginx_prefix(&self) -> &str {
        &self.assignments.nginx_prefix
    }

    pub fn families(&self) -> &Families {
        &self.assignments.families
    }

    /// All of the policy that [`Self::holder`] depends on.
    pub fn assignments(&self) -> &Assignments {
        &self.assignments
    }

    pub fn setup<'a>(&'a self, classes: &'a Classes) -> Setup<'a> {
        Setup { assignments: &self.assignments, classes }
    }

    /// What a stored object holds.
    pub fn holder(&self, object: &Object, classes: &Classes, created: i64) -> Holder {
        Served::new(object, self.setup(classes)).stored(created)
    }

    pub fn host_table(&self) -> &Arc<HostTable> {
        &self.hosts
    }

    /// The id of each user schema, with the versions of Ingress and the other kinds that it applies to.
    pub fn schemas(&self) -> impl Iterator<Item = (&str, Vec<&'static str>)> {
        self.house_rules.iter().map(|rule| (&*rule.id, rule.scope()))
    }

    pub fn reads_namespace_labels(&self) -> bool {
        self.reads_namespace_labels
    }

    /// The hosts that several namespaces hold without anyone's consent.
    pub fn conflicts(&self, facts: &Facts) -> Vec<HostConflict> {
        self.view(facts).stored_conflicts()
    }

    pub fn view<'a>(&'a self, facts: &'a Facts) -> View<'a> {
        View { facts, table: &self.hosts, pending: None }
    }

    fn settings_for(&self, subject: &Subject, object: &Object, facts: &RwLock<Facts>, now: Timestamp) -> Arc<Settings> {
        let mut matching = self.shortlist.of(|by| match by {
            Trait::Namespace => vec![subject.namespace.into()],
            Trait::Name => vec![object.metadata.name_or_prefix().into()],
            Trait::User => subject.caller.iter().map(|caller| caller.user.into()).collect(),
            Trait::Group => {
                subject.caller.iter().flat_map(|caller| caller.groups).map(|group| (*group).into()).collect()
            }
            Trait::Label => facts.read().namespaces.labels(subject.namespace),
        });
        matching.retain(|index| self.overrides[*index].applies(subject, object, facts, now));
        if matching.is_empty() {
            return self.base_settings.clone();
        }
        if let Some(settings) = self.settings.read().get(&matching) {
            return settings.clone();
        }
        let layer = matching.iter().fold(self.base.clone(), |layer, index| layer.overlaid(&self.overrides[*index]));
        let settings = Arc::new(layer.settings(self.max_mode).expect("each option was checked at load"));
        let mut remembered = self.settings.write();
        if remembered.len() < REMEMBERED_SETTINGS {
            remembered.insert(matching, settings.clone());
        }
        settings
    }
}
