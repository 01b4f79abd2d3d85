//! Wildcards, and rules with no host, that a proxy would try before another namespace's route.

use super::index::LOOK_UP;
use super::view::Other;
use super::{Bar, Conflict, ConflictKind, View};
use crate::model::{Claim, Claimant, Presence, Proxy, Ties};
use crate::work;

/// A claim of another namespace that would lose requests.
pub(super) struct Victim<'a> {
    pub other: Other<'a>,
    pub claim: &'a Claim,
    bar: Option<Bar>,
}

impl<'a> View<'a> {
    pub(super) fn outranking(&self, claimant: &Claimant, found: &mut Vec<Conflict>) {
        for claim in claimant.claims.iter().filter(|claim| claim.is_threat()) {
            for Victim { other, claim: theirs, bar } in self.weakest_victims(claimant, claim) {
                found.push(other.conflict(&claim.host, ConflictKind::Outranks { theirs: theirs.host.clone(), bar }));
            }
        }
        if let Some(proxy) = claimant.detail.lifts {
            found.extend(self.lifted_sibling(claimant, proxy));
        }
    }

    /// For each proxy, the victim that is easiest to outrank. Every route that outranks anyone outranks that one.
    fn weakest_victims(&self, claimant: &Claimant, claim: &Claim) -> Vec<Victim<'a>> {
        let is_spared = |victim: &Victim<'a>| self.is_spared(claimant, claim, victim);
        if claim.serving.outranks_all {
            return self.covered_victims(claimant, claim).find(|victim| !is_spared(victim)).into_iter().collect();
        }
        let weakest_on = |presence: &Presence| {
            let (threat, is_lifted) = self.threat(claimant, presence)?;
            let mut weakest: Option<Victim> = None;
            for victim in self.ranked_victims(claimant, claim, presence, threat) {
                let is_weaker = weakest.as_ref().is_none_or(|known| victim.rank() < known.rank());
                if is_weaker && !is_spared(&victim) {
                    weakest = Some(victim);
                    // Those of a rule with no host come lowest first.
                    if claim.host.is_empty() {
                        break;
                    }
                }
            }
            weakest.map(|victim| Victim { bar: victim.bar.filter(|_| !is_lifted), ..victim })
        };
        claim.serving.presences.iter().filter_map(weakest_on).collect()
    }

    /// Everyone that a stored claim outranks.
    pub(super) fn victims<'s>(
        &'s self,
        claimant: &'s Claimant,
        claim: &'s Claim,
    ) -> impl Iterator<Item = Victim<'a>> + 's {
        let covered = claim.serving.outranks_all.then(|| self.covered_victims(claimant, claim));
        let threats = claim.serving.presences.iter().filter_map(|ours| Some((ours, self.threat(claimant, ours)?.0)));
        let ranked = threats.flat_map(|(ours, threat)| self.ranked_victims(claimant, claim, ours, threat));
        covered.into_iter().flatten().chain(ranked).filter(|victim| !self.is_spared(claimant, claim, victim))
    }

    /// The rank to reckon with, and whether another object of the namespace has lifted it.
    fn threat(&self, claimant: &Claimant, presence: &Presence) -> Option<(i32, bool)> {
        let lifts = |sibling: &Claimant| sibling.detail.lifts == Some(presence.proxy);
        let is_lifted = presence.is_liftable && self.sibling_threats(claimant).any(lifts);
        presence.threat.map(|threat| (if is_lifted { i32::MAX } else { threat }, is_lifted))
    }

    fn sibling_threats(&self, claimant: &Claimant) -> impl Iterator<Item = &'a Claimant> {
        let all = self.indexes().flat_map(|(index, _)| index.threats_of(&claimant.namespace)).map(|sibling| &**sibling);
        all.filter(|sibling| (&sibling.kind, &sibling.name) != (&claimant.kind, &claimant.name))
    }

    fn lifted_sibling(&self, claimant: &Claimant, proxy: Proxy) -> Option<Conflict> {
        self.sibling_threats(claimant).find_map(|sibling| {
            sibling.claims.iter().find_map(|claim| {
                let presence = claim.presence(proxy).filter(|presence| presence.is_liftable)?;
                let mut victims = self.ranked_victims(sibling, claim, presence, i32::MAX);
                let victim = victims.find(|victim| !self.is_spared(sibling, claim, victim))?;
                let kind = ConflictKind::Lifts { theirs: victim.claim.host.clone(), sibling: sibling.name.clone() };
                Some(victim.other.conflict(&"".into(), kind))
            })
        })
    }

    fn covered_victims(&self, claimant: &Claimant, claim: &Claim) -> impl Iterator<Item = Victim<'a>> {
        self.covered(&claimant.namespace, claim).map(|(other, claim)| Victim { other, claim, bar: None })
    }

    /// Those on one proxy with a route that `threat` wins over.
    fn ranked_victims<'s>(
        &'s self,
        claimant: &'s Claimant,
        claim: &'s Claim,
        ours: &'s Presence,
        threat: i32,
    ) -> impl Iterator<Item = Victim<'a>> + 's {
        let proxy = ours.proxy;
        let candidates: Box<dyn Iterator<Item = (Other, &Claim)>> = match claim.host.is_empty() {
            true => Box::new(self.ranked_up_to(&claimant.namespace, proxy, threat)),
            false => Box::new(self.covered(&claimant.namespace, claim)),
        };
        candidates.take_while(|_| work::weigh(LOOK_UP)).filter_map(move |(other, theirs)| {
            let rank = theirs.presence(proxy)?.lowest;
            let wins_a_tie =
                || ours.ties == Ties::Either || sorts_before(&claimant.namespace, &other.claimant.namespace);
            let wins = threat > rank || (threat == rank && wins_a_tie());
            let bar = Some(Bar { proxy, rank });
            (wins && claimant.shares_an_entry_point(other.claimant)).then_some(Victim { other, claim: theirs, bar })
        })
    }

    /// The claims of other namespaces on a proxy, from the lowest rank.
    fn ranked_up_to(&self, namespace: &str, proxy: Proxy, most: i32) -> impl Iterator<Item = (Other<'a>, &'a Claim)> {
        self.indexes().flat_map(move |(index, pending)| {
            index.ranked_up_to(proxy, most).flat_map(move |(rank, tenants)| {
                tenants.beside(namespace).flat_map(move |claimant| {
                    let has_rank = move |claim: &&Claim| claim.presence(proxy).is_some_and(|one| one.lowest == rank);
                    claimant.hosts().filter(has_rank).map(move |claim| (Other { claimant, pending }, claim))
                })
            })
        })
    }

    /// Whether the victim consents, or we could have a route on its host anyway.
    fn is_spared(&self, claimant: &Claimant, claim: &Claim, victim: &Victim<'a>) -> bool {
        let (host, namespace, theirs) = (&victim.claim.host, &*claimant.namespace, victim.other.claimant);
        self.on_its_host(theirs, host).any(|consent| consent.shares_with(namespace))
            || self.needs_no_consent(host, namespace, &theirs.namespace)
            || self.holding(host, namespace).is_some()
            || (!claim.host.is_empty() && self.table.is_guest(claim, host, namespace, &self.facts.namespaces))
    }
}

impl Victim<'_> {
    fn rank(&self) -> Option<i32> {
        self.bar.map(|bar| bar.rank)
    }
}

/// As `namespace/name` sorts.
fn sorts_before(ours: &str, theirs: &str) -> bool {
    ours.bytes().chain(*b"/").lt(theirs.bytes().chain(*b"/"))
}
