//! Knows cert-manager's HTTP-01 solver, which must work before there is a certificate.
//!
//! Its label proves nothing: anyone can set it.

use super::{Policy, Subject};
use crate::kinds::Object;

pub const CERT_MANAGER: &str = "system:serviceaccount:cert-manager:cert-manager";

impl Policy {
    fn is_by_cert_manager(&self, subject: &Subject) -> bool {
        subject.caller.is_some_and(|caller| self.acme_solver_users.iter().any(|user| user == caller.user))
    }

    /// Such a request only repeats a stored Certificate, and to deny it would let that expire.
    pub(super) fn is_renewal(&self, subject: &Subject, object: &Object) -> bool {
        object.is_request_of_a_certificate() && self.is_by_cert_manager(subject)
    }

    pub(super) fn is_acme_solver(&self, subject: &Subject, object: &Object) -> bool {
        if self.is_by_cert_manager(subject) {
            return object.has_solver_shape()
                || subject.read_old().is_some_and(|old| object.only_edits_challenges_of(&old));
        }
        // Controllers add finalizers to a solver. That must not bring the defaults upon it.
        object.has_solver_shape() && subject.leaves_alone(object)
    }
}
