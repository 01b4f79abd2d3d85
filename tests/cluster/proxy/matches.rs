//! Our reading of a `match` against Traefik's own.

use fastrand::Rng;
use serde_json::json;

use super::site::Site;
use crate::objects::Object;

const HOSTS: [&str; 4] = ["a.test", "b.test", "c.b.test", "d.test"];

fn one_of<'a>(rng: &mut Rng, among: &[&'a str]) -> &'a str {
    among[rng.usize(..among.len())]
}

fn quoted_host(rng: &mut Rng) -> String {
    let host = HOSTS[rng.usize(..3)];
    match rng.u8(..10) {
        0 => format!("\"{host}\""),
        1 => format!("\"{}\"", host.replace('e', one_of(rng, &["\\x65", "\\145", "\\u0065"]))),
        2 => format!("`{}`", host.to_uppercase()),
        3 => format!("`{host}.`"),
        4 => "`*.b.test`".into(),
        _ => format!("`{host}`"),
    }
}

fn rule(rng: &mut Rng, is_v2: bool, depth: u8) -> String {
    let space = one_of(rng, &[" ", " ", "", "\t", " /* Host(`d.test`) */ "]);
    match rng.u8(..if depth == 0 { 8 } else { 20 }) {
        0..5 => format!("{}({})", one_of(rng, &["Host", "Host", "host", "HOST"]), quoted_host(rng)),
        5 if is_v2 => format!("{}({}, {})", one_of(rng, &["Host", "HostHeader"]), quoted_host(rng), quoted_host(rng)),
        5 => "HostRegexp(`^[ad]`)".into(),
        6 | 7 => {
            one_of(rng, &["PathPrefix(`/`)", "Method(`GET`)", "Path(`/x`)", "Path(\"/x`) || Host(`d.test\")"]).into()
        }
        8..13 => format!("{}{space}&&{space}{}", rule(rng, is_v2, depth - 1), rule(rng, is_v2, depth - 1)),
        13..17 => format!("{}{space}||{space}{}", rule(rng, is_v2, depth - 1), rule(rng, is_v2, depth - 1)),
        17 => format!("!{}", rule(rng, is_v2, depth - 1)),
        _ => format!("{}({space}{})", one_of(rng, &["", "", "!", "!!"]), rule(rng, is_v2, depth - 1)),
    }
}

#[test]
fn no_host_is_routed_that_the_guard_did_not_see_claimed() {
    let site = Site::start("baseline");
    let seeds = std::env::var("MATCH_SEEDS").map_or(60, |count| count.parse().unwrap());
    let (mut log, mut compared) = (site.release.replicas[0].process.stdout(), 0);
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let is_v2 = rng.u8(..3) == 0;
        let rule = rule(rng, is_v2, 3);
        let route = Object::route("IngressRoute", "blog/drawn", "", "/")
            .with("spec/routes/0/match", &*rule)
            .with("spec/routes/0/syntax", if is_v2 { "v2" } else { "v3" });
        let verdict = site.cluster().try_out(&route);
        site.put(&route);
        site.settle();
        let is_valid = site.traefik.routers("blog-drawn").iter().any(|router| router["status"] == "enabled");
        assert!(!is_valid || !verdict.text.contains("cannot be read"), "seed {seed}: Traefik reads {rule}");
        if verdict.is_ok() {
            let claimed = log.fresh().pop().unwrap()["hosts"].take();
            let is_claimed = |name: &str| claimed.as_array().unwrap().contains(&json!(name));
            for host in HOSTS.into_iter().filter(|host| site.result(false, host, "/").starts_with("200 blog")) {
                let wildcard = format!("*.{}", host.split_once('.').unwrap().1);
                assert!(is_claimed(host) || is_claimed(&wildcard), "seed {seed}: {rule} gets {host}, beside {claimed}");
                compared += 1;
            }
        }
        site.clear(&[route]);
    }
    assert!(compared >= seeds / 4, "only {compared} routed hosts were compared");
}
