//! Knows cert-manager's HTTP-01 solver, which must work before there is a certificate.
//!
//! Its label proves nothing: anyone can set it.

use super::{Policy, Subject};
use crate::ingress::Ingress;

pub const CERT_MANAGER: &str = "system:serviceaccount:cert-manager:cert-manager";
const CHALLENGES: &str = "/.well-known/acme-challenge/";

impl Policy {
    pub(super) fn is_acme_solver(&self, subject: &Subject, ingress: &Ingress) -> bool {
        let is_from_cert_manager =
            || subject.caller.is_some_and(|caller| self.acme_solver_users.iter().any(|user| user == caller.user));
        // Controllers add finalizers to a solver. That must not bring the defaults upon it.
        let is_left_as_it_was =
            || subject.old.is_some_and(|old| Ingress::read(old, subject.version).configures_the_same_as(ingress));
        has_solver_shape(ingress) && (is_from_cert_manager() || is_left_as_it_was())
    }
}

fn has_solver_shape(ingress: &Ingress) -> bool {
    let is_challenge = |owner: &crate::json::Json| {
        owner.get("kind").text() == "Challenge" && owner.get("apiVersion").text().starts_with("acme.cert-manager.io/")
    };
    let is_token = |token: &str| {
        !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let [rule] = &ingress.rules[..] else { return false };
    let [path] = &rule.paths[..] else { return false };
    path.path.strip_prefix(CHALLENGES).is_some_and(is_token)
        && !rule.host.is_empty()
        && ingress.default_backend().is_none()
        && ingress.metadata.get("ownerReferences").items().iter().any(is_challenge)
}
