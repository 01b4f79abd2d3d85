//! Seeded runs of random writes and faults. No two namespaces may come to hold one host without consent, and once the
//! faults stop, a free host can be had through every replica.
//!
//! A seed does not fix the order in which tokio wakes the tasks of one instant, so a breach comes with its own history.

use std::iter::repeat_n;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rayon::prelude::*;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::api_server::{Lie, NAMESPACES, REPLICAS};
use super::etcd::{Etcd, KINDS, Name, Route, route};
use super::world::{Answer, EVERY_KIND, HOST, SECOND, SHARED_HOST, TTL, World};

const DEADLINE: Duration = Duration::from_secs(3);
const STEPS: usize = 250;
/// They end at different times on each replica, and often.
const SHORT_HOLDS: &str = "[ingress, gateway-api, traefik]\nholdDeletedHosts: 4s";
const WILDCARD: Name = "*.example.com";
const GUESTS_PATH: Name = "/guest/";

#[derive(Clone, Copy, Debug)]
enum Event {
    Write,
    Delete,
    Turnover,
    HoldWatch,
    Relist,
    MendLinks,
    LoseAnswers,
    Restart,
    Reread,
    RefuseKind,
    Backup,
    Restore,
    FloorInTheFuture,
    Pause,
}

/// Each after its weight.
const EVENTS: [(usize, Event); 14] = [
    (45, Event::Write),
    (13, Event::Delete),
    (10, Event::Turnover),
    (6, Event::HoldWatch),
    (9, Event::Relist),
    (7, Event::MendLinks),
    (1, Event::LoseAnswers),
    (1, Event::Restart),
    (1, Event::Reread),
    (4, Event::RefuseKind),
    (2, Event::Backup),
    (1, Event::Restore),
    (1, Event::FloorInTheFuture),
    (2, Event::Pause),
];

/// What one seed draws from. A run with few hosts and few sorts of fault gets further into each.
struct Weather {
    hosts: &'static [Name],
    kinds: &'static [Name],
    namespaces: &'static [Name],
    /// Each replica's `kinds`, with any further keys of its policy.
    policy: &'static str,
    has_restores: bool,
    has_unlistable_kinds: bool,
}

#[derive(Default)]
struct Tally {
    stored: usize,
    denied: usize,
    joined: usize,
    visited: usize,
    /// The objects that were admitted with a warning, by uid. They may well be a second holder.
    warned: Vec<u64>,
    /// The objects of which an update was admitted though the ledger gave no answer. They may repeat a route.
    unreserved: Vec<u64>,
    /// The hosts of admitted writes that invite. The invitation counts while the write is in flight, too.
    invited_to: Vec<Name>,
    restores: usize,
    history: Vec<String>,
    breach: Option<String>,
}

struct Run {
    world: World,
    weather: Weather,
    writes: JoinSet<()>,
    backup: Etcd,
    tally: Arc<Mutex<Tally>>,
}

fn pick<T: Copy>(items: &[T]) -> T {
    items[fastrand::usize(..items.len())]
}

fn up_to(longest: Duration) -> Duration {
    longest.mul_f64(fastrand::f64().powi(3))
}

impl Run {
    async fn step(&mut self) {
        let (replica, kind) = (fastrand::usize(..REPLICAS), pick(self.weather.kinds));
        let world = &self.world;
        let event = pick(&EVENTS.iter().flat_map(|(weight, event)| repeat_n(*event, *weight)).collect::<Vec<_>>());
        self.tally.lock().history.push(format!("{:?} {event:?}, replica {replica}, {kind}", world.started.elapsed()));
        match event {
            Event::Write => self.write(replica, kind, pick(self.weather.namespaces)),
            Event::Delete => self.delete(),
            Event::Turnover => self.turnover(replica, kind).await,
            Event::HoldWatch => world.hold(replica, kind),
            Event::Relist => world.force_list(replica, kind, up_to(2 * SECOND)),
            Event::MendLinks => world.mend_links(),
            Event::LoseAnswers => world.change(|server| server.links[replica].is_lossy = true),
            Event::Restart => self.world.restart(replica, self.weather.policy),
            Event::Reread => world.replicas[replica].cluster.read_again(),
            Event::RefuseKind if self.weather.has_unlistable_kinds && kind != "Ingress" => {
                self.refuse_kind(replica, kind).await;
            }
            Event::Backup => self.backup = world.etcd(),
            Event::Restore if self.weather.has_restores => self.restore().await,
            Event::FloorInTheFuture if self.weather.has_restores => {
                world.change(|server| server.etcd.set_floor(kind, 1 << 40))
            }
            _ => sleep(up_to(TTL)).await,
        }
        sleep(up_to(2 * SECOND)).await;
    }

    fn draw(&self, kind: Name, namespace: Name) -> Route {
        let mut route = route(namespace, pick(self.weather.hosts)).of(kind).named(pick(&["web", "api"]));
        route
            .hosts
            .extend(Some(pick(self.weather.hosts)).filter(|host| fastrand::u8(..5) == 0 && *host != route.hosts[0]));
        route.path = match namespace {
            "guest" if fastrand::u8(..4) > 0 => GUESTS_PATH,
            _ => pick(&["/", "/x", "/y", "/z"]),
        };
        route.invites = (namespace == "a" && fastrand::u8(..4) > 0).then_some("c");
        route
    }

    /// A review, and some time later, if it is admitted, a write that may still fail.
    fn write(&mut self, replica: usize, kind: Name, namespace: Name) {
        let (replica, mut new) = (self.world.replicas[replica].clone(), self.draw(kind, namespace));
        if replica.cluster.why_not_ready().is_some() {
            return;
        }
        let old = self.world.server.borrow().etcd.routes.get(&new.key()).cloned();
        if let Some(old) = &old {
            (new.uid, new.version, new.created) = (old.uid, old.version, old.created);
        }
        let (server, tally, started) = (self.world.server.clone(), self.tally.clone(), self.world.started);
        self.writes.spawn(async move {
            let (asked, answer) = (started.elapsed(), replica.review(&new, old.as_ref(), false).await);
            tally.lock().history.push(format!("{:?} {answer:?}, asked at {asked:?}: {new:?}", started.elapsed()));
            match answer {
                Answer::Granted if started.elapsed() - asked >= DEADLINE => tally.lock().unreserved.push(new.uid),
                Answer::Granted => {}
                Answer::Unchecked(_) => tally.lock().warned.push(new.uid),
                Answer::Denied(_) | Answer::Unavailable => return tally.lock().denied += 1,
            }
            tally.lock().invited_to.extend(new.hosts.iter().filter(|_| new.invites.is_some()));
            sleep(up_to(TTL / 2)).await;
            server.send_modify(|server| {
                if fastrand::u8(..20) > 0 && server.etcd.store(new.clone(), started.elapsed().as_secs() as i64) {
                    tally.lock().count(&new, &server.etcd);
                }
            });
        });
    }

    fn delete(&self) {
        let keys: Vec<_> = self.world.server.borrow().etcd.routes.keys().copied().collect();
        if !keys.is_empty() {
            self.world.change(|server| server.etcd.delete(pick(&keys)));
        }
    }

    /// A host changes hands while one watch of `replica` shows none of it. Then each namespace writes through that
    /// replica, which may be listing again.
    async fn turnover(&mut self, replica: usize, kind: Name) {
        let (other_replica, mut namespaces) = ((replica + 1) % REPLICAS, self.weather.namespaces.to_vec());
        self.world.mend_links();
        self.finish_writes().await;
        self.delete_all();
        sleep(TTL).await;
        self.write(other_replica, kind, pick(&["a", "a", "b", "c"]));
        self.finish_writes().await;
        sleep(SECOND).await;

        self.world.hold(replica, kind);
        self.delete_all();
        self.write(other_replica, pick(self.weather.kinds), pick(&["a", "b", "b", "c"]));
        sleep(up_to(4 * SECOND) + SECOND).await;
        if fastrand::bool() {
            self.world.force_list(replica, kind, SECOND / 4);
        }
        fastrand::shuffle(&mut namespaces);
        for namespace in namespaces {
            sleep(SECOND / 4).await;
            self.write(replica, pick(self.weather.kinds), namespace);
        }
    }

    /// For long enough that the replica goes on without the kind, of which it may never have seen anything.
    async fn refuse_kind(&mut self, replica: usize, kind: Name) {
        self.world.change(|server| _ = server.links[replica].refusals.insert(kind, pick(&[403, 500])));
        if fastrand::bool() {
            self.world.restart(replica, self.weather.policy);
        }
        sleep(2 * TTL).await;
        self.write(replica, "Ingress", pick(self.weather.namespaces));
    }

    fn delete_all(&self) {
        let keys: Vec<_> = self.world.server.borrow().etcd.routes.keys().copied().collect();
        self.world.change(|server| keys.into_iter().for_each(|key| server.etcd.delete(key)));
    }

    async fn finish_writes(&mut self) {
        while let Some(write) = self.writes.join_next().await {
            write.unwrap();
        }
    }

    async fn restore(&mut self) {
        self.writes.shutdown().await;
        self.world.restore(self.backup.clone(), pick(&[0, 1_000_000])).await;
        self.tally.lock().restores += 1;
        // Until a replica has noticed, it judges by what it saw before.
        sleep(5 * SECOND).await;
    }

    async fn check_that_a_free_host_can_be_had(&mut self) {
        self.world.mend_links();
        self.finish_writes().await;
        sleep(3 * TTL).await;
        for (replica, kind) in self.world.replicas.iter().zip(KINDS) {
            let answer = replica.review(&route("b", "free.example.net").of(kind).named("last"), None, true).await;
            if answer != Answer::Granted {
                self.tally.lock().report(format!("a free host is {answer:?}"));
            }
        }
    }
}

impl Tally {
    fn report(&mut self, breach: String) {
        let latest = &self.history[self.history.len().saturating_sub(80)..];
        self.breach.get_or_insert_with(|| format!("{breach}, after:\n{}", latest.join("\n")));
    }

    /// `new` has just been stored.
    fn count(&mut self, new: &Route, etcd: &Etcd) {
        self.stored += 1;
        self.history.push(format!("stored at {}: {new:?}", etcd.version));
        for other in etcd.routes.values().filter(|other| other.namespace != new.namespace) {
            for (ours, theirs) in new.hosts.iter().flat_map(|ours| other.hosts.iter().map(move |theirs| (ours, theirs)))
            {
                if !self.allows([(new, ours), (other, theirs)]) && !self.follows_a_warning([ours, theirs], etcd) {
                    self.report(format!("{new:?} was stored beside {other:?}"));
                }
            }
        }
    }

    /// Whether an object that was admitted with a warning has been on one of the hosts. Others may have joined it.
    fn follows_a_warning(&self, hosts: [Name; 2], etcd: &Etcd) -> bool {
        let mut on_them =
            etcd.changes.iter().filter(|change| hosts.iter().any(|host| change.route.hosts.contains(host)));
        on_them.any(|change| self.warned.contains(&change.route.uid))
    }

    fn allows(&mut self, both: [(&Route, Name); 2]) -> bool {
        let [(one, host), (other, other_host)] = both;
        let are_reserved = !self.unreserved.contains(&one.uid) && !self.unreserved.contains(&other.uid);
        if are_reserved && (host, one.kind, one.path) == (other_host, other.kind, other.path) {
            return false;
        }
        if [host, other_host].contains(&SHARED_HOST) || (host != other_host && ![host, other_host].contains(&WILDCARD))
        {
            return true;
        }
        if both.iter().any(|(route, _)| (route.namespace, route.path) == ("guest", GUESTS_PATH)) {
            self.visited += 1;
            return true;
        }
        let was_invited = [host, other_host].iter().any(|host| self.invited_to.contains(host));
        self.joined += 1;
        was_invited && both.iter().all(|(route, _)| ["a", "c"].contains(&route.namespace))
    }
}

fn run(seed: u64, lie: Option<Lie>) -> Tally {
    fastrand::seed(seed);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async {
        let weather = Weather {
            hosts: pick(&[&[HOST][..], &[HOST], &[HOST, "blog.example.com", WILDCARD, SHARED_HOST]]),
            kinds: pick(&[&KINDS[..1], &KINDS[..2], &KINDS, &KINDS]),
            namespaces: pick(&[&NAMESPACES[..3], &NAMESPACES[..3], &NAMESPACES]),
            policy: pick(&[EVERY_KIND, EVERY_KIND, SHORT_HOLDS]),
            has_restores: fastrand::u8(..3) == 0,
            has_unlistable_kinds: fastrand::u8(..3) == 0,
        };
        let world = World::with_kinds(weather.policy).await;
        world.change(|server| server.lie = lie);
        let mut run = Run { backup: world.etcd(), world, weather, writes: JoinSet::new(), tally: Arc::default() };
        for _ in 0..STEPS {
            run.step().await;
        }
        run.check_that_a_free_host_can_be_had().await;
        std::mem::take(&mut *run.tally.lock())
    })
}

fn seeds() -> impl ParallelIterator<Item = u64> {
    (0..std::env::var("SIMULATION_SEEDS").map_or(30, |seeds| seeds.parse().unwrap())).into_par_iter()
}

#[test]
fn no_host_gets_two_holders_and_none_stays_out_of_reach() {
    let tallies: Vec<(u64, Tally)> = seeds().map(|seed| (seed, run(seed, None))).collect();
    for (seed, tally) in &tallies {
        assert!(tally.breach.is_none(), "seed {seed}: {}", tally.breach.as_deref().unwrap_or_default());
    }
    let counts =
        |(_, one): &(u64, Tally)| [one.stored, one.denied, one.joined, one.visited, one.warned.len(), one.restores];
    let totals: [usize; 6] = std::array::from_fn(|index| tallies.iter().map(|one| counts(one)[index]).sum());
    assert!(totals.iter().all(|total| *total >= 3), "too little happened: {totals:?}");
}

#[test]
fn without_any_one_step_of_the_protocol_the_simulation_fails() {
    for (lie, breach) in [
        (Lie::FloorsStayAtZero, "was stored beside"),
        (Lie::DeletedObjectsAreStillFound, "was stored beside"),
        (Lie::EveryVersionHasBeenReached, "a free host is"),
    ] {
        let is_noticed = seeds().any(|seed| run(seed, Some(lie)).breach.is_some_and(|found| found.contains(breach)));
        assert!(is_noticed, "{lie:?}");
    }
}
