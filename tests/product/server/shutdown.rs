//! SIGTERM.

use std::net::TcpStream;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::start::command;
use crate::support::client::head;
use crate::support::review::{Answer, create, ingress};
use crate::support::server::Server;
use crate::support::{assert_has, wait};

#[test]
fn readiness_fails_and_serving_goes_on_for_the_delay() {
    let server = Server::start("--shutdown-delay 10m");
    let mut kept = server.connect();
    server.signal(Signal::TERM);
    wait::until("readiness to fail", || server.admin("/readyz").code == 503);
    assert_eq!(server.admin("/healthz").code, 200);
    let probe = command(&format!("probe {}", server.admin_address()));
    assert_eq!((probe.code, &*probe.stdout), (Some(1), "shutting down\n"));

    server.validate(&create(&ingress())).assert_allowed();
    let review = create(&ingress());
    let reply = kept.post("/validate", review.to_string()).unwrap();
    Answer::to(&review, "/validate", &reply).assert_allowed();
    assert_has(&reply.head, "connection: close");
}

#[test]
fn a_call_in_flight_is_finished_before_a_clean_exit() {
    let (server, review) = (Server::start("--shutdown-delay 1s"), create(&ingress()));
    let (mut idle, mut busy, body) = (server.connect(), server.connect(), review.to_string());
    // The interim answer shows that the call has begun.
    busy.send(head("/validate", body.len()).replace("Host:", "Expect: 100-continue\r\nHost:")).unwrap();
    assert_eq!(busy.reply().unwrap().code, 100);

    let signalled = Instant::now();
    server.signal(Signal::TERM);
    idle.wait_for_close();
    assert!(signalled.elapsed() >= Duration::from_secs(1));
    wait::until("the listener to close", || TcpStream::connect(server.address()).is_err());
    assert_eq!(server.exit_status(), None);

    busy.send(body).unwrap();
    Answer::to(&review, "/validate", &busy.reply().unwrap()).assert_allowed();
    assert_eq!(wait::value("an exit", || server.exit_status()).code(), Some(0));
    assert_eq!(server.records()[0]["uid"], review["request"]["uid"]);
    assert!(server.log().ends_with("stopped\n"));
}
