//! What one tenant can cost the others.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::Options;
use crate::figures::Figures;
use crate::harness::http::Client;
use crate::harness::process;
use crate::installed::Installed;
use crate::kinds::ALL_KINDS;
use crate::memory::{cluster_with_tenants, store_each};
use crate::objects::{Case, Id};
use crate::report::{Samples, grouped, table};
use crate::server::Folder;
use crate::shapes;
use crate::standalone::{HOST, Standalone};
use crate::worst_objects::{self, HOUSE_RULE};

const FLOODERS: usize = 8;

pub fn run(options: &Options, figures: &mut Figures) {
    // The rule only warns, since the benchmark's own Ingress breaks it.
    let policy = format!("{ALL_KINDS}rules: {{schema/paths: {{mode: audit}}}}{HOUSE_RULE}");
    let (server, cases) =
        (Standalone::guard_with(&options.binary, &policy, options.ingresses(10_000)), worst_objects::all());
    let (of_objects, beside_objects) = (one_at_a_time(&server, &cases), flooded(options, &server, &cases));
    drop(server);
    let [of_shapes, beside_shapes] = stored_shapes(options);
    figures.larger_group = Some(commands_on_a_group(options));
    figures.worst_seconds = Some(of_objects.max(of_shapes));
    figures.flooded_p99_ms = Some(beside_objects.max(beside_shapes));
    figures.large_start_mib = Some(starts(options));
}

fn client(server: &Standalone) -> Client {
    Client::tls(server.server.address, HOST, &server.folder.ca)
}

/// Returns the seconds of the costliest.
fn one_at_a_time(server: &Standalone, cases: &[(&str, Case)]) -> f64 {
    let (client, mut rows, mut worst) = (client(server), Vec::new(), 0.0);
    for (name, case) in cases {
        // An update judges the stored object too.
        let mut update = case.review.clone();
        update["request"]["operation"] = "UPDATE".into();
        update["request"]["oldObject"] = worst_objects::before_update(&update["request"]["object"]);
        update["request"]["object"]["metadata"]["labels"]["changed"] = "yes".into();
        let mut rules = String::new();
        let times =
            [("/mutate", &case.review), ("/validate", &update), ("/validate", &case.review)].map(|(route, review)| {
                let cpu = |_| {
                    let before = server.server.cpu_times();
                    rules = client.post(route, review).ok()["response"]["auditAnnotations"]["rules"].to_string();
                    server.server.cpu_since(&before).as_secs_f64()
                };
                (0..3).map(cpu).collect::<Samples>().median()
            });
        worst = times.into_iter().fold(worst, f64::max);
        let [mutate, update, create] = times.map(|seconds| seconds * 1e3);
        let limits = if rules.contains("limits") { "yes" } else { "no" };
        rows.push(format!("{name} | {create:.0} | {update:.0} | {mutate:.0} | {limits}"));
    }
    table("The costliest objects, in CPU", "object | create, ms | update, ms | mutation, ms | past a limit", rows);
    worst
}

/// Returns the p99 of another namespace's small reviews, in milliseconds.
fn flooded(options: &Options, server: &Standalone, cases: &[(&str, Case)]) -> f64 {
    let latencies = bystander(options, server, &cases.iter().map(|(_, case)| &case.review).collect::<Vec<_>>());
    let (p50, p99, peak) = (latencies.median(), latencies.quantile(0.99), server.server.peak_mib());
    table(
        &format!("Small reviews, while another namespace sends those on {FLOODERS} connections"),
        "p50, ms | p99, ms | peak, MiB",
        [format!("{p50:.1} | {p99:.1} | {peak:.1}")],
    );
    p99
}

/// The milliseconds of small reviews, while others send `flood` again and again. No probe may fail meanwhile.
fn bystander(options: &Options, server: &Standalone, flood: &[&Value]) -> Samples {
    let (client, is_done, mut small) = (client(server), AtomicBool::new(false), Case::create());
    small.review["request"]["namespace"] = "bystander".into();
    let (mut latencies, mut failed_probes) = (Vec::new(), 0);
    thread::scope(|scope| {
        for flooder in 0..FLOODERS {
            let reviews = flood.iter().cycle().skip(flooder * 2).take_while(|_| !is_done.load(Ordering::Relaxed));
            scope.spawn(|| reviews.for_each(|review| _ = client.post("/validate", review)));
        }
        let end = Instant::now() + 5 * options.seconds;
        while Instant::now() < end {
            let began = Instant::now();
            let is_allowed = client.post("/validate", &small.review).text.contains(r#""allowed":true"#);
            latencies.push(if is_allowed { began.elapsed().as_secs_f64() * 1e3 } else { f64::INFINITY });
            // The kubelet waits one second.
            let began = Instant::now();
            failed_probes += usize::from(!server.server.is_ready() || began.elapsed() > Duration::from_secs(1));
            thread::sleep(Duration::from_millis(5));
        }
        is_done.store(true, Ordering::Relaxed);
    });
    assert_eq!(failed_probes, 0);
    latencies.into_iter().collect()
}

/// Returns the seconds of the slowest review or scrape, and the highest p99 of a bystander in milliseconds.
fn stored_shapes(options: &Options) -> [f64; 2] {
    let all = [
        ("300 times 110 nested wildcards, over 10,000 hosts", shapes::nested_wildcards(options.ingresses(10_000))),
        ("the same over 150,000 hosts", shapes::nested_wildcards(options.ingresses(150_000))),
        ("900 times 110 wildcards that outrank 11,000 hosts", shapes::outranked_hosts(options.ingresses(900))),
        ("10,000 negations of a host that 3,000 objects share", shapes::negations()),
        ("500 tags in an ALB group of 10,000", shapes::alb_group(options.ingresses(10_000))),
        ("32 IngressRoutes of 200 hosts times 95 paths", shapes::hosts_times_paths()),
    ];
    let (mut rows, mut slowest, mut highest_p99) = (Vec::new(), 0.0_f64, 0.0_f64);
    for (name, shape) in all {
        let (server, mut write) = (Standalone::guard_storing(&options.binary, &shape), Case::creating(shape.write));
        write.review["request"]["namespace"] = write.object()["metadata"]["namespace"].clone();
        let client = client(&server);
        let review = longest_of_three(|| {
            assert!(!client.post("/validate", &write.review).ok().to_string().contains("[limits]"))
        });
        let scrape = longest_of_three(|| assert_eq!(server.server.metric("index_objects", &[]), shape.stored.len()));
        let p99 = bystander(options, &server, &[&write.review]).quantile(0.99);
        (slowest, highest_p99) = (slowest.max(review).max(scrape), highest_p99.max(p99));
        rows.push(format!("{name} | {:.0} | {:.1} | {p99:.1}", review * 1e3, scrape * 1e3));
    }
    let columns = "stored | one more like it, ms | a scrape, ms | another namespace's p99 beside a flood of those, ms";
    table("What a tenant can store", columns, rows);
    [slowest, highest_p99]
}

/// Returns how much longer the slower of `check` and `init` takes on a group of four times the size.
fn commands_on_a_group(options: &Options) -> f64 {
    let seconds = [2500, 10_000].map(|members| {
        let folder = Folder::with_certificate(HOST);
        folder.write_all(&shapes::alb_group(options.ingresses(members)).files());
        [&["check", "stored"][..], &["init", "--existing", "stored"]].map(|arguments| {
            longest_of_three(|| {
                _ = process::run(Command::new(&options.binary).args(arguments).current_dir(folder.path()), "").ok()
            })
        })
    });
    let rows = ["2,500", "10,000"]
        .iter()
        .zip(seconds)
        .map(|(members, [check, init])| format!("{members} | {check:.2} | {init:.2}"));
    table("Commands on one ALB group", "members | `check`, s | `init`, s", rows);
    (seconds[1][0] / seconds[0][0]).max(seconds[1][1] / seconds[0][1])
}

/// In seconds on the clock.
fn longest_of_three(task: impl Fn()) -> f64 {
    let once = |_| {
        let began = Instant::now();
        task();
        began.elapsed().as_secs_f64()
    };
    (0..3).map(once).fold(0.0, f64::max)
}

/// Returns the peaks in MiB.
fn starts(options: &Options) -> [f64; 2] {
    let (cluster, tenants) = cluster_with_tenants();
    let (mut installed, mut stored, mut rows) = (Installed::new(options, &cluster, &tenants), 0, Vec::new());
    let peaks = [300, 3000].map(|count| {
        let count = options.ingresses(count);
        store_each(&cluster, stored..count, |number| {
            let id = Id::stored(number);
            let mut object = match number % 3 {
                0 => worst_objects::annotated("ingress-guard/share-with", worst_objects::invitations()),
                1 => worst_objects::annotated("example.com/note", "&".repeat(260_000)),
                _ => worst_objects::annotated(
                    "nginx.ingress.kubernetes.io/server-alias",
                    worst_objects::aliases(&id.host()),
                ),
            };
            object["metadata"]["name"] = id.name.as_str().into();
            (id.collection(), object)
        });
        stored = count;
        let replica = installed.start_replica();
        assert_eq!(replica.metric("index_ingresses", &[]), count);
        rows.push(format!("{} | {:.1} | {:.1}", grouped(count), replica.startup.as_secs_f64(), replica.peak_mib()));
        replica.peak_mib()
    });
    table("A start on Ingresses of 260 kB", "Ingresses | ready after, s | peak, MiB", rows);
    peaks
}
