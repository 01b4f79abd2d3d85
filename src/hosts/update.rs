//! What a write adds to the stored object. Only that can be a new offence, and only that is reserved.

use crate::model::{Claim, Claimant, Detail, Route};

#[derive(Clone, Copy)]
pub(super) struct Update<'a> {
    pub new: &'a Claimant,
    /// `None` on a create, and where the object moves to another class, proxy or entry point, on which all of it is new.
    pub old: Option<&'a Claimant>,
}

impl<'a> Update<'a> {
    pub fn new(new: &'a Claimant, old: Option<&'a Claimant>) -> Self {
        let stays = |old: &&Claimant| {
            let (now, before) = (&new.detail.entry_points, &old.detail.entry_points);
            let keeps_to_entry_points =
                before.is_empty() || (!now.is_empty() && now.iter().all(|name| before.contains(name)));
            old.class == new.class && old.detail.proxies == new.detail.proxies && keeps_to_entry_points
        };
        Update { new, old: old.filter(stays) }
    }

    /// The stored object's claim on `host`.
    pub fn before(&self, host: &str) -> Option<&'a Claim> {
        self.old?.claim(host)
    }

    pub fn had_route(&self, host: &str, route: &Route) -> bool {
        self.before(host).is_some_and(|before| before.routes.contains(route))
    }

    pub fn adds_route_to(&self, claim: &Claim) -> bool {
        self.before(&claim.host).is_none_or(|before| has_more_routes(claim, before))
    }

    /// Whether the claim is new, has a new route, or has more power over others.
    pub fn adds_to(&self, claim: &Claim) -> bool {
        self.before(&claim.host).is_none_or(|before| has_more_routes(claim, before) || claim.is_stronger_than(before))
    }

    pub fn adds_lift(&self) -> bool {
        self.new.detail.lifts.is_some() && self.old.is_none_or(|old| old.detail.lifts != self.new.detail.lifts)
    }

    /// Whether it matches some request that the stored object did not.
    pub fn matches_more(&self) -> bool {
        let Some(old) = self.old else { return true };
        self.new.claims.iter().any(|claim| self.adds_route_to(claim))
            || self.new.detail.signatures.iter().any(|one| !old.has_signature(*one))
    }

    /// The object with only the claims that it adds to, and the names that it adds. `None` if it adds nothing.
    pub fn addition(&self) -> Option<Claimant> {
        let Claimant { kind, namespace, name, class, share_with, claims, detail, .. } = self.new;
        let can_conflict = |claim: &&Claim| !claim.host.is_empty() || claim.is_threat();
        let claims: Box<[Claim]> =
            claims.iter().filter(can_conflict).filter(|claim| self.adds_to(claim)).cloned().collect();
        let old_names = self.old.map_or(&[][..], |old| &old.detail.joined);
        let joined: Box<[_]> =
            detail.joined.iter().filter(|one| old_names.binary_search(one).is_err()).copied().collect();
        if claims.is_empty() && joined.is_empty() && !self.adds_lift() {
            return None;
        }
        let (proxies, entry_points) = (detail.proxies.clone(), detail.entry_points.clone());
        Some(Claimant {
            kind: kind.clone(),
            namespace: namespace.clone(),
            name: name.clone(),
            created: 0,
            class: class.clone(),
            share_with: if claims.is_empty() { Default::default() } else { share_with.clone() },
            claims,
            detail: Detail { proxies, entry_points, joined, lifts: detail.lifts, ..Detail::default() },
        })
    }
}

fn has_more_routes(claim: &Claim, before: &Claim) -> bool {
    claim.routes.iter().any(|route| !before.routes.contains(route))
}
