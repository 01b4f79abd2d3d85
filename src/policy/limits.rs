//! Refuses what is too large or too costly to judge, and says what to shrink. [`Decision::capped`] gives each its mode.

use bytesize::ByteSize;
use jiff::Timestamp;

use super::{Decision, Finding, Mode, Policy, Subject};
use crate::controllers::Served;
use crate::hosts::{self, Facts, MAX_LOOK_UPS};
use crate::json::Field;
use crate::kinds::{Kind, Object};
use crate::model::{MAX_INVITED, SHARE_ROUTES_WITH, SHARE_WITH, listed};
use crate::rules::Context;
use crate::text::Plain;
use crate::work::{Allowance, MAX_CLAIMS, Work};

/// The rule id under which a request past a limit is refused.
pub const LIMITS: &str = "limits";
const MAX_PATHS: usize = 10_000;

impl Policy {
    /// For an object that is too large to read. `subject` stands for it, with its name at most.
    pub fn refuse_unread(&self, subject: &Subject, facts: &Facts, now: Timestamp, message: String) -> Decision {
        let refusal = Decision::from(self.refusal(subject.shape.kind, Field::default(), message));
        refusal.capped(self.max_mode_for(subject, facts, now))
    }

    fn refusal(&self, kind: &Kind, field: Field, message: String) -> Finding {
        Finding::new(LIMITS, Mode::Deny, field, message, format!("Split the {} into smaller ones.", kind.name))
    }

    /// The limits that can be seen before any work is done.
    pub(super) fn past_a_size_limit(&self, object: &Object) -> Option<Finding> {
        let paths = object.ingress.as_ref().map_or(0, |ingress| ingress.paths().count());
        if paths > MAX_PATHS {
            let message = format!("{paths} paths are more than the limit of {MAX_PATHS}");
            return Some(self.refusal(object.kind, Field::new("spec.rules"), message));
        }
        let is_too_long = |key: &&str| listed(object.metadata, key).nth(MAX_INVITED).is_some();
        let key = [SHARE_WITH, SHARE_ROUTES_WITH].into_iter().find(is_too_long)?;
        let message = format!("it lists more than the limit of {MAX_INVITED} namespaces");
        let help = "List fewer, or have the host marked as shared in the policy's hosts.";
        Some(Finding::new(LIMITS, Mode::Deny, Field::annotation(key), message, help))
    }

    /// The decision of a call that only defaults: the claims, for the audit record, unless they are too many. Such a
    /// call comes before the API server has checked any size.
    pub fn claims_of(&self, subject: &Subject, facts: &Facts, now: Timestamp) -> Decision {
        let object = subject.read();
        let served = Served::new(&object, self.setup(&facts.classes));
        let reading = served.read_names(Allowance::for_claims());
        let decision = match reading.allowance.is_spent() && !subject.leaves_alone(&object) {
            true => self.too_many_claims().into(),
            false => Decision { claimant: served.claimant(&reading, 0), ..Decision::default() },
        };
        decision.capped(self.max_mode_under(&self.matching(subject, &object, &facts.namespaces, now).in_force))
    }

    pub(super) fn too_many_claims(&self) -> Finding {
        let message =
            format!("its hosts and paths, with those in annotations, are more than the limit of {MAX_CLAIMS}");
        self.excess(message, "Use fewer or shorter ones, or split the object into smaller ones.")
    }

    /// `rule` is the one that was at work.
    pub(super) fn too_much_work(&self, work: Work, rule: &str) -> Finding {
        match work {
            Work::Regexes => self.excess(
                format!("its regexes are more work to compile than the limit allows, in {rule}"),
                "Use fewer regexes, smaller counts after groups, and no subroutine calls.",
            ),
            Work::Patterns => self.excess(
                format!("its values are more work to match than the limit allows, in {rule}"),
                "Use fewer or shorter values, or have that rule's pattern made simpler.",
            ),
        }
    }

    /// The limits that depend on what is stored.
    pub(super) fn past_an_index_limit(&self, cx: &Context) -> Option<Finding> {
        if cx.view.allowance.is_spent() {
            let message = format!("it must be compared with more stored claims than the limit of {MAX_LOOK_UPS}");
            return Some(self.excess(message, "Use fewer wildcards and shared hosts in one object."));
        }
        let (limit, index) = (cx.view.facts.namespace_limit?, &cx.view.facts.index);
        let (in_use, bytes) = (index.bytes_in(cx.namespace), hosts::bytes_of(&cx.claimant));
        let replaced = || index.get(cx.claimant.id()).map_or(0, |(stored, _)| hosts::bytes_of(stored));
        // Few namespaces are near the limit, and only for those is the stored object looked up.
        let growth = if in_use + bytes > limit { bytes.saturating_sub(replaced()) } else { 0 };
        if growth == 0 || in_use + growth <= limit {
            return None;
        }
        let (namespace, limit) = (Plain(cx.namespace), ByteSize::b(limit as u64));
        let message =
            format!("with it, the hosts and routes of namespace {namespace} take more than the limit of {limit}");
        Some(self.excess(message, "Delete some, or ask the platform team to raise --max-namespace-size."))
    }

    fn excess(&self, message: String, help: &str) -> Finding {
        Finding::new(LIMITS, Mode::Deny, Field::default(), message, help)
    }
}
