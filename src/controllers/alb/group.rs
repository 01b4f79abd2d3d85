//! The members of a group share one load balancer, and must not disagree on it.

use super::breakages::STALLS;
use super::group_settings::{self, Counts, REDIRECT, Shared, front_balancer_in, needed_listener};
use super::{ALB, CATALOGUE, group_of};
use crate::controllers::Served;
use crate::controllers::inspection::{Inspection, Remarks};
use crate::json::Field;
use crate::kinds::{Object, Type};
use crate::model::{Claimant, Mark};
use crate::text::Plain;

/// The group that it is a member of.
fn membership<'a>(served: &Served<'a>) -> Option<&'a str> {
    group_of(served).filter(|_| !served.object.metadata.is_terminating())
}

fn member_of(group: &str) -> Mark {
    Mark::flag(("alb member", group))
}

fn redirects_in(group: &str) -> Mark {
    Mark::flag(("alb redirect", group))
}

fn needs(listener: Mark) -> Mark {
    Mark::flag(("alb needs", listener))
}

/// By which the other members find it.
pub fn marks(served: &Served) -> Vec<Mark> {
    let Some(group) = membership(served) else { return Vec::new() };
    let settings = group_settings::of(served).into_iter().map(|shared| shared.mark);
    let of_redirect = needed_listener(served).into_iter().flat_map(|listener| [redirects_in(group), needs(listener)]);
    settings.chain(of_redirect).chain([member_of(group)]).collect()
}

/// Another member of the Ingress's group that has `mark`.
fn member_with<'i>(inspection: &Inspection<'i>, mark: impl FnOnce(&str) -> Mark) -> Option<&'i Claimant> {
    inspection.view.others_with(inspection.claimant, mark(membership(inspection.served)?)).next()
}

pub fn another_member_redirects(inspection: &Inspection) -> bool {
    member_with(inspection, redirects_in).is_some()
}

/// The group of the Ingress that an update replaces, and what it set there.
fn old_membership(inspection: &Inspection) -> Option<(String, Vec<Mark>)> {
    let Inspection { served, ingress, old, .. } = inspection;
    let old = Object::read(Type::ingress(ingress.version), old.json()?, served.object.namespace);
    let old = Served::new(&old, served.setup);
    let group = membership(&old).filter(|_| old.controllers().any(|controller| *controller == ALB))?;
    Some((group.to_owned(), group_settings::of(&old).iter().map(|shared| shared.mark).collect()))
}

/// Whether a finding is sure enough, and harms others enough, to refuse the write.
#[derive(Clone, Copy, PartialEq)]
enum Weight {
    Refuses,
    Warns,
}

pub fn find_disagreements(inspection: &Inspection, remarks: &mut Remarks) {
    find_differences(inspection, Weight::Refuses, remarks);
    find_missing_listener(inspection, Weight::Refuses, remarks);
    find_closed_listener(inspection, remarks);
}

pub fn find_doubts(inspection: &Inspection, remarks: &mut Remarks) {
    find_differences(inspection, Weight::Warns, remarks);
    find_missing_listener(inspection, Weight::Warns, remarks);
}

fn find_differences(inspection: &Inspection, wanted: Weight, remarks: &mut Remarks) {
    let Inspection { served, view, claimant, .. } = inspection;
    let Some(group) = membership(served).filter(|_| member_with(inspection, member_of).is_some()) else { return };
    let is_redirected = inspection.find(&CATALOGUE, REDIRECT).is_some() || another_member_redirects(inspection);
    // A team that has the group to itself changes a setting one member at a time.
    let may_change = match view.has_another_namespace(claimant, member_of(group)) {
        true => Vec::new(),
        false => old_membership(inspection).unwrap_or_default().1,
    };
    let has_front = claimant.has_mark(front_balancer_in(group)) || member_with(inspection, front_balancer_in).is_some();
    let counts = |shared: &&Shared| shared.counts != Counts::WithoutRedirect || !is_redirected;
    for shared in group_settings::of(served).iter().filter(counts) {
        let Some(other) = view.others_differing_in(claimant, shared.mark).next() else { continue };
        let is_a_change = may_change.iter().any(|old| old.key == shared.mark.key);
        let is_dormant = shared.counts == Counts::WithFrontBalancer && !has_front;
        if wanted == if is_a_change || is_dormant { Weight::Warns } else { Weight::Refuses } {
            let (other, when) =
                (inspection.name_of(other), if is_dormant { " once any member sets enable-frontend-nlb" } else { "" });
            let message = format!("{other} in the same group differs on {}, and {STALLS}{when}", shared.what);
            let help = "Agree with it, or leave the setting to it. To change a setting, let only one member have it.";
            remarks.add(shared.field.clone(), shared.mark.key, message, help);
        }
    }
}

fn find_missing_listener(inspection: &Inspection, wanted: Weight, remarks: &mut Remarks) {
    let Some((redirect, needed)) = inspection.find(&CATALOGUE, REDIRECT).zip(needed_listener(inspection.served)) else {
        return;
    };
    // With no other member known, the one that opens the port may just be out of sight, or come next.
    let weight = if member_with(inspection, member_of).is_some() { Weight::Refuses } else { Weight::Warns };
    let is_opened = || {
        group_settings::of(inspection.served).iter().any(|shared| shared.mark == needed)
            || member_with(inspection, |_| needed).is_some()
    };
    if weight == wanted && !is_opened() {
        let message = format!("no known member of the group listens for HTTPS on this port, and {STALLS}");
        remarks.on(redirect, message, format!(r#"Add {{"HTTPS": {}}} to listen-ports."#, Plain(redirect.value)));
    }
}

/// An update that takes away the listener which another namespace's member redirects to.
fn find_closed_listener(inspection: &Inspection, remarks: &mut Remarks) {
    let Inspection { view, claimant, ingress, .. } = inspection;
    let Some((group, old_settings)) = old_membership(inspection) else { return };
    if ingress.metadata.is_terminating() || !view.has_another_namespace(claimant, member_of(&group)) {
        return;
    }
    for closed in old_settings.into_iter().filter(|setting| !claimant.has_mark(*setting)) {
        if let Some(other) = view.others_with(claimant, needs(closed)).next()
            && view.others_with(claimant, closed).next().is_none()
        {
            let message =
                format!("this closes the HTTPS port that {} redirects to, and {STALLS}", inspection.name_of(other));
            remarks.add(
                Field::new("metadata.annotations"),
                closed,
                message,
                "Have another member open that port first.",
            );
        }
    }
}
