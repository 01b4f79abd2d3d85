//! Puts a rule's question to the controllers that serve an Ingress, and reports their answers.

use std::sync::Arc;

use super::{Context, IngressContext, Report};
use crate::controllers::{Configured, Inspection, Neighbours, Question};
use crate::hosts::ObjectId;
use crate::json::Step;
use crate::model::{Claimant, Proxy, Route};
use crate::work;

/// The work of comparing with one stored object.
const NEIGHBOUR: usize = 2_000;

/// `is_passed_over` gets the key of each annotation that is remarked on.
pub fn inspect(
    cx: &IngressContext,
    question: Question,
    configured: Configured,
    is_passed_over: impl Fn(&str) -> bool,
    report: &mut Report,
) {
    let inspection =
        Inspection { served: &cx.served, ingress: cx.ingress, claimant: &cx.claimant, neighbours: &**cx, configured };
    for remark in inspection.ask(question) {
        if !matches!(remark.field.steps().last(), Some(Step::Key(key)) if is_passed_over(key)) {
            report.losing(remark.loss).add(remark.field, remark.identity, remark.message, remark.help);
        }
    }
}

impl Context<'_> {
    fn others<'h>(&self, stored: impl Iterator<Item = &'h Arc<Claimant>>) -> Vec<Arc<Claimant>> {
        let is_another = |other: &&Arc<Claimant>| ObjectId::from(&***other) != ObjectId::from(&self.claimant);
        stored.filter(is_another).take_while(|_| work::weigh(NEIGHBOUR)).cloned().collect()
    }
}

impl Neighbours for Context<'_> {
    fn replaced(&self) -> Option<&Claimant> {
        (self.old_claimant)()
    }

    fn with_route(&self, host: &str, route: &Route) -> Vec<Arc<Claimant>> {
        self.ask(|view| self.others(view.facts.index.with_route(host, route)))
    }

    fn members_of(&self, group: Proxy) -> Vec<Arc<Claimant>> {
        self.ask(|view| self.others(view.facts.index.members_of(group)))
    }

    fn make_regexes_on(&self, host: &str) -> bool {
        self.ask(|view| view.has_regexes_beside(&self.claimant, &host.into()))
    }
}
