//! The policy changes under a stream of calls.

use std::fs;
use std::thread;

use serde_json::json;

use crate::check::Folder;
use crate::support::review::{SNIPPET, annotated, create, ingress};
use crate::support::server::{Server, empty_folder, mount};
use crate::support::{assert_has, wait};

const FIRST: &str = "rules: {require-tls: {mode: deny}}";
const SECOND: &str = "rules: {allowed-classes: {classes: [nginx]}}";

/// Calls without pause, while `change` runs and until `after` denies. Until then, `before` must.
fn assert_switches(server: &Server, before: &str, after: &str, change: impl FnOnce() + Send) {
    let mut connection = server.connect();
    connection.call("/validate", &create(&ingress())).assert_denied_by(before);
    thread::scope(|scope| {
        scope.spawn(change);
        wait::until(after, || {
            let answers = [(); 20].map(|()| connection.call("/validate", &create(&ingress())).rules);
            assert!(answers.iter().skip_while(|rules| *rules == before).all(|rules| rules == after), "{answers:?}");
            answers[19] == after
        });
    });
}

fn hash_in_force(server: &Server) -> String {
    let hash = server.records().last().unwrap()["policy"].to_string();
    wait::until("the hash in /metrics", || server.admin("/metrics").text.contains(&format!("info{{hash={hash}}} 1")));
    assert_eq!(server.admin("/metrics").text.matches("policy_info{").count(), 1);
    hash
}

#[test]
fn a_write_in_place_takes_effect_with_no_dropped_call() {
    let server = Server::with_policy(FIRST);
    let path = server.folder.path("policy.yaml");
    assert_switches(&server, "require-tls", "allowed-classes", || fs::write(path, SECOND).unwrap());
    assert_ne!(hash_in_force(&server), server.records()[0]["policy"].to_string());
}

#[test]
fn a_symlink_swap_takes_effect_with_no_dropped_call() {
    let folder = empty_folder();
    mount(&folder, &[("policy.yaml", FIRST)]);
    let server = Server::start_in(folder, "--policy volume/policy.yaml");
    assert_switches(&server, "require-tls", "allowed-classes", || mount(&server.folder, &[("policy.yaml", SECOND)]));
    assert_switches(&server, "allowed-classes", "require-tls", || mount(&server.folder, &[("policy.yaml", FIRST)]));
    assert_eq!(hash_in_force(&server), server.records()[0]["policy"].to_string());
    assert_eq!(server.metric("policy_reload_failures_total"), 0);
}

#[test]
fn a_change_to_a_referenced_schema_file_takes_effect() {
    let folder = Folder::with(&[
        ("policy.yaml", "schemas: [{name: house, file: root.json}]"),
        ("root.json", r#"{"properties": {"metadata": {"$ref": "metadata.json"}}}"#),
        ("metadata.json", r#"{"required": ["labels"]}"#),
    ]);
    let server = Server::start_in(folder, "--policy policy.yaml");
    server.validate(&create(&ingress())).assert_denied_by("schema/house");
    let before = hash_in_force(&server);
    fs::write(server.folder.path("metadata.json"), r#"{"required": ["name"]}"#).unwrap();
    wait::until("the new schema", || server.validate(&create(&ingress())).allowed);
    assert_ne!(hash_in_force(&server), before);
}

#[test]
fn a_bad_policy_keeps_the_last_good_one() {
    let folder = empty_folder();
    mount(&folder, &[("policy.yaml", FIRST)]);
    let server = Server::start_in(folder, "--policy volume/policy.yaml");
    let health = || (server.metric("policy_reload_failures_total"), server.metric("policy_last_reload_successful"));
    assert_eq!(health(), (0, 1));

    mount(&server.folder, &[("policy.yaml", "preset: none\nrules:\n  \"snipets\\e[2J\\n\": {}\n")]);
    assert_has(&server.wait_for_log("the new policy is refused"), "volume/policy.yaml:3:3: ");
    assert!(!server.log().contains('\u{1b}'));
    assert_eq!(health(), (1, 0));
    server.validate(&create(&annotated(json!({SNIPPET: "x"})))).assert_denied_by("snippets");

    mount(&server.folder, &[]);
    server.wait_for_log("cannot read the policy");
    assert_eq!((health(), server.admin("/readyz").code), ((2, 0), 200));

    assert_switches(&server, "require-tls", "allowed-classes", || mount(&server.folder, &[("policy.yaml", SECOND)]));
    wait::until("a good reload", || health() == (2, 1));
}
