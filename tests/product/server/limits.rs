//! Each limit on size and number: what is at it passes, and what is past it is told why.

use serde_json::{Value, json};

use crate::support::client::{Connection, Reply, head};
use crate::support::review::{Answer, annotated, create, ingress, update, with_paths};
use crate::support::server::Server;
use crate::support::{assert_has, wait};

const KIB: usize = 1024;

pub fn padded(review: &Value, size: usize) -> String {
    let text = review.to_string();
    let blanks = " ".repeat(size - text.len());
    text + &blanks
}

fn post_chunked(connection: &mut Connection, body: &str, chunk: usize) -> Reply {
    let parts = body.as_bytes().chunks(chunk).map(|part| str::from_utf8(part).unwrap());
    let chunks: String = parts.map(|part| format!("{:x}\r\n{part}\r\n", part.len())).collect();
    let head = "POST /validate HTTP/1.1\r\nHost: guard\r\nTransfer-Encoding: chunked\r\n\r\n";
    connection.send(format!("{head}{chunks}0\r\n\r\n")).unwrap();
    connection.reply().unwrap()
}

#[test]
fn body_size_declared_or_chunked() {
    for limit in [8, 200] {
        let (server, review) = (Server::start(&format!("--max-body-size {limit}KiB")), create(&ingress()));
        let named = format!("larger than the limit of {limit}.0 KiB (--max-body-size)");
        for chunk in [None, Some(100), Some(1000 * KIB)] {
            let post = |body: &str| match chunk {
                None => server.connect().post("/validate", body).unwrap(),
                Some(chunk) => post_chunked(&mut server.connect(), body, chunk),
            };
            Answer::to(&review, "/validate", &post(&padded(&review, limit * KIB))).assert_allowed();
            let past = Answer::to(&review, "/validate", &post(&padded(&review, limit * KIB + 1)));
            assert_has(&past.message, &named);
            let nameless = post(&" ".repeat(limit * KIB + 1));
            assert_eq!(nameless.code, 413);
            assert_has(&nameless.text, &named);
        }
        assert_eq!(server.refused("body_size"), 6);
    }
}

#[test]
fn a_body_declared_past_24_mib_is_refused_before_it_is_sent() {
    let (server, review) = (Server::start(""), create(&ingress()));
    let mut connection = server.connect();
    connection.send(head("/validate", 24 * KIB * KIB + 1) + &padded(&review, KIB)).unwrap();
    assert_has(&Answer::to(&review, "/validate", &connection.reply().unwrap()).message, "limit of 24.0 MiB");
}

#[test]
fn bytes_in_flight() {
    let (server, review) = (Server::start("--max-body-size 1MiB --max-in-flight 1MiB"), create(&ingress()));
    let (mut holder, large) = (server.connect(), padded(&review, 600 * KIB));
    // The interim answer comes once the body has its room.
    holder.send(head("/validate", large.len()).replace("Host:", "Expect: 100-continue\r\nHost:")).unwrap();
    assert_eq!(holder.reply().unwrap().code, 100);

    let post = |body: &str| server.connect().post("/validate", body).unwrap();
    server.validate(&review).assert_allowed();
    let (named, nameless) = std::thread::scope(|scope| {
        let nameless = scope.spawn(|| post(&" ".repeat(600 * KIB)));
        (post(&large), nameless.join().unwrap())
    });
    assert_has(&Answer::to(&review, "/validate", &named).message, "(--max-in-flight); retry");
    assert_eq!((nameless.code, server.refused("in_flight")), (429, 2));
    assert_has(&nameless.head, "retry-after: 1");

    drop(holder);
    Answer::to(&review, "/validate", &post(&large)).assert_allowed();
}

#[test]
fn connections_in_a_call_are_kept_and_idle_ones_make_room() {
    let (server, review) = (Server::start("--max-connections 8"), create(&ingress()));
    let mut open: Vec<_> = (0..8).map(|_| server.connect()).collect();
    open[0].call("/validate", &review).assert_allowed();
    open.push(server.connect());
    open.remove(1).wait_for_close();
    for connection in &mut open {
        connection.send(head("/validate", 1).replace("Host:", "Expect: 100-continue\r\nHost:")).unwrap();
        assert_eq!(connection.reply().unwrap().code, 100);
    }
    assert!(server.try_connect().is_err());
    assert_eq!(server.refused("connections"), 1);
    server.wait_for_log("8 are busy (--max-connections)");
    open.pop();
    wait::value("a free place", || server.try_connect().ok()).call("/validate", &review).assert_allowed();
}

#[test]
fn silent_connections_keep_out_no_call_and_no_probe() {
    let server = Server::start("--max-connections 64");
    let silent = |address| (0..200).map(|_| Connection::open(address, None).unwrap()).collect::<Vec<_>>();
    let _silent = [server.address(), server.admin_address()].map(silent);
    server.validate(&create(&ingress())).assert_allowed();
    assert_eq!((server.admin("/readyz").code, server.refused("connections")), (200, 0));
}

#[test]
fn headers() {
    let server = Server::start("");
    let mut connection = server.connect();
    let _ = connection.send(format!("POST /validate HTTP/1.1\r\nPadding: {}\r\n\r\n", "a".repeat(100 * KIB)));
    assert_eq!(connection.reply().unwrap().code, 431);
}

/// Creating or changing `object` is refused for `cause`, but a stored one can lose its finalizer or be replaced.
pub fn assert_past_limit(server: &Server, object: &Value, cause: &str) {
    let (mut stored, mut relabelled) = (object.clone(), object.clone());
    stored["metadata"]["finalizers"] = json!(["example.com/keep"]);
    relabelled["metadata"]["labels"] = json!({"team": "blog"});
    for review in [create(object), update(object, &relabelled)] {
        let answer = server.validate(&review);
        answer.assert_denied_by("limits");
        assert_has(&answer.message, cause);
    }
    let finalized = update(&stored, object);
    server.mutate(&finalized).assert_allowed();
    server.validate(&finalized).assert_allowed();
    server.validate(&update(object, &ingress())).assert_allowed();
}

#[test]
fn nesting() {
    let server = Server::start("");
    let nested = |levels| {
        let mut object = ingress();
        object["status"] = json!({"future": (2..levels).fold(json!(0), |inner, _| json!([inner]))});
        object
    };
    server.validate(&create(&nested(64))).assert_allowed();
    assert_past_limit(&server, &nested(65), "more than 64 levels");

    let review = create(&annotated(json!("DEEP")));
    let body = review.to_string().replace("\"DEEP\"", &("[".repeat(500_000) + &"]".repeat(500_000)));
    Answer::to(&review, "/validate", &server.connect().post("/validate", body).unwrap()).assert_denied_by("limits");
}

#[test]
fn values() {
    let server = Server::start("");
    let holding = |values| {
        let mut object = ingress();
        object["status"] = json!({"future": vec![0; values]});
        object
    };
    server.validate(&create(&holding(199_900))).assert_allowed();
    assert_past_limit(&server, &holding(200_000), "more than 200000 values");
}

#[test]
fn paths() {
    let server = Server::start("");
    let holding = |paths| with_paths((0..paths).map(|n| format!("/{n}")));
    server.validate(&create(&holding(10_000))).assert_allowed();
    assert_past_limit(&server, &holding(10_001), "10001 paths are more than the limit of 10000");
}
