//! What the API server's own validation refuses in an Ingress, beyond what a schema can say.

mod metadata;
mod spec;

use std::hash::Hash;

use super::Mismatch;
use crate::json::Field;
use crate::kinds::ingress::{Ingress, Version};
use crate::model::Old;
use crate::text::{Quoted, digest};

const SUBDOMAIN: &str =
    "Use lower-case letters, digits, - and dots, with a letter or digit at both ends of each part, 253 at most.";

pub struct Submitted<'a> {
    pub ingress: &'a Ingress<'a>,
    pub old: &'a dyn Old,
    /// The version that the client used, which the API server may have converted.
    pub sent_as: Version,
    /// No API server has seen it yet.
    pub is_manifest: bool,
}

impl<'a> Submitted<'a> {
    /// Each is handed over as it is found, since an object can have 200,000.
    pub fn check(&self, mut report: impl FnMut(Mismatch)) {
        let mut refusals = Refusals(&mut report);
        metadata::check(self, &mut refusals);
        spec::check(self, &mut refusals);
    }

    fn old_ingress(&self) -> Option<Ingress<'a>> {
        Some(Ingress::read(self.old.json()?, self.ingress.version))
    }
}

struct Refusals<'r>(&'r mut dyn FnMut(Mismatch));

impl Refusals<'_> {
    fn add(&mut self, field: Field, identity: impl Hash, message: String, help: &str) {
        let identity = (String::new(), digest(identity));
        self.0(Mismatch { field, identity, is_unknown_field: false, message, help: help.into() });
    }

    /// A value that is not a valid `what`.
    fn invalid(&mut self, field: Field, value: &str, what: &str, help: &str) {
        self.add(field, (what, value), format!("{} is not a valid {what}", Quoted(value)), help);
    }

    /// A fault that no single value has.
    fn fault(&mut self, field: Field, message: &str, help: &str) {
        self.add(field, message, message.into(), help);
    }
}
