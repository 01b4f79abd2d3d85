//! Puts a rule's question to the controllers that serve an Ingress, and reports their answers.

use super::{IngressContext, Report};
use crate::controllers::{Configured, Inquiry, Inspection, Remark};
use crate::json::Step;

/// `is_passed_over` gets the key of each annotation that is remarked on.
pub fn inspect(
    cx: &IngressContext,
    inquiry: Inquiry,
    configured: Configured,
    is_passed_over: impl Fn(&str) -> bool,
    report: &mut Report,
) {
    let (served, ingress, claimant) = (&cx.served, cx.ingress, &cx.claimant);
    let inspection = Inspection { served, ingress, claimant, old: cx.old, view: cx.view, configured };
    add_remarks(inspection.ask(inquiry), is_passed_over, report);
}

pub fn add_remarks(remarks: Vec<Remark>, is_passed_over: impl Fn(&str) -> bool, report: &mut Report) {
    for remark in remarks {
        if !matches!(remark.field.steps().last(), Some(Step::Key(key)) if is_passed_over(key)) {
            report.add_remark(remark);
        }
    }
}
