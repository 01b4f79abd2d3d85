//! Holds a guest to the paths that the policy gives it, whether or not the host's owner has come.

use std::collections::{HashMap, HashSet};

use super::holders::Access;
use super::index::{Tag, Whose};
use super::question::Question;
use super::{Overreach, Standing, Stray, Written};
use crate::model::{Claim, Presence};
use crate::text::digest;

/// A guest's claim on one host.
struct Visit<'a> {
    claim: &'a Claim,
    prefixes: Vec<&'a str>,
    /// Some object makes regexes of the paths there.
    has_regexes: bool,
}

impl<'a> Question<'a> {
    pub(super) fn about_visits(&mut self) {
        if !self.view.table.has_guests() {
            return;
        }
        let before = self.old.into_iter().flat_map(|old| self.overreaches(old));
        let before: HashSet<u64> = before.map(|overreach| overreach.identity).collect();
        self.answer.overreaches = self.overreaches(self.new);
        self.answer.overreaches.iter_mut().for_each(|one| one.is_new = !before.contains(&one.identity));
    }

    fn overreaches(&self, written: Written<'a>) -> Vec<Overreach> {
        let (reading, mut found) = (written.reading, Vec::new());
        let visits = written.claimant.hosts().filter_map(|claim| self.visit(written, claim));
        let visits: HashMap<&str, Visit> = visits.map(|visit| (&*visit.claim.host, visit)).collect();
        for (at, mention) in reading.mentions.iter().enumerate().filter(|(_, mention)| !mention.paths.is_empty()) {
            let Some(Visit { claim, prefixes, has_regexes }) = visits.get(&*mention.name) else { continue };
            let mut add = |stray, what: u64| {
                let (host, identity) = (claim.host.clone(), digest((&claim.host, what)));
                found.push(Overreach { host, stray, identity, is_new: true });
            };
            for (index, annotation) in reading.affects_neighbours.iter().enumerate() {
                add(Stray::Annotation(index), digest(annotation));
            }
            for (index, path) in mention.paths.iter().enumerate() {
                if !prefixes.iter().any(|prefix| path.keeps_to(prefix, *has_regexes)) {
                    add(Stray::Path(at, index), digest((&path.path, &path.route)));
                }
            }
            if let Some(presence) = claim.serving.presences.iter().find(|one| self.imposes_options(&claim.host, one)) {
                add(Stray::TlsOptions(at), digest(presence.tls_options));
            }
        }
        found
    }

    fn visit(&self, written: Written<'a>, claim: &'a Claim) -> Option<Visit<'a>> {
        (self.view.is_guest(claim, self.namespace) && !self.is_more_than_a_guest(&claim.host)).then(|| Visit {
            claim,
            prefixes: self.view.guest_paths(&claim.host, self.namespace),
            has_regexes: written.reading.makes_regexes || self.view.has_regexes_beside(written.claimant, &claim.host),
        })
    }

    /// That a host is free is not enough: a guest's claim would not keep its owner from coming.
    fn is_more_than_a_guest(&self, host: &str) -> bool {
        let (view, ours) = (self.view, self.namespace);
        let standing = view.entitlement(host, ours);
        let is_kept_from_strangers = view.entitlement(host, "") == Standing::Excluded;
        match view.access(host, ours) {
            Access::RefusedBy(_) => false,
            _ if standing == Standing::Excluded => false,
            Access::Joint(_) => true,
            Access::Open => {
                standing == Standing::SHARED || is_kept_from_strangers || view.holding(host, ours).is_some()
            }
        }
    }

    /// Whether these are TLS options that no holder has chosen.
    fn imposes_options(&self, host: &str, ours: &Presence) -> bool {
        let mark = || Tag::TlsOptions { host, proxy: ours.proxy }.with(ours.tls_options);
        !ours.tls_options.is_default()
            && !self.view.marked(mark(), Whose::AllBut(self.namespace)).any(|other| self.view.holds(&other, host))
    }
}
