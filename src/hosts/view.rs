//! The cluster as one decision sees it: what is stored, what is in flight, and what the policy gives to whom.
//!
//! Nothing in a view changes while it is used, and nobody waits for it.

use std::ops::{Deref, RangeInclusive};
use std::sync::LazyLock;

use super::index::{Rarity, Rows, Tables, Whose, hint};
use super::{Facts, HostTable, Index, Standing};
use crate::model::{Claim, Claimant, JoinedName, Mark, Route};
use crate::text::digest;
use crate::work::{Allowance, LOOK_UP};

/// The stored objects and claims that one review may look at.
pub const MAX_LOOK_UPS: usize = 600_000;

pub struct View<'a> {
    pub facts: &'a Facts,
    pub table: &'a HostTable,
    /// Unsettled reservations, where the ledger is being consulted.
    pending: Option<&'a Index>,
    /// `None` where no hold is in force, as is usual.
    held: Option<&'a Index>,
    /// The stored objects that a right or a consent may rest on.
    sure_to_be_there: &'a Index,
    /// Every look-up ends early once this is spent, and its result is then worthless.
    pub allowance: Allowance,
}

/// An object that a look-up found.
#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub claimant: &'a Claimant,
    pub stage: Stage,
    /// The object's, or in a list of holders, its namespace's age on the host.
    pub created: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Stored,
    /// It has left the host, and this is its hold.
    Held,
    /// Its write was admitted, but has not been seen stored.
    Pending,
}

impl<'a> Found<'a> {
    pub fn new(claimant: &'a Claimant, stage: Stage) -> Self {
        Found { claimant, stage, created: claimant.created }
    }

    pub fn is_pending(&self) -> bool {
        self.stage == Stage::Pending
    }
}

impl Deref for Found<'_> {
    type Target = Claimant;

    fn deref(&self) -> &Claimant {
        self.claimant
    }
}

impl<'a> View<'a> {
    pub fn new(facts: &'a Facts, table: &'a HostTable) -> Self {
        let held = Some(&facts.holds.in_force).filter(|index| !index.tables.hosts.is_empty());
        View { facts, table, pending: None, held, sure_to_be_there: &facts.index, allowance: Allowance::default() }
    }

    pub fn with_pending(self, pending: Option<&'a Index>) -> Self {
        View { pending, ..self }
    }

    /// For objects that are to be created again in an unknown order. Any other may be in the way already, and none
    /// is sure to be there to give a right.
    pub fn in_any_order(self) -> Self {
        static NOTHING: LazyLock<Index> = LazyLock::new(Index::default);
        View { sure_to_be_there: &NOTHING, held: None, ..self }
    }

    /// The same view, with the allowance of one review.
    pub fn for_one_review(&self) -> Self {
        View { allowance: Allowance::of(MAX_LOOK_UPS * LOOK_UP), ..*self }
    }
}

/// What the policy says.
impl<'a> View<'a> {
    /// Of the namespace on this host, guests' paths aside.
    pub fn entitlement(&self, host: &str, namespace: &str) -> Standing {
        let is_stored_there = || self.on_host(host, Whose::Only(namespace)).any(|found| found.stage == Stage::Stored);
        match self.table.entitlement(host, namespace, &self.facts.namespaces) {
            // A grant on another Namespace evicts nobody.
            Standing::Excluded if !self.table.names(host) && is_stored_there() => Standing::Unlisted,
            standing => standing,
        }
    }

    /// Whether the policy gives `host` to `namespace`, and not to `other`. Its word is final.
    pub(super) fn overrules(&self, host: &str, namespace: &str, other: &str) -> bool {
        let is_final = match self.entitlement(host, namespace) {
            Standing::Granted { .. } => true,
            // An annotation evicts nobody, but it ends a hold.
            Standing::Annotated => {
                let mut theirs = self.on_host(host, Whose::Only(other)).peekable();
                theirs.peek().is_some() && theirs.all(|found| found.stage == Stage::Held)
            }
            _ => false,
        };
        is_final && self.entitlement(host, other) == Standing::Excluded
    }

    /// Whether the policy lets `namespace` onto `host` whatever `holder` says.
    pub(super) fn needs_no_consent(&self, host: &str, namespace: &str, holder: &str) -> bool {
        self.entitlement(host, namespace) == Standing::SHARED || self.overrules(host, namespace, holder)
    }

    pub fn guest_paths(&self, host: &str, namespace: &str) -> Vec<&'a str> {
        self.table.guest_paths(host, namespace, &self.facts.namespaces)
    }

    pub fn is_guest(&self, claim: &Claim, namespace: &str) -> bool {
        self.table.is_guest(claim, &claim.host, namespace, &self.facts.namespaces)
    }

    /// Whether the object's claim on `host` is more than a guest's.
    pub(super) fn holds(&self, claimant: &Claimant, host: &str) -> bool {
        claimant.claim(host).is_some_and(|claim| !self.is_guest(claim, &claimant.namespace))
    }
}

/// Look-ups. Each gives stored objects first, then holds, and then pending ones.
impl<'a> View<'a> {
    pub(super) fn find<K: Ord + Copy + 'static, A: Ord + Copy + 'static>(
        &self,
        table: fn(&Tables) -> &Rows<K, A>,
        keys: RangeInclusive<K>,
        whose: Whose<&str>,
    ) -> impl Iterator<Item = Found<'_>> + use<'_, K, A> {
        let stored = self.find_in(&self.facts.index, Stage::Stored, table, keys.clone(), whose);
        // Boxed, so that the usual look-up stays small.
        let others = (self.held.is_some() || self.pending.is_some()).then(|| {
            let find = |index, stage| self.find_in(index, stage, table, keys.clone(), whose);
            let held = self.held.map(|index| find(index, Stage::Held));
            let pending = self.pending.map(|index| find(index, Stage::Pending));
            Box::new(held.into_iter().chain(pending).flatten()) as Box<dyn Iterator<Item = Found>>
        });
        stored.chain(others.into_iter().flatten())
    }

    fn find_in<'v, K: Ord + Copy + 'static, A: Ord + Copy + 'static>(
        &'v self,
        index: &'v Index,
        stage: Stage,
        table: fn(&Tables) -> &Rows<K, A>,
        keys: RangeInclusive<K>,
        whose: Whose<&str>,
    ) -> impl Iterator<Item = Found<'v>> + use<'v, K, A> {
        index.find(table(&index.tables), keys, whose, &self.allowance).map(move |claimant| Found::new(claimant, stage))
    }

    pub(super) fn has_any<K: Ord + Copy, A: Ord + Copy>(&self, table: fn(&Tables) -> &Rows<K, A>) -> bool {
        [&self.facts.index]
            .into_iter()
            .chain(self.held)
            .chain(self.pending)
            .any(|index| !table(&index.tables).is_empty())
    }

    /// Within a namespace, the oldest comes first.
    pub(super) fn on_host(&self, host: &str, whose: Whose<&str>) -> impl Iterator<Item = Found<'_>> + use<'_> {
        let key = digest(host);
        self.find(|tables| &tables.hosts, key..=key, whose)
    }

    /// Some may come twice.
    pub(super) fn on_route(&self, host: &str, route: &Route, whose: Whose<&str>) -> impl Iterator<Item = Found<'_>> {
        let mut on_host = self.on_host(host, whose).peekable();
        // Most hosts have one object at most.
        let first = on_host.next();
        let key = on_host.peek().map(|_| hint(route));
        let with_route = key.map(|key| self.find(|tables| &tables.routes, key..=key, whose)).into_iter().flatten();
        // Each of the two lists has them all, so it is enough to go through the shorter.
        let candidates = first.into_iter().chain(on_host.zip(with_route).flat_map(|(a, b)| [b, a]));
        candidates.filter(move |found| found.claim(host).is_some_and(|claim| claim.routes.contains(route)))
    }

    pub(super) fn marked(&self, mark: Mark, whose: Whose<&str>) -> impl Iterator<Item = Found<'_>> + use<'_> {
        self.find(|tables| &tables.marks, mark..=mark, whose)
    }

    pub(super) fn with_rarity(&self, rarity: Rarity, whose: Whose<&str>) -> impl Iterator<Item = Found<'_>> + use<'_> {
        self.find(|tables| &tables.rarities, rarity..=rarity, whose)
    }

    /// Those that have the mark's key with another value.
    pub(super) fn marked_otherwise(&self, mark: Mark, whose: Whose<&str>) -> impl Iterator<Item = Found<'_>> {
        let with = |value| Mark { value, ..mark };
        let below = mark.value.checked_sub(1).map(|value| with(0)..=with(value));
        let above = mark.value.checked_add(1).map(|value| with(value)..=with(u64::MAX));
        // Most keys have no value at all, which one look-up shows.
        let has_any = self.find(|tables| &tables.marks, with(0)..=with(u64::MAX), whose).next().is_some();
        let others = below.into_iter().chain(above).filter(move |_| has_any);
        others.flat_map(move |marks| self.find(|tables| &tables.marks, marks, whose))
    }

    /// The namespace's stored objects on `host`, where they may be relied on, and then its holds.
    pub(super) fn objects_and_holds(&self, host: &str, namespace: &str) -> impl Iterator<Item = Found<'_>> + use<'_> {
        let key = digest(host);
        let find = |index, stage| self.find_in(index, stage, |all| &all.hosts, key..=key, Whose::Only(namespace));
        let held = self.held.map(|index| find(index, Stage::Held));
        find(self.sure_to_be_there, Stage::Stored).chain(held.into_iter().flatten())
    }

    /// A joined name may be that of a backend in a third namespace. If there is no such namespace, no proxy has it.
    pub(super) fn can_load(&self, object: &Claimant, key: u64) -> bool {
        let names = &object.detail.joined;
        let mut with_key =
            names[names.partition_point(|name| name.key < key)..].iter().take_while(|one| one.key == key);
        let own = JoinedName::source_of(&object.namespace);
        with_key.any(|name| name.source == own || self.facts.namespaces.has_source(name.source))
    }

    /// Whether the object consents, or another by which its namespace is on `host`.
    pub(super) fn has_consent(&self, of: &Claimant, host: &str, consents: impl Fn(&Claimant) -> bool) -> bool {
        consents(of) || self.objects_and_holds(host, &of.namespace).any(|one| consents(&one))
    }
}
