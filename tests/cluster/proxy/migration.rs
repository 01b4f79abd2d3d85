//! A host moves from an Ingress to an HTTPRoute.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::site::{Site, ingress};
use crate::objects::{Object, ROUTE_KINDS};

const HOST: &str = "moving.example.com";

#[test]
fn no_write_is_denied_and_no_request_fails_while_a_rival_keeps_trying() {
    let site = Site::start("baseline");
    let (old, new) =
        (ingress("traefik", "shop/moving", HOST, "/"), Object::route("HTTPRoute", "shop/moving", HOST, "/"));
    let (cluster, traefik, is_done) = (site.cluster(), &site.traefik, AtomicBool::new(false));
    cluster.store(&old).ok();
    site.settle();
    let until_done = || (0..).take_while(|_| !is_done.load(Ordering::Relaxed));
    let (visits, attempts, moves) = thread::scope(|scope| {
        let visitor = scope.spawn(|| {
            let answered_by = |_| traefik.visit(false, HOST, "/login").header("namespace").to_owned();
            until_done().map(answered_by).collect::<Vec<_>>()
        });
        let rival = scope.spawn(|| {
            let attempt =
                |turn: usize| cluster.store(&Object::route(ROUTE_KINDS[turn % 6], "blog/web", HOST, "/login"));
            until_done().map(attempt).collect::<Vec<_>>()
        });
        // There, back, and there again.
        let moves = [(&old, &new), (&new, &old), (&old, &new)].map(|(from, to)| {
            let stored = site.store(to);
            site.settle();
            let deleted = site.remove(from);
            site.settle();
            [stored, deleted]
        });
        is_done.store(true, Ordering::Relaxed);
        (visitor.join().unwrap(), rival.join().unwrap(), moves)
    });
    moves.iter().flatten().for_each(|reply| _ = reply.ok());
    assert!(visits.len() > 20 && visits.iter().all(|namespace| namespace == "shop"), "{visits:?}");
    assert!(attempts.len() > ROUTE_KINDS.len());
    attempts.iter().for_each(|reply| reply.assert_held_by("shop"));
}
