//! Slow callers are cut off, and idle ones are not.

use std::thread;
use std::time::{Duration, Instant};

use crate::support::assert_has;
use crate::support::client::{Connection, head};
use crate::support::review::{Answer, create, ingress};
use crate::support::server::Server;

/// For a loaded machine. It is far below the idle timeout, which would close a connection too.
const SLACK: u64 = 15;

#[track_caller]
fn assert_takes(seconds: u64, work: impl FnOnce()) {
    let start = Instant::now();
    work();
    // The header timeout counts whole seconds.
    assert!((seconds - 1..seconds + SLACK).contains(&start.elapsed().as_secs()), "{:?}", start.elapsed());
}

#[test]
fn handshake_header_and_body_timeouts() {
    let server = Server::start("");
    let mut idle = server.connect();
    idle.call("/validate", &create(&ingress())).assert_allowed();
    thread::scope(|scope| {
        scope.spawn(|| assert_takes(5, || Connection::open(server.address(), None).unwrap().wait_for_close()));
        for mut connection in [server.connect(), Connection::open(server.admin_address(), None).unwrap()] {
            scope.spawn(move || {
                assert_takes(10, || {
                    connection.send("POST /validate HTTP/1.1\r\nPadding: ").unwrap();
                    let drips = (0..300).take_while(|_| connection.send("a").is_ok());
                    drips.for_each(|_| thread::sleep(Duration::from_millis(100)));
                });
            });
        }
        scope.spawn(|| {
            assert_takes(10, || {
                let mut connection = server.connect();
                connection.send(head("/validate", 1000) + "{").unwrap();
                let reply = connection.reply().unwrap();
                assert_eq!((reply.code, &*reply.text), (408, "the body did not arrive within 10s\n"));
                connection.wait_for_close();
            });
        });
        assert_takes(10, || {
            let (mut connection, review) = (server.connect(), create(&ingress()));
            connection.send(head("/validate", 1000) + &review.to_string()[..200]).unwrap();
            assert_has(&Answer::to(&review, "/validate", &connection.reply().unwrap()).message, "within 10s");
        });
    });
    assert_eq!((server.refused("handshake"), server.refused("body_timeout")), (1, 2));
    idle.call("/validate", &create(&ingress())).assert_allowed();
}

/// Not in the plain run, for the time that it takes.
#[cfg(feature = "shared-tests")]
#[test]
fn an_idle_connection_outlives_the_api_servers_90_seconds() {
    let server = Server::start("");
    let (mut used, unused) = (server.connect(), server.connect());
    used.call("/validate", &create(&ingress())).assert_allowed();
    thread::sleep(Duration::from_secs(95));
    for mut connection in [used, unused] {
        connection.call("/validate", &create(&ingress())).assert_allowed();
    }
}
