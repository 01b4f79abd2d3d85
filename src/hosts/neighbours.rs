//! The stored objects beside one that is judged, for the rules and controllers that compare them.

use super::View;
use super::index::{Tag, Whose};
use super::view::{Found, Stage};
use crate::model::{Claimant, Mark, Route, Routed, Signature};

impl View<'_> {
    /// It usually is, and then none of its routes there need be looked up.
    pub fn is_alone_on(&self, own: &Claimant, host: &str) -> bool {
        stored_beside(own, self.on_host(host, Whose::Anyones)).next().is_none()
    }

    /// Whether another object of its namespace is on `host`.
    pub fn has_sibling_on(&self, own: &Claimant, host: &str) -> bool {
        stored_beside(own, self.on_host(host, Whose::Only(&own.namespace))).next().is_some()
    }

    /// Those that have this very route, in any namespace.
    pub fn others_with_route(&self, own: &Claimant, host: &str, route: &Route) -> impl Iterator<Item = &Claimant> {
        stored_beside(own, self.on_route(host, route, Whose::Anyones))
    }

    pub fn others_with(&self, own: &Claimant, mark: Mark) -> impl Iterator<Item = &Claimant> {
        stored_beside(own, self.marked(mark, Whose::Anyones))
    }

    /// Those that have the mark's key with another value.
    pub fn others_differing_in(&self, own: &Claimant, mark: Mark) -> impl Iterator<Item = &Claimant> {
        stored_beside(own, self.marked_otherwise(mark, Whose::Anyones))
    }

    pub fn has_another_namespace(&self, own: &Claimant, mark: Mark) -> bool {
        stored_beside(own, self.marked(mark, Whose::AllBut(&own.namespace))).next().is_some()
    }

    /// Whether another object makes regexes of the paths on `host`.
    pub fn has_regexes_beside(&self, own: &Claimant, host: &str) -> bool {
        self.others_with(own, Tag::MakesRegexes { host }.mark()).next().is_some()
    }

    /// Another object of the same namespace and kind that takes the very same requests.
    pub fn twin(&self, own: &Claimant, host: &str, path: &Routed) -> Option<&Claimant> {
        stored_beside(own, self.on_route(host, &path.route, Whose::Only(&own.namespace))).find(|other| {
            other.kind == own.kind
                && other.shares_a_parent(own)
                && other.shares_an_entry_point(own)
                && path.signature.is_none_or(|signature| other.has_signature(Signature::of_match(signature)))
        })
    }
}

fn stored_beside<'a>(own: &Claimant, found: impl Iterator<Item = Found<'a>>) -> impl Iterator<Item = &'a Claimant> {
    found.filter(move |found| found.stage == Stage::Stored && found.id() != own.id()).map(|found| found.claimant)
}
