//! Holds a guest to the paths that the policy gives it.

use std::collections::{HashMap, HashSet};

use super::question::Question;
use super::{Overreach, Stray, Written};
use crate::model::Claim;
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
        let before = self.old.into_iter().flat_map(|old| self.strays(old));
        let before: HashSet<u64> = before.map(|(.., identity)| identity).collect();
        for (claim, stray, identity) in self.strays(self.new) {
            let holder = self.view.rival(&claim.host, self.namespace).map(|holder| holder.namespace.clone());
            let (host, is_new) = (claim.host.clone(), !before.contains(&identity));
            self.answer.overreaches.push(Overreach { host, stray, holder, is_new });
        }
    }

    /// Each with a digest that is the same for the same overreach in another version of the object.
    fn strays(&self, written: Written<'a>) -> Vec<(&'a Claim, Stray, u64)> {
        let (reading, mut strays) = (written.reading, Vec::new());
        let visits = written.claimant.hosts().filter_map(|claim| self.visit(written, claim));
        let visits: HashMap<&str, Visit> = visits.map(|visit| (&*visit.claim.host, visit)).collect();
        for (at, mention) in reading.mentions.iter().enumerate().filter(|(_, mention)| !mention.paths.is_empty()) {
            let Some(Visit { claim, prefixes, has_regexes }) = visits.get(&*mention.name) else { continue };
            for (index, annotation) in reading.affects_neighbours.iter().enumerate() {
                strays.push((*claim, Stray::Annotation(index), digest((&claim.host, annotation))));
            }
            for (index, path) in mention.paths.iter().enumerate() {
                if !prefixes.iter().any(|prefix| path.keeps_to(prefix, *has_regexes)) {
                    strays.push((*claim, Stray::Path(at, index), digest((&claim.host, &path.path, &path.route))));
                }
            }
        }
        strays
    }

    fn visit(&self, written: Written<'a>, claim: &'a Claim) -> Option<Visit<'a>> {
        self.view.is_guest(claim, self.namespace).then(|| Visit {
            claim,
            prefixes: self.view.guest_paths(&claim.host, self.namespace),
            has_regexes: written.reading.makes_regexes || self.view.has_regexes_beside(written.claimant, &claim.host),
        })
    }
}
