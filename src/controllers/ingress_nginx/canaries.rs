//! A canary takes a share of the requests of whichever route has its host and path.

use crate::kinds::ingress::Ingress;
use crate::model::{Mark, Reading, Route};

/// A canary has no `location` of its own.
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
