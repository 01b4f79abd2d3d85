//! What a replica should store, publish and serve, given what it has read and the time. No I/O and no clock.
//!
//! Replicas need no leader because every step is safe whoever takes it: a CA is added to the Secret before it
//! is published, published well before it is served, and removed only when nobody can be serving it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::Time;
use super::authority::{Authority, Certificate};

/// The CAs that one webhook's `caBundle` trusts.
pub type Bundle = BTreeSet<Certificate>;

/// Every wait, scaled to the CA's lifetime.
#[derive(Clone, Copy)]
pub struct Pace {
    pub lifetime: Duration,
}

impl Pace {
    pub fn poll(self) -> Duration {
        (self.lifetime / 30).clamp(Duration::from_millis(500), Duration::from_secs(2))
    }

    /// For every API server to learn of a published CA.
    fn settle(self) -> Duration {
        (self.lifetime / 10).min(Duration::from_mins(5))
    }

    /// The same, for a replica that is not ready until then.
    fn settle_at_start(self) -> Duration {
        self.settle().min(Duration::from_secs(4))
    }

    /// For the replicas that serve a published CA to put it back into the Secret.
    fn grace(self) -> Duration {
        (self.lifetime / 3).min(Duration::from_mins(10))
    }

    fn renewal(self, ca: &Certificate) -> Time {
        ca.created + ca.expires.saturating_sub(ca.created).min(self.lifetime) * 3 / 5
    }
}

/// What the Secret should hold.
pub struct Store {
    pub keep: Vec<Authority>,
    pub add_new: bool,
}

/// Puts back what a wipe took: the CA that this replica serves, and those that are to follow it.
pub fn store(stored: &[Authority], memory: &Memory, pace: Pace, now: Time) -> Store {
    let needed = memory.known.iter().filter(|ca| Some(*ca) >= memory.serving.as_ref());
    let keep: BTreeSet<_> = stored.iter().chain(needed).filter(|ca| now < ca.certificate.expires).collect();
    let add_new = keep.last().is_none_or(|newest| now >= pace.renewal(&newest.certificate));
    Store { keep: keep.into_iter().cloned().collect(), add_new }
}

/// What a replica carries from one round to the next.
#[derive(Default)]
pub struct Memory {
    /// `None` until a CA is safe to start with.
    pub serving: Option<Authority>,
    known: Vec<Authority>,
    /// Since when a known CA has been seen in every bundle, without a break.
    published: BTreeMap<Certificate, Time>,
    /// Since when a CA has been seen in some bundle, but not in the Secret.
    stray: BTreeMap<Certificate, Time>,
}

pub struct View<'a> {
    /// `None` when the Secret could not be read and put right.
    pub stored: Option<&'a [Authority]>,
    /// One for each webhook that exists.
    pub bundles: &'a [Bundle],
}

pub struct Plan {
    /// What every webhook should trust.
    pub bundle: Bundle,
    pub memory: Memory,
}

/// Where a replica stands with the CA that it serves.
enum Stage<'a> {
    /// It serves none yet, and is not ready.
    Starting,
    Serving(&'a Authority),
    /// Its CA has expired, and it needs another as badly as one that is starting.
    Expired(&'a Authority),
}

pub fn plan(view: &View, memory: &Memory, pace: Pace, now: Time) -> Plan {
    let mut next = observe(view, memory, now);
    let stage = match &memory.serving {
        None => Stage::Starting,
        Some(ca) if now < ca.certificate.expires => Stage::Serving(ca),
        Some(ca) => Stage::Expired(ca),
    };
    let newest_settled = next.published_for(pace.settle(), now).next_back();
    let to_serve = newest_settled.or_else(|| match stage {
        Stage::Starting => next.to_start_with(pace, now),
        Stage::Serving(current) => Some(current),
        Stage::Expired(current) => next.to_start_with(pace, now).or(Some(current)),
    });
    next.serving = to_serve.cloned();

    let own = next.known.iter().map(|ca| &ca.certificate);
    let tolerated = next.stray.iter().filter(|(_, since)| now < **since + pace.grace()).map(|(ca, _)| ca);
    Plan { bundle: own.chain(tolerated).cloned().collect(), memory: next }
}

/// Sorts each valid CA as known, published or stray. The result serves none yet.
fn observe(view: &View, memory: &Memory, now: Time) -> Memory {
    let is_valid = |ca: &Certificate| now < ca.expires;
    let known = view.stored.unwrap_or(&memory.known).iter().chain(&memory.serving);
    let known: BTreeSet<&Authority> = known.filter(|ca| is_valid(&ca.certificate)).collect();
    let own: Bundle = known.iter().map(|ca| ca.certificate.clone()).collect();

    let since = |seen: &BTreeMap<Certificate, Time>, ca: &Certificate| (ca.clone(), *seen.get(ca).unwrap_or(&now));
    let published = own.iter().filter(|ca| view.bundles.iter().all(|bundle| bundle.contains(ca)));
    let stray = view.bundles.iter().flatten().filter(|ca| is_valid(ca) && !own.contains(ca));
    // While the Secret cannot be read, a CA is not known to be missing from it, so its time does not run.
    let stray_since = |ca| if view.stored.is_some() { since(&memory.stray, ca) } else { (ca.clone(), now) };
    Memory {
        serving: None,
        published: published.map(|ca| since(&memory.published, ca)).collect(),
        stray: stray.map(stray_since).collect(),
        known: known.into_iter().cloned().collect(),
    }
}

impl Memory {
    /// From the oldest.
    fn published_for(&self, wait: Duration, now: Time) -> impl DoubleEndedIterator<Item = &Authority> {
        self.known
            .iter()
            .filter(move |ca| self.published.get(&ca.certificate).is_some_and(|&since| now >= since + wait))
    }

    /// A CA that is safe for a replica which cannot wait for one to settle.
    fn to_start_with(&self, pace: Pace, now: Time) -> Option<&Authority> {
        let lasts = |ca: &&Authority| now + pace.settle() * 2 < ca.certificate.expires;
        // The oldest CA needs no wait, unless a stray one hints that the Secret was just wiped and filled anew.
        let oldest =
            self.known.first().filter(|ca| self.stray.is_empty() && self.published.contains_key(&ca.certificate));
        let proven = || self.published_for(pace.settle_at_start(), now);
        oldest.filter(lasts).or_else(|| proven().find(lasts)).or_else(|| proven().next_back())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACE: Pace = Pace { lifetime: Duration::from_secs(100) };

    fn ca(created: u64) -> Authority {
        let created = Duration::from_secs(created);
        Authority {
            certificate: Certificate { created, expires: created + PACE.lifetime, der: vec![] },
            key: "".into(),
        }
    }

    fn serving_the_first(known: &[u64]) -> Memory {
        let known: Vec<_> = known.iter().copied().map(ca).collect();
        Memory { serving: known.first().cloned(), known, ..Memory::default() }
    }

    /// One replica. CAs are named by the second in which they were made.
    #[derive(Default)]
    struct Replica(Memory);

    impl Replica {
        fn at(&mut self, now: u64, stored: Option<&[u64]>, bundles: &[&[u64]]) -> (Vec<u64>, Option<u64>) {
            let stored: Option<Vec<_>> = stored.map(|stored| stored.iter().copied().map(ca).collect());
            let bundles: Vec<Bundle> = bundles.iter().map(|b| b.iter().map(|&n| ca(n).certificate).collect()).collect();
            let view = View { stored: stored.as_deref(), bundles: &bundles };
            let plan = plan(&view, &self.0, PACE, Duration::from_secs(now));
            self.0 = plan.memory;
            let name = |ca: &Certificate| ca.created.as_secs();
            (plan.bundle.iter().map(name).collect(), self.0.serving.as_ref().map(|ca| name(&ca.certificate)))
        }
    }

    #[test]
    fn the_secret_is_filled_renewed_restored_and_pruned() {
        let at = |now, stored: &[Authority], known: &[u64], pace| {
            let store = store(stored, &serving_the_first(known), pace, Duration::from_secs(now));
            (store.keep.iter().map(|ca| ca.certificate.created.as_secs()).collect::<Vec<_>>(), store.add_new)
        };
        assert_eq!(at(0, &[], &[], PACE), (vec![], true));
        assert_eq!(at(59, &[ca(0)], &[], PACE), (vec![0], false));
        assert_eq!(at(60, &[ca(0)], &[], PACE), (vec![0], true));
        assert_eq!(at(10, &[], &[0], PACE), (vec![0], false));
        assert_eq!(at(61, &[], &[0, 60], PACE), (vec![0, 60], false));
        assert_eq!(at(100, &[ca(0), ca(60)], &[0], PACE), (vec![60], false));
        assert_eq!(at(18, &[ca(0)], &[], Pace { lifetime: Duration::from_secs(30) }), (vec![0], true));
    }

    #[test]
    fn a_new_ca_is_served_only_after_every_bundle_has_held_it_for_a_while() {
        let mut replica = Replica::default();
        assert_eq!(replica.at(60, Some(&[0, 60]), &[&[0], &[0]]), (vec![0, 60], Some(0)));
        assert_eq!(replica.at(61, Some(&[0, 60]), &[&[0, 60], &[0]]).1, Some(0));
        assert_eq!(replica.at(75, Some(&[0, 60]), &[&[0, 60], &[0, 60]]).1, Some(0));
        assert_eq!(replica.at(84, Some(&[0, 60]), &[&[0, 60], &[0, 60]]).1, Some(0));
        assert_eq!(replica.at(85, Some(&[0, 60]), &[&[0, 60], &[0, 60]]), (vec![0, 60], Some(60)));
        assert_eq!(replica.at(100, Some(&[60]), &[&[0, 60], &[0, 60]]), (vec![60], Some(60)));
    }

    #[test]
    fn a_replica_starts_without_webhooks_and_passes_over_a_ca_about_to_expire() {
        assert_eq!(Replica::default().at(0, Some(&[0]), &[]).1, Some(0));
        assert_eq!(Replica::default().at(0, Some(&[0]), &[&[]]), (vec![0], None));
        let mut replica = Replica::default();
        assert_eq!(replica.at(90, Some(&[0, 60]), &[&[0, 60]]).1, None);
        assert_eq!(replica.at(94, Some(&[0, 60]), &[&[0, 60]]).1, Some(60));
    }

    #[test]
    fn a_ca_missing_from_the_secret_stays_published_for_a_while() {
        let mut replica = Replica::default();
        assert_eq!(replica.at(10, Some(&[10]), &[&[0]]), (vec![0, 10], None));
        assert_eq!(replica.at(11, Some(&[10]), &[&[0, 10]]), (vec![0, 10], None));
        assert_eq!(replica.at(15, Some(&[10]), &[&[0, 10]]), (vec![0, 10], Some(10)));
        assert_eq!(replica.at(44, Some(&[10]), &[&[0, 10]]), (vec![10], Some(10)));
    }

    #[test]
    fn without_the_secret_bundles_are_repaired_but_not_pruned() {
        let mut replica = Replica(serving_the_first(&[0]));
        assert_eq!(replica.at(1, None, &[&[], &[1]]), (vec![0, 1], Some(0)));
        assert_eq!(replica.at(90, None, &[&[0, 1], &[0, 1]]), (vec![0, 1], Some(0)));
    }
}
