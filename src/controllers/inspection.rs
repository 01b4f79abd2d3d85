//! Asks the controllers that serve an Ingress what would stop them, and what they would pass over.
//!
//! Unlike a [`Reading`](crate::model::Reading), none of this is done for a stored object.

use std::collections::BTreeMap;
use std::hash::Hash;

use serde::Serialize;

use super::annotations::{Annotation, Catalogue, Complaint};
use super::{COMPANIONS, CONTROLLERS, Controller, Placement, Served, external_dns, ignored};
use crate::hosts::View;
use crate::json::Field;
use crate::kinds::Object;
use crate::kinds::ingress::Ingress;
use crate::model::{Claimant, Old, Proxy};
use crate::text::{Plain, digest};

pub(super) type Inspect = fn(&Inspection, &mut Remarks);

/// Each belongs to one rule.
#[derive(Clone, Copy, PartialEq)]
pub enum Inquiry {
    WhatBreaks,
    WhatIsIgnored,
    /// Beyond the grammar of their keys, which holds whoever serves the Ingress.
    WhichValuesFail,
}

/// How a controller, or a companion, answers each [`Inquiry`].
#[derive(Clone, Copy)]
pub(super) struct Answers {
    pub breaks: Inspect,
    pub ignores: Inspect,
    pub fails_on: Inspect,
}

impl Answers {
    pub const NONE: Answers = Answers { breaks: |_, _| {}, ignores: |_, _| {}, fails_on: |_, _| {} };

    fn to(self, inquiry: Inquiry) -> Inspect {
        match inquiry {
            Inquiry::WhatBreaks => self.breaks,
            Inquiry::WhatIsIgnored => self.ignores,
            Inquiry::WhichValuesFail => self.fails_on,
        }
    }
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
    pub old: &'i dyn Old,
    pub view: &'i View<'i>,
    pub configured: Configured<'i>,
}

impl<'i> Inspection<'i> {
    pub fn ask(&self, inquiry: Inquiry) -> Vec<Remark> {
        let mut remarks = Remarks::default();
        if inquiry == Inquiry::WhatIsIgnored {
            ignored::by_all_who_serve(self, &mut remarks);
        }
        for controller in self.served.controllers() {
            controller.answers.to(inquiry)(self, &mut remarks);
        }
        for companion in COMPANIONS {
            companion.answers.to(inquiry)(self, &mut remarks);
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

/// What would stop external-dns in any object, or a controller in one that is no Ingress.
pub fn breakages_in(object: &Object) -> Vec<Remark> {
    let mut remarks = Remarks::default();
    CONTROLLERS.iter().for_each(|controller| (controller.breaks_on_other_kinds)(object, &mut remarks));
    external_dns::find_refused_records(object, &mut remarks);
    remarks.0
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
