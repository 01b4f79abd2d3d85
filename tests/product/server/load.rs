//! Memory and latency while callers do their worst.

use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Resource, getrlimit, setrlimit};
use serde_json::{Value, json};

use crate::support::client::{Connection, head};
use crate::support::review::{Answer, create, ingress, update};
use crate::support::server::Server;

const BODY: usize = 24 * 1024 * 1024;
/// Leaves room for the rest of the review.
const FILLING: usize = BODY - 2048;
/// The chart's memory limit, in MiB.
const MEMORY: u64 = 256;

fn list(item: &str, items: usize) -> String {
    format!("[{}{item}]", format!("{item},").repeat(items - 1))
}

fn full_of(item: &str) -> String {
    list(item, FILLING / (item.len() + 1))
}

/// Sends sixteen reviews of 24 MiB at once, with `filling` at each of `places` in the request. Those that find room
/// get an answer that has `expected`, and the others are told to retry.
fn sixteen_at_once(server: &Server, route: &str, places: &[&str], filling: &str, expected: &str) {
    let mut object = ingress();
    object["metadata"]["annotations"] = json!({"a": "b"});
    object["spec"]["tls"] = json!([{"hosts": ["blog.example.com"]}]);
    let is_update = places.iter().any(|place| place.starts_with("/oldObject"));
    let mut review = if is_update { update(&object, &object) } else { create(&object) };
    review["request"]["object"]["metadata"]["labels"] = json!({"changed": "yes"});
    for place in places {
        *review["request"].pointer_mut(place).unwrap() = "FILLING".into();
    }
    let mut body = review.to_string().replace("\"FILLING\"", filling);
    body.push_str(&" ".repeat(BODY - body.len()));

    let connections = [(); 16].map(|()| server.connect());
    let replies = thread::scope(|scope| {
        let calls = connections.map(|mut connection| {
            let body = &body;
            scope.spawn(move || connection.post(route, body).unwrap())
        });
        calls.map(|call| call.join().unwrap())
    });
    let is_judged = |reply: &&_| !Answer::to(&review, route, reply).message.contains("(--max-in-flight); retry");
    let judged: Vec<_> = replies.iter().filter(is_judged).collect();
    assert!(judged.len() >= 2, "{places:?}");
    for reply in judged {
        let response = &reply.text.parse::<Value>().unwrap()["response"];
        assert!(response.to_string().contains(expected), "{places:?}: {:.1000}", reply.text);
    }
    let peak = server.peak_mebibytes();
    println!("{peak} MiB after {filling:.20} at {places:?}");
    assert!(peak < MEMORY, "{peak} MiB");
}

#[test]
fn sixteen_bodies_of_the_smallest_values_fit_in_the_charts_memory() {
    let server = Server::start("");
    sixteen_at_once(&server, "/validate", &["/object/spec/rules"], &full_of("0"), "more than 200000 values");
    server.validate(&create(&ingress())).assert_allowed();
}

/// A map is where finding each error's value again could take quadratic time.
#[test]
fn an_error_at_every_key_of_a_large_map_is_answered() {
    let labels = (0..30_000).map(|n| (format!("key-{n}"), json!(0))).collect();
    let (server, mut object) = (Server::start(""), ingress());
    object["metadata"]["labels"] = Value::Object(labels);
    let answer = server.validate(&create(&object));
    answer.assert_denied_by("schema");
    assert!(answer.message.ends_with("... and 29980 more findings"), "{}", answer.message);
}

/// Not in the plain run, for the time that they take.
#[cfg(feature = "shared-tests")]
mod shapes {
    use super::*;
    use crate::server::recordings::DEFAULTS;

    const ALLOWED: &str = r#""allowed":true"#;
    const RULES: &[&str] = &["/object/spec/rules"];
    const BOTH_RULES: &[&str] = &["/object/spec/rules", "/oldObject/spec/rules"];
    const ANNOTATIONS: &[&str] = &["/object/metadata/annotations"];

    /// One server takes them all, so that what it keeps of one counts against the next.
    fn in_turn<const N: usize>(shapes: [(&str, &[&str], String, &str); N]) {
        let server = Server::with_policy(&format!("preset: strict{DEFAULTS}"));
        for (route, places, filling, expected) in shapes {
            sixteen_at_once(&server, route, places, &filling, expected);
        }
    }

    #[test]
    fn past_the_limits() {
        in_turn([
            ("/validate", RULES, full_of("{}"), "more than 200000 values"),
            ("/validate", RULES, full_of(&("[".repeat(60) + &"]".repeat(60))), "more than 200000 values"),
            ("/validate", RULES, "[".repeat(FILLING / 2) + &"]".repeat(FILLING / 2), "more than 64 levels"),
            ("/validate", &["/oldObject/spec/rules"], full_of("[]"), ALLOWED),
            ("/validate", &["/userInfo/groups"], full_of("\"\""), "userInfo cannot be read"),
            ("/mutate", RULES, full_of("0"), ALLOWED),
        ]);
    }

    #[test]
    fn just_within_the_limits_and_wrong_everywhere() {
        let keys: Vec<String> = (0..199_900).map(|n| format!(r#"" {n:0100}":0"#)).collect();
        let hosts: Vec<String> = (0..39_900).map(|n| format!(r#"{{"host":"{n}.example.com"}}"#)).collect();
        let escaped = format!(r#"{{"nginx.ingress.kubernetes.io/auth-url":"\n{}"}}"#, "a".repeat(FILLING));
        in_turn([
            ("/validate", ANNOTATIONS, format!("{{{}}}", keys.join(",")), "[schema]"),
            ("/validate", BOTH_RULES, list("0", 39_900), "[schema]"),
            ("/validate", BOTH_RULES, list("0", 199_900), "[limits]"),
            ("/validate", RULES, list(r#"{"":0}"#, 39_900), "[schema]"),
            ("/validate", BOTH_RULES, format!("[{}]", hosts.join(",")), "[require-tls]"),
            ("/validate", ANNOTATIONS, escaped, "[annotation-values]"),
            ("/mutate", &["/object/spec/rules/0/http/paths"], list("{}", 199_900), "[limits]"),
        ]);
    }
}

#[test]
fn no_review_waits_for_any_of_1000_idle_or_dripping_connections() {
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.maximum;
    setrlimit(Resource::Nofile, files).unwrap();
    let server = Server::start("");
    let (address, trust) = (server.address(), server.trust());
    let open = |tls| Connection::open(address, tls).unwrap();

    // A handshake is slow in a debug build, so in the plain run most of the crowd has not finished its own.
    let secured = if cfg!(feature = "shared-tests") { 900 } else { 150 };
    // These come first, so that none of the timeouts has run out when the clock starts.
    let mut crowd: Vec<_> = (0..secured).map(|_| open(Some(&trust))).collect();
    let _silent: Vec<_> = (secured..1000).map(|_| open(None)).collect();
    let (dripping, idle) = crowd.split_at_mut(secured / 3 * 2);
    for pair in dripping.chunks_mut(2) {
        pair[0].send("POST /validate HTTP/1.1\r\nPadding: ").unwrap();
        pair[1].send(head("/validate", 60_000)).unwrap();
    }
    // A call that had to wait for a place would take as long as the crowd's shortest timeout.
    let times = [(); 12].map(|()| {
        dripping.iter_mut().for_each(|connection| connection.send("1").unwrap());
        let start = Instant::now();
        open(Some(&trust)).call("/validate", &create(&ingress())).assert_allowed();
        start.elapsed()
    });
    assert!(times.iter().all(|time| *time < Duration::from_secs(2)), "{times:?}");
    assert_eq!(server.refused("connections"), 0);
    idle[0].call("/validate", &create(&ingress())).assert_allowed();
    assert!(server.peak_mebibytes() < MEMORY);
}
