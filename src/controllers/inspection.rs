//! Asks the controllers that serve an Ingress what would stop them, and what they would pass over.
//!
//! Unlike a [`Reading`](crate::model::Reading), none of this is done for a stored object.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use serde::Serialize;

use super::annotations::{Annotation, Catalogue, Complaint};
use super::{COMPANIONS, Controller, Placement, Served, ignored};
use crate::json::Field;
use crate::kinds::ingress::Ingress;
use crate::model::{Claimant, Membership, Proxy, Route};
use crate::text::{Plain, digest};

pub(super) type Inspect = fn(&Inspection, &mut Remarks);

/// Each belongs to one rule.
#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    WhatBreaks,
    WhatIsIgnored,
    /// Beyond the grammar of their keys, which holds whoever serves the Ingress.
    WhichValuesFail,
}

/// How a controller, or a companion, answers each [`Question`].
#[derive(Clone, Copy)]
pub(super) struct Answers {
    pub breaks: Inspect,
    pub ignores: Inspect,
    pub fails_on: Inspect,
}

impl Answers {
    pub const NONE: Answers = Answers { breaks: |_, _| {}, ignores: |_, _| {}, fails_on: |_, _| {} };

    fn to(self, question: Question) -> Inspect {
        match question {
            Question::WhatBreaks => self.breaks,
            Question::WhatIsIgnored => self.ignores,
            Question::WhichValuesFail => self.fails_on,
        }
    }
}

/// The stored objects, other than the one that is inspected.
pub trait Neighbours {
    /// The one that an update replaces.
    fn replaced(&self) -> Option<&Claimant>;
    fn with_route(&self, host: &str, route: &Route) -> Vec<Arc<Claimant>>;
    fn members_of(&self, group: Proxy) -> Vec<Arc<Claimant>>;
    fn make_regexes_on(&self, host: &str) -> bool;
}

/// What the policy says of a controller's own settings.
#[derive(Clone, Copy, Default)]
pub struct Configured<'i> {
    /// By annotation key, the value that applies where an Ingress has none.
    pub defaults: Option<&'i BTreeMap<String, String>>,
    /// The variables that its configuration adds.
    pub variables: &'i [String],
}

pub struct Inspection<'i> {
    pub served: &'i Served<'i>,
    pub ingress: &'i Ingress<'i>,
    pub claimant: &'i Claimant,
    pub neighbours: &'i dyn Neighbours,
    pub configured: Configured<'i>,
}

impl<'i> Inspection<'i> {
    pub fn ask(&self, question: Question) -> Vec<Remark> {
        let mut remarks = Remarks::default();
        if question == Question::WhatIsIgnored {
            ignored::by_all_who_serve(self, &mut remarks);
        }
        for controller in self.served.controllers() {
            controller.answers.to(question)(self, &mut remarks);
        }
        for companion in COMPANIONS {
            companion.answers.to(question)(self, &mut remarks);
        }
        remarks.0
    }

    pub(super) fn find(&self, catalogue: &'static Catalogue, name: &'static str) -> Option<&Annotation<'i>> {
        self.served.all(catalogue, name).next()
    }

    /// The Ingress's own value, or else the one that the policy says its controller is configured with.
    pub(super) fn value_or_default(&self, catalogue: &'static Catalogue, name: &'static str) -> Option<&str> {
        let configured = || self.configured.defaults?.get(&format!("{}/{name}", catalogue.prefix)).map(String::as_str);
        self.served.value(catalogue, name).or_else(configured)
    }

    pub(super) fn old_membership(&self) -> Option<&Membership> {
        self.neighbours.replaced()?.detail.membership.as_deref()
    }

    pub(super) fn proxies_of(&self, controller: &Controller) -> impl Iterator<Item = Proxy> {
        let is_its = move |placement: &&Placement| placement.controller == Some(controller);
        self.served.placements.iter().filter(is_its).map(|placement| placement.proxy)
    }

    /// Names another object to the writer of this one, who may not see into other namespaces.
    pub(super) fn name_of(&self, other: &Claimant) -> String {
        match other.namespace == self.claimant.namespace {
            true => format!("{} {}", other.kind, Plain(&other.name)),
            false => format!("an {} of namespace {}", other.kind, Plain(&other.namespace)),
        }
    }
}

/// What is lost to a setting that is ignored, from the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Loss {
    Protection,
    Takeover,
    Route,
    Setting,
}

pub struct Remark {
    pub field: Field,
    /// Equal for the same offence in the stored object.
    pub identity: u64,
    pub message: String,
    pub help: String,
    pub loss: Loss,
}

#[derive(Default)]
pub(super) struct Remarks(Vec<Remark>);

impl Remarks {
    pub fn add(
        &mut self,
        field: Field,
        identity: impl Hash,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> &mut Remark {
        let (identity, message, help) = (digest(identity), message.into(), help.into());
        self.0.push_mut(Remark { field, identity, message, help, loss: Loss::Setting })
    }

    pub fn on(&mut self, annotation: &Annotation, message: impl Into<String>, help: impl Into<String>) -> &mut Remark {
        self.add(Field::annotation(annotation.key), annotation.value, message, help)
    }

    pub fn complain(&mut self, annotation: &Annotation, complaint: Complaint) {
        self.on(annotation, complaint.message, complaint.help);
    }

    /// `reason` is a clause. What the annotation would have protected is added to it.
    pub fn ignored(&mut self, annotation: &Annotation, reason: impl Into<String>, help: impl Into<String>) {
        let remark = self.on(annotation, reason, help);
        if let Some(protection) = ignored::protection_by(annotation) {
            remark.message += protection.consequence();
            remark.loss = Loss::Protection;
        }
    }
}
