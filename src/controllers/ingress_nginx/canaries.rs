//! A canary takes a share of the requests of whichever route has its host and path.

use super::CATALOGUE;
use crate::controllers::inspection::{Inspection, Remarks};
use crate::hosts::View;
use crate::kinds::ingress::Ingress;
use crate::model::{Claimant, Mark, Reading, Route};

/// A canary has no `location` of its own, unless it [`shares_a_backend`].
pub fn mark() -> Mark {
    Mark::flag("nginx canary")
}

/// Whatever the annotation's value and prefix: rollout tools flip it while both Ingresses exist.
pub fn allow_repeats(ingress: &Ingress, reading: &mut Reading) {
    if ingress.metadata.get("annotations").members().iter().any(|(key, _)| key.ends_with("/canary")) {
        reading.parents.clear();
    }
}

/// The main route may be of any type, with or without a final slash.
pub fn divert(reading: &mut Reading) {
    reading.marks.push(mark());
    for path in reading.rules().flat_map(|rule| &mut rule.paths) {
        let bare = path.path.trim_end_matches('/');
        let slashed = [bare, "/"].concat();
        let spellings = [bare, &slashed].map(|text| [Route::exact(text), Route::other(text)]);
        path.draws_from = spellings.into_iter().flatten().chain([Route::prefix(bare)]).collect();
    }
}

/// The controller then takes it for an ordinary Ingress, and gives it locations.
pub fn shares_a_backend(view: &View, claimant: &Claimant) -> bool {
    let mut others = claimant.detail.joined.iter().flat_map(|name| view.others_with(claimant, name.mark()));
    others.any(|other| !other.has_mark(mark()))
}

/// A canary makes no server. It is only a warning, since a restore may create the canary first.
pub fn find_strays(inspection: &Inspection, remarks: &mut Remarks) {
    let Inspection { view, claimant, ingress, .. } = inspection;
    let has_server_settings =
        ["auth-tls-secret", "proxy-ssl-secret"].iter().any(|name| inspection.find(&CATALOGUE, name).is_some());
    if !has_server_settings && !shares_a_backend(view, claimant) {
        return;
    }
    for rule in ingress.rules.iter().filter(|rule| !rule.host.is_empty() && view.is_alone_on(claimant, rule.host)) {
        let message = "no main Ingress has this host, so the canary acts on the default server, which everyone shares";
        remarks.add(rule.field(), rule.host, message, "Create the main Ingress, or remove the canary.");
    }
}
