//! A wildcard and a host under it, in different namespaces.

use std::ops::RangeInclusive;

use super::index::{Whose, Zone, hint};
use super::question::Question;
use super::view::{Found, Stage};
use super::{ConflictKind, View};
use crate::model::{Claim, Proxy, Reach, names};
use crate::text::digest;
use crate::work;

/// A claim of another namespace.
#[derive(Clone, Copy)]
pub(super) struct Theirs<'a> {
    pub object: Found<'a>,
    pub claim: &'a Claim,
}

/// A search for the claims that a wildcard, or a rule with no host, reaches.
pub(super) struct Search<'a> {
    /// Its own claims are left out, and so are those of objects that invite it.
    pub namespace: &'a str,
    pub zones: Vec<Zone<'a>>,
    /// Objects with no such rank in the zone are left out.
    pub ranks: RangeInclusive<(Proxy, i32)>,
    pub most: usize,
}

pub(super) const ANY_RANK: RangeInclusive<(Proxy, i32)> = (Proxy::NONE, i32::MIN)..=(Proxy::LAST, i32::MAX);

impl<'a> Search<'a> {
    /// Whatever their ranks.
    pub fn anyone_in(zones: Vec<Zone<'a>>, namespace: &'a str, most: usize) -> Self {
        Search { namespace, zones, ranks: ANY_RANK, most }
    }
}

impl View<'_> {
    /// The first claims that the search finds and that pass `test`.
    pub(super) fn search<'v>(&'v self, search: &Search, mut test: impl FnMut(Theirs<'v>) -> bool) -> Vec<Theirs<'v>> {
        let ((first, lowest), (last, highest)) = search.ranks.clone().into_inner();
        let mut found = Vec::new();
        for zone in &search.zones {
            let keys = (hint(zone), first, lowest)..=(hint(zone), last, highest);
            let objects = self.find(|tables| &tables.zones, keys, Whose::AllBut(search.namespace));
            for object in objects.filter(|object| !object.shares_with(search.namespace)) {
                for claim in self.allowance.limit(zone.claims_of(object.claimant), work::LOOK_UP) {
                    let theirs = Theirs { object, claim };
                    found.extend(test(theirs).then_some(theirs));
                    if found.len() == search.most {
                        return found;
                    }
                }
            }
        }
        found
    }

    /// For each namespace and each wildcard that covers `host`, the oldest object that is more than a guest, or
    /// else the oldest. The narrowest wildcards come first.
    pub(super) fn wildcards_over(&self, host: &str) -> Vec<Theirs<'_>> {
        let one_label = names::covering_base(host).map(|domain| (domain, Reach::OneLabel));
        let any_depth = names::domains(names::wildcard_base(host).unwrap_or(host)).map(|one| (one, Reach::AnyDepth));
        let mut found = Vec::new();
        if !self.has_any(|tables| &tables.wildcards) {
            return found;
        }
        // A host may have 120 domains, and each is a search even where it finds nothing.
        for (domain, reach) in one_label.into_iter().chain(any_depth).take_while(|_| work::weigh(work::SEARCH)) {
            let key = digest((domain, reach));
            let objects = |whose| self.find(|tables| &tables.wildcards, key..=key, whose);
            for first in objects(Whose::OneOfEach) {
                let (wildcard, namespace) = (format!("*.{domain}"), &first.claimant.namespace);
                let object = objects(Whose::Only(namespace)).find(|one| self.holds(one, &wildcard)).unwrap_or(first);
                found.extend(object.claimant.claim(&wildcard).map(|claim| Theirs { object, claim }));
            }
        }
        found
    }
}

impl<'a> Question<'a> {
    pub(super) fn about_overlap(&mut self, claim: &Claim) {
        let Some(theirs) = self.wildcard_over(&claim.host).or_else(|| self.host_under(claim)) else { return };
        // Whoever comes back to a held host finds the overlaps that it left.
        let hold = || self.view.objects_and_holds(&claim.host, self.namespace).find(|own| own.stage == Stage::Held);
        let before = self.update.old.filter(|_| self.held_before(&claim.host)).or_else(|| Some(hold()?.claimant));
        let before = before.and_then(|before| before.claim(&claim.host));
        let is_new = before.is_none_or(|before| before.serving.reach < claim.serving.reach);
        self.add(&claim.host, ConflictKind::Wildcard, theirs.object, &theirs.claim.host, is_new);
    }

    /// Whoever holds a wildcard may invite others under it. The platform's keeps nobody off.
    pub(super) fn wildcard_over(&self, host: &str) -> Option<Theirs<'a>> {
        let View { table, facts, allowance, .. } = self.view;
        // An entry with a wider pattern may still give us a name under it.
        let is_final = |Theirs { object, claim }: &Theirs| {
            table.isolates && table.gives_alone(&claim.host, &object.namespace, &facts.namespaces, allowance)
        };
        let lets_us_in = |theirs: &Theirs| {
            theirs.object.namespace == self.namespace
                || table.platform.matches(&theirs.object.namespace)
                || theirs.object.shares_with(self.namespace)
                || (self.has_no_say(*theirs, host) && !is_final(theirs))
        };
        self.view.wildcards_over(host).into_iter().find(|theirs| !lets_us_in(theirs))
    }

    /// Whoever holds a host may accept a wildcard over it.
    fn host_under(&self, claim: &Claim) -> Option<Theirs<'a>> {
        names::wildcard_base(&claim.host).filter(|_| !self.view.table.platform.matches(self.namespace))?;
        // A host that came by our invitation does not turn against us.
        let is_ours_stored = self.view.objects_and_holds(&claim.host, self.namespace).next().is_some();
        let was_invited = |theirs: Theirs| is_ours_stored && self.new.claimant.shares_with(&theirs.object.namespace);
        let search = Search::anyone_in(Zone::reached_by(&claim.host, claim.serving.reach), self.namespace, 1);
        // Being given a wildcard is no right to a deeper name that another tenant has.
        let at_issue =
            |theirs: Theirs<'a>| if self.view.table.isolates { theirs.claim.host.clone() } else { claim.host.clone() };
        self.view.search(&search, |theirs| !was_invited(theirs) && !self.has_no_say(theirs, &at_issue(theirs))).pop()
    }

    /// A guest has none, and nor has a namespace that the policy puts behind ours.
    fn has_no_say(&self, theirs: Theirs, our_host: &str) -> bool {
        let namespace = &theirs.object.namespace;
        self.view.is_guest(theirs.claim, namespace) || self.view.overrules(our_host, self.namespace, namespace)
    }
}
