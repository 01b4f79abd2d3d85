//! What is stored adds nothing to the cost of a review or a scrape, and takes memory in proportion to its bytes.
//!
//! Each write here would look at over a million stored claims if it walked the index, and `limits` would refuse that.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::check::Folder;
use crate::support::assert_has;
use crate::support::review::{create, update, with_paths};
use crate::support::server::Server;
use crate::support::shapes::{self, POLICY, Shape};

fn serving(shape: &Shape, arguments: &str) -> Server {
    let files = [shape.files(), vec![("policy".into(), POLICY.into())]].concat();
    let files: Vec<(&str, &String)> = files.iter().map(|(name, text)| (&**name, text)).collect();
    Server::start_in(Folder::with(&files), &format!("--policy policy --existing stored {arguments}"))
}

#[test]
fn nested_wildcards_over_many_hosts() {
    let mut shape = shapes::nested_wildcards(10_000);
    let server = serving(&shape, "");
    server.validate(&create(&shape.write)).assert_allowed();
    let began = Instant::now();
    assert_eq!(server.metric("host_conflicts"), 0);
    assert!(began.elapsed() < Duration::from_secs(2), "a scrape took {:?}", began.elapsed());

    shape.write["metadata"]["namespace"] = "shop".into();
    let answer = server.validate(&create(&shape.write));
    assert!(answer.is_denied_by("host-ownership") && !answer.is_denied_by("limits"), "{answer:?}");
}

#[test]
fn many_wildcards_that_outrank_many_hosts() {
    let shape = shapes::outranked_hosts(300);
    let server = serving(&shape, "");
    assert_eq!(server.metric("host_conflicts"), 11_000);
    assert!(server.peak_mebibytes() < 128);
    let answer = server.validate(&create(&shape.write));
    assert!(answer.is_denied_by("host-ownership") && !answer.is_denied_by("limits"), "{answer:?}");
}

#[test]
fn many_negations_of_a_host_that_many_share() {
    let shape = shapes::negations();
    let answer = serving(&shape, "").validate(&create(&shape.write));
    assert!(answer.is_denied_by("host-ownership") && !answer.is_denied_by("limits"), "{answer:?}");
}

#[test]
fn many_tags_in_a_large_group() {
    let mut shape = shapes::alb_group(3000);
    let server = serving(&shape, "");
    server.validate(&create(&shape.write)).assert_allowed();
    shape.write["metadata"]["annotations"]["alb.ingress.kubernetes.io/tags"] = "tag0=other".into();
    server.validate(&create(&shape.write)).assert_denied_by("breaks-controller");
}

#[test]
fn hosts_times_paths_take_the_room_of_two_lists() {
    let shape = shapes::hosts_times_paths();
    let (empty, full) = (Server::with_policy(POLICY), serving(&shape, "--max-namespace-size 8MiB"));
    let growth = full.peak_mebibytes() - empty.peak_mebibytes();
    assert!(growth < 48, "it grew by {growth} MiB");
    full.validate(&create(&shape.write)).assert_allowed();
}

#[test]
fn a_namespace_at_its_limit_may_change_and_shrink_but_not_grow() {
    let sized = |namespace: &str, name: &str, paths: usize| -> Value {
        let mut object = with_paths((0..paths).map(|number| format!("/{name}/{number}")));
        (object["metadata"]["namespace"], object["metadata"]["name"]) = (namespace.into(), name.into());
        object["spec"]["rules"][0]["host"] = format!("{namespace}.example.com").into();
        object
    };
    let shape = Shape { stored: vec![sized("blog", "web", 2000)], write: sized("blog", "more", 1) };
    serving(&shape, "").validate(&create(&shape.write)).assert_allowed();

    let server = serving(&shape, "--max-namespace-size 64KiB");
    for growth in [create(&shape.write), update(&shape.stored[0], &sized("blog", "web", 2001))] {
        let answer = server.validate(&growth);
        answer.assert_denied_by("limits");
        assert_has(&answer.message, "namespace blog take more than the limit of 64.0 KiB");
    }
    let mut labelled = shape.stored[0].clone();
    labelled["metadata"]["labels"]["team"] = "blog".into();
    for harmless in [labelled, sized("blog", "web", 1999)] {
        server.validate(&update(&shape.stored[0], &harmless)).assert_allowed();
    }
    server.validate(&create(&sized("shop", "web", 1))).assert_allowed();
}
