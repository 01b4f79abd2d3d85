//! Wildcards, and rules with no host, that a proxy would try before another namespace's route.

use std::collections::HashMap;

use super::index::{Rarity, Tag, Whose, Zone};
use super::question::Question;
use super::view::{Found, Stage};
use super::wildcards::{ANY_RANK, Search, Theirs};
use super::{ConflictKind, View};
use crate::model::{Claim, Claimant, Presence, Proxy, Threat, Ties};

/// An owner is told of them as a courtesy, so that search may be cut short.
const HOSTLESS_RULES_TRIED: usize = 16;

/// Which of the claims that it reaches a rule wins over.
#[derive(Clone, Copy)]
pub(super) enum Beats {
    Everyone,
    EveryoneOn(Proxy),
    /// Those with a lower rank there, and by the proxy's way with ties, those with the same.
    RankedBelow(Proxy, i32, Ties),
}

impl View<'_> {
    /// The first claims of other namespaces that would lose requests to `claim`.
    pub(super) fn victims(&self, owner: &Claimant, claim: &Claim, beats: Beats, most: usize) -> Vec<Theirs<'_>> {
        let ranks = match beats {
            Beats::Everyone => ANY_RANK,
            Beats::EveryoneOn(proxy) => (proxy, i32::MIN)..=(proxy, i32::MAX),
            Beats::RankedBelow(proxy, rank, _) => (proxy, i32::MIN)..=(proxy, rank),
        };
        let zones = Zone::reached_by(&claim.host, claim.serving.reach);
        let search = Search { namespace: &owner.namespace, zones, ranks, most };
        // A namespace may have many objects on one host, and the answer is the same for all.
        let mut spared = HashMap::new();
        self.search(&search, |theirs| {
            let key = (&theirs.claim.host, &theirs.object.claimant.namespace, theirs.claim.is_passthrough());
            wins(owner, beats, theirs) && !*spared.entry(key).or_insert_with(|| self.is_spared(owner, claim, theirs))
        })
    }

    /// Whom a rule of `owner` beats with `rank`, which another object of its namespace may lift.
    fn beats(&self, owner: &Claimant, presence: &Presence, rank: i32) -> Beats {
        let (namespace, proxy) = (&*owner.namespace, presence.proxy);
        let is_lifted = presence.is_liftable && self.siblings(owner, Tag::Lifts { namespace, proxy }).next().is_some();
        if is_lifted { Beats::EveryoneOn(proxy) } else { Beats::RankedBelow(proxy, rank, presence.ties) }
    }

    /// Whom a stored claim beats, on each proxy.
    pub(super) fn all_beaten_by(&self, owner: &Claimant, claim: &Claim) -> Vec<Beats> {
        let ranked = claim.serving.presences.iter().filter_map(|one| Some(self.beats(owner, one, one.threat?)));
        claim.serving.outranks_all.then_some(Beats::Everyone).into_iter().chain(ranked).collect()
    }

    fn siblings(&self, of: &Claimant, tag: Tag) -> impl Iterator<Item = &Claimant> {
        self.marked(tag.mark(), Whose::Anyones).map(|found| found.claimant).filter(move |one| one.id() != of.id())
    }

    /// Whether the victim consents, or `owner` could have a route on its host anyway.
    fn is_spared(&self, owner: &Claimant, claim: &Claim, victim: Theirs) -> bool {
        let (host, namespace) = (&*victim.claim.host, &*owner.namespace);
        let takes_guests = !claim.host.is_empty() && !victim.claim.is_passthrough();
        self.needs_no_consent(host, namespace, &victim.object.namespace)
            || (takes_guests && self.table.is_guest(claim, host, namespace, &self.facts.namespaces))
            || self.holding(host, namespace).is_some()
            || self.has_consent(&victim.object, host, |object| object.shares_with(namespace))
    }
}

fn wins(owner: &Claimant, beats: Beats, theirs: Theirs) -> bool {
    let rank_on = |proxy| {
        let presence = theirs.claim.presence(proxy).filter(|_| owner.shares_an_entry_point(&theirs.object));
        presence.map(|presence| presence.lowest)
    };
    // As `namespace/name` sorts.
    let sorts_first = || owner.namespace.bytes().chain(*b"/").lt(theirs.object.namespace.bytes().chain(*b"/"));
    match beats {
        Beats::Everyone => true,
        Beats::EveryoneOn(proxy) => rank_on(proxy).is_some(),
        Beats::RankedBelow(proxy, ours, ties) => {
            rank_on(proxy).is_some_and(|rank| rank < ours || (rank == ours && (ties == Ties::Either || sorts_first())))
        }
    }
}

impl Question<'_> {
    pub(super) fn about_outranking(&mut self) {
        for claim in &self.new.claimant.claims {
            for on_one_proxy in claim.threats().chunk_by(|a, b| a.proxy == b.proxy) {
                self.about_threats(claim, on_one_proxy);
            }
        }
        if let Some(proxy) = self.new.claimant.detail.lifts {
            self.about_lifting(proxy);
        }
        self.about_being_outranked();
    }

    /// The first new route that loses to a stored rule with no host.
    fn about_being_outranked(&mut self) {
        let (view, update, object) = (self.view, self.update, Found::new(self.new.claimant, Stage::Stored));
        for other in view.with_rarity(Rarity::HostlessThreat, Whose::AllBut(self.namespace)).take(HOSTLESS_RULES_TRIED)
        {
            let Some(hostless) = other.claim("").filter(|_| !object.shares_with(&other.namespace)) else { continue };
            for beats in view.all_beaten_by(&other, hostless) {
                let loses = |ours: Theirs| wins(&other, beats, ours) && !view.is_spared(&other, hostless, ours);
                let mut added = object.claimant.hosts().filter(|claim| update.adds_route_to(claim));
                if let Some(claim) = added.find(|claim| loses(Theirs { object, claim })) {
                    return self.add(&claim.host, ConflictKind::Outranked, other, &hostless.host, true);
                }
            }
        }
    }

    /// Each rule that outranks anyone is a conflict of its own, so that a new path or a higher rank is a new one.
    fn about_threats(&mut self, claim: &Claim, threats: &[Threat]) {
        let (view, owner) = (self.view, self.new.claimant);
        let victim_of = |threat: &Threat| {
            let presence = threat.proxy.and_then(|proxy| claim.presence(proxy));
            let beats = presence.map_or(Beats::Everyone, |presence| view.beats(owner, presence, threat.rank));
            view.victims(owner, claim, beats, 1).pop()
        };
        // They are in the order of their ranks, and whom one rule outranks, every later one does too.
        let Some(victim_of_highest) = threats.last().and_then(victim_of) else { return };
        let guilty = &threats[threats.partition_point(|threat| victim_of(threat).is_none())..];
        let victim = guilty.first().and_then(victim_of).unwrap_or(victim_of_highest);

        let old_ranks = self.old_ranks(claim);
        for threat in guilty {
            let was_as_high = old_ranks.get(&(threat.proxy, threat.matches)).is_some_and(|old| *old >= threat.rank);
            let has_more_paths = threat.matches.is_none() && self.answer.matches_more;
            let kind = ConflictKind::Outranks(threat.spot);
            self.add(&claim.host, kind, victim.object, &victim.claim.host, !was_as_high || has_more_paths);
        }
    }

    /// The highest rank of each rule in the stored object's claim, if that reached the same hosts.
    fn old_ranks(&self, claim: &Claim) -> HashMap<(Option<Proxy>, Option<u64>), i32> {
        let before = self.update.before(&claim.host).filter(|before| before.serving.reach >= claim.serving.reach);
        let threats = before.map_or(&[][..], Claim::threats);
        threats.iter().map(|threat| ((threat.proxy, threat.matches), threat.rank)).collect()
    }

    fn about_lifting(&mut self, proxy: Proxy) {
        let (view, is_liftable) =
            (self.view, |claim: &&Claim| claim.presence(proxy).is_some_and(|one| one.is_liftable));
        for sibling in view.siblings(self.new.claimant, Tag::Liftable { namespace: self.namespace, proxy }) {
            for claim in view.allowance.limit(sibling.claims.iter(), crate::work::LOOK_UP).filter(is_liftable) {
                if let Some(victim) = view.victims(sibling, claim, Beats::EveryoneOn(proxy), 1).pop() {
                    let (kind, is_new) = (ConflictKind::Lifts(sibling.name.clone()), self.update.adds_lift());
                    return self.add(&"".into(), kind, victim.object, &victim.claim.host, is_new);
                }
            }
        }
    }
}
