//! The one question of ownership: what does this write run into, and which of that is new?
//!
//! The webhook, `check`, `scan`, `init` and the ledger all ask it. Its cost follows what the asking object has, and
//! not what is stored.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::answer::HostStanding;
use super::holders::{Access, Right, oldest};
use super::index::{Tag, Whose, Zone};
use super::update::Update;
use super::view::{Found, Stage};
use super::wildcards::Search;
use super::{Answer, Conflict, ConflictKind, Standing, Tenure, View};
use crate::model::{Claim, Claimant, Mention, Presence, Reading, Role, Route, TlsOptions};
use crate::text::digest;

/// One version of an object. With an empty reading, only its claims are asked about.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub claimant: &'a Claimant,
    pub reading: &'a Reading<'a>,
}

pub(super) struct Question<'a> {
    pub view: &'a View<'a>,
    pub namespace: &'a str,
    pub new: Written<'a>,
    pub old: Option<Written<'a>>,
    pub update: Update<'a>,
    /// The objects that hold one of our names by its digest alone.
    by_digest: HashMap<u64, Vec<Found<'a>>>,
    pub answer: Answer,
}

impl View<'_> {
    /// `old` is the stored object, on an update. If [`View::allowance`] is spent afterwards, the answer is incomplete.
    pub fn ask(&self, new: Written, old: Option<Written>) -> Answer {
        let update = Update::new(new.claimant, old.map(|old| old.claimant));
        let names = new.claimant.hosts().map(|claim| &*claim.host).chain(not_held(new).map(|mention| &*mention.name));
        let mut question = Question {
            view: self,
            namespace: &new.claimant.namespace,
            new,
            old: old.filter(|_| update.old.is_some()),
            update,
            by_digest: self.holding_by_digest(names),
            answer: Answer { matches_more: old.is_some() && update.matches_more(), ..Answer::default() },
        };
        question.about_standings();
        new.claimant.hosts().for_each(|claim| question.about_host(claim));
        question.about_outranking();
        question.about_joined_names();
        question.about_names_not_held();
        question.about_visits();
        question.answer
    }
}

impl<'a> Question<'a> {
    pub fn add(&mut self, host: &Arc<str>, kind: ConflictKind, other: Found, their_host: &Arc<str>, is_new: bool) {
        let (host, their_host, namespace) = (host.clone(), their_host.clone(), other.namespace.clone());
        let tenure = match other.stage {
            Stage::Stored => Tenure::Stored,
            Stage::Held => Tenure::HeldUntil(self.view.facts.holds.last_end(&their_host, &namespace)),
            Stage::Pending => Tenure::Pending,
        };
        self.answer.conflicts.push(Conflict { host, kind, namespace, their_host, tenure, is_new });
    }

    /// Whether the stored object was on `host` as more than a guest.
    pub fn held_before(&self, host: &str) -> bool {
        self.update.old.is_some_and(|old| self.view.holds(old, host))
    }

    fn about_standings(&mut self) {
        let (view, claimant) = (self.view, self.new.claimant);
        // Whoever is on a host against the policy may stay, but may add no route.
        let adds_route = claimant.hosts().any(|claim| self.update.adds_to(claim));
        let delegations = self.new.reading.mentions.iter().filter(|mention| mention.role == Role::Delegated);
        let delegated: HashSet<&str> = delegations.map(|mention| &*mention.name).collect();
        let delegates_a_grant = |host: &str| {
            !delegated.is_empty()
                && delegated.contains(host)
                && view.table.gives_away_under(host, self.namespace, &view.allowance)
        };
        for claim in claimant.hosts() {
            let standing = match view.is_guest(claim, self.namespace) {
                true => Standing::Guest,
                false => match view.entitlement(&claim.host, self.namespace) {
                    Standing::Unlisted if delegates_a_grant(&claim.host) => Standing::Excluded,
                    standing => standing,
                },
            };
            let is_new = adds_route || (standing != Standing::Guest && !self.held_before(&claim.host));
            self.answer.standings.push(HostStanding { host: claim.host.clone(), standing, is_new });
        }
    }

    fn about_host(&mut self, claim: &Claim) {
        let host = &claim.host;
        let is_contested = self.view.is_contested(host, self.namespace);
        if !self.view.is_guest(claim, self.namespace) {
            self.about_overlap(claim);
            if (is_contested || !self.by_digest.is_empty())
                && let Some(rival) = self.rival(host)
            {
                let is_new = !self.held_before(host);
                self.add(host, ConflictKind::Host, rival, host, is_new);
                // An old conflict denies nothing, so it must not hide a new one over a route.
                if is_new {
                    return;
                }
            }
        }
        if is_contested {
            self.about_consent(claim);
            claim.routes.iter().for_each(|route| self.about_route(claim, route));
            self.about_tls_options(claim);
        }
    }

    /// A namespace that has joined a host may stay and add to it, but is told that it is no longer invited.
    fn about_consent(&mut self, claim: &Claim) {
        let (view, host, ours) = (self.view, &claim.host, self.namespace);
        let is_joint_holder = || matches!(view.access(host, ours), Access::Joint(Right::Holds(_)));
        if !self.update.adds_route_to(claim) || view.is_guest(claim, ours) || !is_joint_holder() {
            return;
        }
        let holders = view.holders_against(host, ours);
        let is_among_the_first = oldest(&holders).iter().any(|holder| holder.namespace == ours);
        if !is_among_the_first && view.invitation(host, ours, &holders).is_none() {
            self.add(host, ConflictKind::Uninvited, holders[0], host, true);
        }
    }

    /// Whoever keeps us off `host`.
    fn rival(&self, host: &str) -> Option<Found<'a>> {
        let (view, ours) = (self.view, self.namespace);
        let by_digest = if self.by_digest.is_empty() { None } else { self.by_digest.get(&digest(host)) };
        match by_digest {
            Some(objects) if objects.iter().any(|one| one.namespace == ours) => None,
            Some(objects) => view.rival_among(objects, host, ours).or_else(|| view.rival(host, ours)),
            None => view.rival(host, ours),
        }
    }

    fn about_route(&mut self, claim: &Claim, route: &Route) {
        let host = &claim.host;
        for taken in [route].into_iter().chain(claim.drawn_by(route)) {
            let mut others = self.view.on_route(host, taken, Whose::AllBut(self.namespace));
            if let Some(owner) = others.find(|other| !self.may_repeat(host, taken, other)) {
                let draws_requests = |claim: &Claim| claim.drawn_by(route).next().is_some();
                let starts_drawing = draws_requests(claim) && !self.update.before(host).is_some_and(draws_requests);
                let is_new = starts_drawing || !self.update.had_route(host, route);
                return self.add(host, ConflictKind::Route(route.clone()), owner, host, is_new);
            }
        }
    }

    /// Whether we may have `route` on `host` though `other` has it.
    fn may_repeat(&self, host: &str, route: &Route, other: &Claimant) -> bool {
        let (view, ours, theirs) = (self.view, self.namespace, &*other.namespace);
        let is_on_another_proxy = !other.meets(self.new.claimant);
        let is_there_against_the_policy = || view.holds(other, host) && view.overrules(host, ours, theirs);
        let policy_allows_it = || view.table.shares_routes(host, [ours, theirs], &view.facts.namespaces);
        let invites_us = || view.has_consent(other, host, |object| object.shares_routes_with(ours));
        // A namespace that came by our invitation does not turn against us.
        let came_by_our_invitation = || {
            let has_route = |own: Found| own.claim(host).is_some_and(|claim| claim.routes.contains(route));
            self.new.claimant.shares_routes_with(theirs) && view.objects_and_holds(host, ours).any(has_route)
        };
        is_on_another_proxy
            || is_there_against_the_policy()
            || policy_allows_it()
            || invites_us()
            || came_by_our_invitation()
    }

    fn about_tls_options(&mut self, Claim { host, serving, .. }: &Claim) {
        for ours in serving.presences.iter() {
            if let Some(holder) = self.holder_of_other_options(host, ours) {
                let before = self.update.before(host).and_then(|before| before.presence(ours.proxy));
                let is_new = before.is_none_or(|before| before.tls_options != ours.tls_options || before.is_plain);
                return self.add(host, ConflictKind::TlsOptions, holder, host, is_new);
            }
        }
    }

    /// Another holder whose TLS options ours would cancel. A later holder's count for nothing, or a newcomer could
    /// keep the owner from adding routes.
    fn holder_of_other_options(&self, host: &str, ours: &Presence) -> Option<Found<'a>> {
        let (view, mark) = (self.view, Tag::TlsOptions { host, proxy: ours.proxy }.with(ours.tls_options));
        let came_before_us = LazyCell::new(|| {
            let holders = view.holders_against(host, self.namespace);
            let own = holders.iter().find(|holder| holder.namespace == self.namespace).map(Found::age);
            let own = own.filter(|_| view.holding(host, self.namespace).is_some());
            let is_later = |holder: &Found| own.is_some_and(|own| holder.age() > own);
            holders
                .into_iter()
                .filter(|holder| !is_later(holder))
                .map(|holder| &holder.claimant.namespace)
                .collect::<HashSet<_>>()
        });
        view.marked_otherwise(mark, Whose::AllBut(self.namespace)).take_while(|_| !ours.is_plain).find(|other| {
            other.shares_an_entry_point(self.new.claimant)
                && view.holds(other, host)
                && came_before_us.contains(&other.namespace)
        })
    }

    fn about_joined_names(&mut self) {
        let (view, no_host) = (self.view, Arc::default());
        for name in &self.new.claimant.detail.joined {
            let mut others = view.marked_otherwise(name.mark(), Whose::AllBut(self.namespace));
            if let Some(other) = others.find(|other| view.can_load(other, name.key)) {
                let is_new = self.update.old.is_none_or(|old| old.detail.joined.binary_search(name).is_err());
                self.add(&no_host, ConflictKind::Name(*name), other, &no_host, is_new);
            }
        }
    }

    /// A name that the object acts on without holding it must be its namespace's own, or free.
    fn about_names_not_held(&mut self) {
        let before: HashSet<_> = self.old.into_iter().flat_map(not_held).map(identity).collect();
        let mut seen = HashSet::new();
        for mention in not_held(self.new).filter(|mention| seen.insert(identity(mention))) {
            let (host, is_new) = (Arc::from(&*mention.name), !before.contains(&identity(mention)));
            match mention.role {
                Role::Published => self.about_published(&host, is_new),
                _ => self.about_unheld(&host, mention, is_new),
            }
        }
    }

    fn about_published(&mut self, host: &Arc<str>, is_new: bool) {
        let has_routes = |other: &Found| other.claim(host).is_some_and(|claim| !claim.routes.is_empty());
        let router = self.view.on_host(host, Whose::AllBut(self.namespace)).find(has_routes);
        if let Some(router) = router.filter(|_| self.rival(host).is_some()) {
            self.add(host, ConflictKind::Published, router, host, is_new);
        }
    }

    fn about_unheld(&mut self, host: &Arc<str>, mention: &Mention, is_new: bool) {
        if let Some(holder) = mention.ranks.iter().find_map(|rank| self.holder_of_other_options(host, &rank.presence)) {
            self.add(host, ConflictKind::TlsOptions, holder, host, is_new);
        }
        let is_ours = self.view.holds(self.new.claimant, host) || self.view.holding(host, self.namespace).is_some();
        if is_ours && !mention.outranks_all {
            return;
        }
        if self.view.entitlement(host, self.namespace) == Standing::Excluded {
            self.answer.standings.push(HostStanding { host: host.clone(), standing: Standing::Excluded, is_new });
        }
        if let Some(theirs) = self.wildcard_over(host) {
            self.add(host, ConflictKind::Wildcard, theirs.object, &theirs.claim.host, is_new);
        }
        let under = Search::anyone_in(Zone::reached_by(host, mention.reach), self.namespace, 1);
        if let Some(rival) = self.rival(host) {
            return self.add(host, ConflictKind::Host, rival, host, is_new);
        }
        let takes_requests = mention.role == Role::LeftOut || mention.outranks_all;
        if let Some(theirs) = self.view.search(&under, |theirs| self.rival(&theirs.claim.host).is_some()).pop() {
            let kind = if takes_requests { ConflictKind::Host } else { ConflictKind::Wildcard };
            self.add(host, kind, theirs.object, &theirs.claim.host, is_new);
        }
    }
}

/// The same for a like mention in another version of the object.
fn identity<'a>(mention: &'a Mention) -> (&'a str, Option<TlsOptions>) {
    (&mention.name, mention.ranks.first().map(|rank| rank.presence.tls_options))
}

fn not_held<'a>(written: Written<'a>) -> impl Iterator<Item = &'a Mention<'a>> {
    written.reading.mentions.iter().filter(|mention| !mention.role.holds())
}
