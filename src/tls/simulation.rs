//! Replicas with skewed clocks take their steps in random order, against an API server that learns of a new
//! bundle late, while pods restart and the Secret is wiped.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Time;
use super::authority::{Authority, Certificate};
use super::plan::{Bundle, Memory, Pace, View, plan, store};

const PACE: Pace = Pace { lifetime: Duration::from_secs(30) };
const TICK: Duration = Duration::from_millis(100);
const PROPAGATION: Duration = Duration::from_secs(2);

/// An object with a resource version.
#[derive(Clone, Default)]
struct Versioned<T>(u64, T);

impl<T: PartialEq> Versioned<T> {
    /// False on a conflict. An unchanged value needs no write.
    fn swap(&mut self, read: &Versioned<T>, value: T) -> bool {
        let (needed, current) = (read.1 != value, self.0 == read.0);
        if needed && current {
            *self = Versioned(self.0 + 1, value);
        }
        !needed || current
    }
}

#[derive(Default)]
struct Cluster {
    secret: Versioned<Vec<Authority>>,
    webhooks: [Versioned<Bundle>; 2],
}

/// The next API call. Others' calls come between any two.
#[derive(Default)]
enum Step {
    #[default]
    ReadSecret,
    WriteSecret(Versioned<Vec<Authority>>),
    ReadWebhooks(Vec<Authority>),
    WriteWebhooks(Vec<Versioned<Bundle>>, Bundle),
}

#[derive(Default)]
struct Replica {
    skew: Duration,
    wakes: Time,
    step: Step,
    memory: Memory,
}

impl Replica {
    fn start(random: &mut fastrand::Rng) -> Replica {
        Replica { skew: Duration::from_millis(random.u64(..2000)), ..Replica::default() }
    }

    fn advance(&mut self, cluster: &mut Cluster, true_time: Time, random: &mut fastrand::Rng) {
        let now = true_time + self.skew - Duration::from_secs(1);
        self.wakes = true_time + Duration::from_millis(random.u64(..150));
        self.step = match std::mem::take(&mut self.step) {
            Step::ReadSecret => Step::WriteSecret(cluster.secret.clone()),
            Step::WriteSecret(read) => {
                let mut wanted = store(&read.1, &self.memory, PACE, now);
                if wanted.add_new {
                    let der = random.u64(..).to_le_bytes().to_vec();
                    let certificate = Certificate { created: now, expires: now + PACE.lifetime, der };
                    wanted.keep.push(Authority { certificate, key: String::new() });
                }
                let written = cluster.secret.swap(&read, wanted.keep.clone());
                if written { Step::ReadWebhooks(wanted.keep) } else { Step::ReadSecret }
            }
            Step::ReadWebhooks(stored) => {
                let bundles = cluster.webhooks.clone().map(|webhook| webhook.1);
                let view = View { stored: Some(&stored), bundles: &bundles };
                let plan = plan(&view, &self.memory, PACE, now);
                self.memory = plan.memory;
                Step::WriteWebhooks(cluster.webhooks.to_vec(), plan.bundle)
            }
            Step::WriteWebhooks(mut unwritten, bundle) => match unwritten.pop() {
                Some(read) => {
                    cluster.webhooks[unwritten.len()].swap(&read, bundle.clone());
                    Step::WriteWebhooks(unwritten, bundle)
                }
                None => {
                    self.wakes = true_time + PACE.poll() / 2;
                    Step::ReadSecret
                }
            },
        };
    }
}

/// Returns how many CAs were served.
fn simulate(seed: u64) -> usize {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut cluster = Cluster::default();
    let mut replicas: Vec<_> = (0..random.usize(2..5)).map(|_| Replica::start(&mut random)).collect();
    let mut history = std::collections::VecDeque::new();
    let mut served = BTreeSet::new();
    let start = Duration::from_secs(1000);
    for tick in 0..2000 {
        let now = start + TICK * tick;
        let installed = now > start + Duration::from_secs(6);
        let wipe = installed && random.u32(..200) == 0;
        if wipe {
            cluster.secret = Versioned(cluster.secret.0 + 1, Vec::new());
        }
        // A rollout waits for the other pods to be ready. Half of the wipes meet a starting pod.
        let all_ready = replicas.iter().all(|replica| replica.memory.serving.is_some());
        if installed && all_ready && (random.u32(..100) == 0 || wipe && random.bool()) {
            replicas[0] = Replica::start(&mut random);
        }
        random.shuffle(&mut replicas);
        for replica in replicas.iter_mut().filter(|replica| replica.wakes <= now) {
            replica.advance(&mut cluster, now, &mut random);
        }

        // An API server may be using any bundle of the recent past.
        history.push_back((now, cluster.webhooks.clone()));
        history.retain(|(at, _)| now <= *at + PROPAGATION);
        if !installed {
            continue;
        }
        assert!(
            replicas.iter().any(|replica| replica.memory.serving.is_some()),
            "seed {seed}: nobody is ready at {now:?}"
        );
        for ca in replicas.iter().filter_map(|replica| replica.memory.serving.as_ref()).map(|ca| &ca.certificate) {
            assert!(now < ca.expires, "seed {seed}: an expired CA is served at {now:?}");
            let trusted = history.iter().flat_map(|(_, webhooks)| webhooks).all(|webhook| webhook.1.contains(ca));
            assert!(trusted, "seed {seed}: an untrusted CA is served at {now:?}");
            served.insert(ca.clone());
        }
        assert!(cluster.webhooks[0].1.len() <= 8, "seed {seed}: the bundle grows");
    }
    served.len()
}

#[test]
fn every_served_leaf_is_trusted_through_rotations_restarts_and_wipes() {
    for seed in 0..60 {
        assert!(simulate(seed) >= 9, "seed {seed}: too few rotations");
    }
}
