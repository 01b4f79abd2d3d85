//! The shapes of cert-manager's HTTP-01 solvers. A shape alone proves nothing: anyone can write it.

use super::ingress::{Ingress, Path};
use super::{Object, gateway};
use crate::json::Json;

const CHALLENGES: &str = "/.well-known/acme-challenge/";

pub(super) fn is_challenge_path(path: &str) -> bool {
    let is_token = |token: &str| {
        !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    path.strip_prefix(CHALLENGES).is_some_and(is_token)
}

impl Object<'_> {
    /// One host or none, one challenge path, and a Challenge as owner.
    pub fn has_solver_shape(&self) -> bool {
        let is_challenge = |owner: &Json| {
            owner.get("kind").text() == "Challenge"
                && owner.get("apiVersion").text().starts_with("acme.cert-manager.io/")
        };
        self.metadata.get("ownerReferences").items().iter().any(is_challenge)
            && match &self.ingress {
                Some(ingress) => routes_one_challenge(ingress),
                None => gateway::routes_one_challenge(self),
            }
    }

    /// Whether this is the Ingress `old` with challenge paths added or taken out, and no other change.
    pub fn only_edits_challenges_of(&self, old: &Object) -> bool {
        let (Some(new), Some(old)) = (&self.ingress, &old.ingress) else { return false };
        let beside_rules = |spec: &'_ Json| spec.members().iter().filter(|(key, _)| key != "rules").count();
        new.metadata.has_the_labels_and_annotations_of(old.metadata)
            && beside_rules(new.spec) == beside_rules(old.spec)
            && new.spec.members().iter().all(|(key, value)| key == "rules" || value == old.spec.get(key))
            && ordinary_paths(new).eq(ordinary_paths(old))
    }
}

fn routes_one_challenge(ingress: &Ingress) -> bool {
    let [rule] = &ingress.rules[..] else { return false };
    let [path] = &rule.paths[..] else { return false };
    // The solver for an IP address has no host, so its path must match nothing else.
    let is_narrow = !rule.host.is_empty() || path.path_type == Some("Exact");
    is_challenge_path(path.path) && is_narrow && ingress.default_backend().is_none()
}

fn ordinary_paths<'i>(ingress: &'i Ingress) -> impl Iterator<Item = (&'i str, &'i Json<'i>)> {
    let is_ordinary = |path: &&Path| !is_challenge_path(path.path);
    ingress.rules.iter().flat_map(move |rule| rule.paths.iter().filter(is_ordinary).map(|path| (rule.host, path.json)))
}
