//! Refuses what is too large or too costly to judge, and says what to shrink.

use parking_lot::RwLock;

use super::{Decision, Finding, Policy, Subject};
use crate::controllers::Served;
use crate::hosts::Facts;
use crate::json::Field;
use crate::kinds::{Kind, Object};
use crate::model::{MAX_INVITED, SHARE_ROUTES_WITH, SHARE_WITH, listed};
use crate::work::{MAX_CLAIMS, Meter, Work};

/// The rule id under which a request past a limit is refused.
pub const LIMITS: &str = "limits";
const MAX_PATHS: usize = 10_000;

impl Policy {
    /// For an object too large to judge.
    pub fn refusal(&self, kind: &Kind, field: Field, message: String) -> Finding {
        Finding::new(LIMITS, self.max_mode, field, message, format!("Split the {} into smaller ones.", kind.name))
    }

    /// The limits that can be seen before any work is done.
    pub(super) fn past_a_limit(&self, object: &Object) -> Option<Finding> {
        let paths = object.ingress.as_ref().map_or(0, |ingress| ingress.paths().count());
        if paths > MAX_PATHS {
            let message = format!("{paths} paths are more than the limit of {MAX_PATHS}");
            return Some(self.refusal(object.kind, Field::new("spec.rules"), message));
        }
        let is_too_long = |key: &&str| listed(object.metadata, key).nth(MAX_INVITED).is_some();
        let key = [SHARE_WITH, SHARE_ROUTES_WITH].into_iter().find(is_too_long)?;
        let message = format!("it lists more than the limit of {MAX_INVITED} namespaces");
        let help = "List fewer, or have the host marked as shared in the policy's hosts.";
        Some(Finding::new(LIMITS, self.max_mode, Field::annotation(key), message, help))
    }

    /// The decision of a call that only defaults: the claims, for the audit record, unless they are too many. Such a
    /// call comes before the API server has checked any size.
    pub fn claims_of(&self, subject: &Subject, facts: &RwLock<Facts>) -> Decision {
        let (object, classes, meter) = (subject.read(), facts.read().classes.clone(), Meter::default());
        let claimant = meter.run(|| {
            let served = Served::new(&object, self.setup(&classes));
            served.claimant(&served.read_names(), 0)
        });
        let is_changed = |_: &Work| !subject.leaves_alone(&object);
        match meter.over_budget().filter(is_changed) {
            Some(work) => self.over_budget(work, "").into(),
            None => Decision { claimant, ..Decision::default() },
        }
    }

    /// `rule` is the one that was at work.
    pub(super) fn over_budget(&self, work: Work, rule: &str) -> Finding {
        let (message, help) = match work {
            Work::Claims => (
                format!("its hosts and paths, with those in annotations, are more than the limit of {MAX_CLAIMS}"),
                "Use fewer or shorter ones, or split the object into smaller ones.",
            ),
            Work::Regexes => (
                format!("its regexes are more work to compile than the limit allows, in {rule}"),
                "Use fewer regexes, smaller counts after groups, and no subroutine calls.",
            ),
            Work::Patterns => (
                format!("its values are more work to match than the limit allows, in {rule}"),
                "Use fewer or shorter values, or have that rule's pattern made simpler.",
            ),
        };
        Finding::new(LIMITS, self.max_mode, Field::default(), message, help)
    }
}
