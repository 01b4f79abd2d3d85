//! The audit log: what a record holds, and what happens when it cannot be written.

use std::collections::HashSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::thread;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::review::{Answer, SNIPPET, annotated, create, ingress};
use crate::support::server::{Server, empty_folder, serve};
use crate::support::{assert_has, wait};

#[test]
fn a_record_says_who_did_what_and_why_it_was_judged_so() {
    let server = Server::with_policy(
        "defaults: {labels: {team: none}}
overrides: [{match: {namespaces: [blog]}, rules: {snippets: {mode: audit}}, reason: moving house}]",
    );
    let mut review = create(&annotated(json!({SNIPPET: "x"})));
    review["request"]["dryRun"] = true.into();
    let patch = server.mutate(&review).patch;
    assert_eq!(patch, json!([{"op": "add", "path": "/metadata/labels", "value": {"team": "none"}}]));
    server.validate(&review).assert_allowed();

    let records = server.records();
    assert_eq!(records.len(), 2);
    for (record, phase, patch) in [(&records[0], "mutate", patch), (&records[1], "validate", json!([]))] {
        let expected = json!({
            "time": record["time"], "phase": phase, "uid": review["request"]["uid"], "operation": "CREATE",
            "dryRun": true, "user": "dev", "groups": ["system:authenticated"], "peer": record["peer"],
            "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "namespace": "blog", "name": "web",
            "hosts": ["blog.example.com"],
            "allowed": true, "findings": record["findings"], "patch": patch, "policy": record["policy"],
            "durationMicros": record["durationMicros"].as_u64().unwrap(),
            "replica": records[0]["replica"].as_str().unwrap(), "sequence": if phase == "mutate" { 1 } else { 2 },
        });
        assert_eq!(record, &expected);
        let time: jiff::Timestamp = record["time"].as_str().unwrap().parse().unwrap();
        assert!(jiff::Timestamp::now().duration_since(time).as_secs().abs() < 300);
        assert!(record["peer"].as_str().unwrap().starts_with("127.0.0.1:"));
        assert_eq!(server.metric(&format!("policy_info{{hash={}}}", record["policy"])), 1);
    }
    let finding = &records[1]["findings"][0];
    assert_eq!([&finding["rule"], &finding["mode"]], ["snippets", "audit"]);
    assert_eq!(finding["field"], format!("metadata.annotations[{SNIPPET}]"));
    assert_has(finding["override"].as_str().unwrap(), "moving house");
    assert!(finding["message"].is_string() && finding["help"].is_string());
}

#[test]
fn no_snippet_and_no_unjudged_annotation_reaches_the_log() {
    let server = Server::with_policy(&format!(
        "preset: strict
rules: {{required-metadata: {{annotations: {{{SNIPPET}: short}}}}}}
defaults: {{annotations: {{nginx.ingress.kubernetes.io/server-snippet: hunter2}}}}
schemas: [{{name: short, schema: {{properties: {{metadata: {{properties: {{annotations: {{additionalProperties: {{maxLength: 3}}}}}}}}}}}}}}]"
    ));
    let secret = "proxy_set_header Authorization hunter2;";
    for object in [ingress(), annotated(json!({SNIPPET: secret, "example.com/token": secret}))] {
        let review = create(&object);
        server.validate(&server.mutate(&review).patched(&review)).assert_denied_by("snippets");
    }
    let log = fs::read_to_string(server.folder.path("stdout")).unwrap() + &server.log();
    assert_has(&log, "schema/short");
    assert!(!log.contains("hunter2"), "{log}");
}

#[test]
fn after_kill_9_under_load_every_answered_uid_is_in_the_log() {
    let server = Server::start("--audit-log audit.log");
    let answered: Vec<Value> = thread::scope(|scope| {
        let callers = [(); 8].map(|()| {
            let mut connection = server.connect();
            scope.spawn(move || {
                let reviews = std::iter::repeat_with(|| create(&ingress()));
                let answered = reviews.take_while(|review| connection.post("/validate", review.to_string()).is_ok());
                answered.map(|review| review["request"]["uid"].clone()).collect::<Vec<_>>()
            })
        });
        let allowed = r#"reviews_total{phase="validate",operation="CREATE",verdict="allowed"}"#;
        wait::until("a thousand calls", || server.metric(allowed) >= 1000);
        server.signal(Signal::KILL);
        callers.into_iter().flat_map(|caller| caller.join().unwrap()).collect()
    });
    let logged: HashSet<Value> = server.records_in("audit.log").iter().map(|record| record["uid"].clone()).collect();
    assert!(answered.len() >= 990);
    assert_eq!(answered.iter().find(|uid| !logged.contains(uid)), None);
}

/// `answer` is to a good Ingress whose record was lost.
fn assert_failure_is_heard(server: &Server, mode: &str, answer: &Answer, cause: &str) {
    assert_eq!(answer.allowed, mode == "log");
    if mode == "deny" {
        assert_has(&answer.message, "audit record could not be written");
        assert_has(&answer.message, cause);
    }
    assert_eq!(server.metric("audit_failures_total"), 1);
    assert_has(&server.wait_for_log("cannot write to the audit log: "), cause);
    server.validate(&create(&annotated(json!({SNIPPET: "x"})))).assert_denied_by("snippets");
    assert_eq!(server.metric("audit_failures_total"), 2);
}

#[test]
fn a_full_disk_is_counted_and_logged_or_denies() {
    for mode in ["log", "deny"] {
        let server = Server::start(&format!("--audit-log /dev/full --audit-failure {mode}"));
        assert_failure_is_heard(&server, mode, &server.validate(&create(&ingress())), "No space left");
    }
}

#[test]
fn a_blocked_pipe_hangs_nothing_and_logging_resumes_with_its_reader() {
    for mode in ["log", "deny"] {
        let (folder, (reader, writer)) = (empty_folder(), std::io::pipe().unwrap());
        let mut command = serve(&folder, &format!("--audit-failure {mode}"));
        command.stdout(writer);
        let server = Server::run(command, folder);
        let (mut connection, mut written) = (server.connect(), 0);
        let first_lost = loop {
            let answer = connection.call("/validate", &create(&ingress()));
            if server.metric("audit_failures_total") > 0 {
                break answer;
            }
            answer.assert_allowed();
            written += 1;
        };
        assert_failure_is_heard(&server, mode, &first_lost, "not reading");

        let mut records = BufReader::new(reader).lines().map(|line| line.unwrap().parse::<Value>().unwrap());
        assert_eq!(records.by_ref().take(written).count(), written);
        let review = create(&ingress());
        connection.call("/validate", &review).assert_allowed();
        assert_eq!(records.next().unwrap()["uid"], review["request"]["uid"]);
    }
}

#[test]
fn rotation_loses_no_record() {
    let server = Server::start("--audit-log audit.log");
    let (mut connection, mut uids, path) = (server.connect(), Vec::new(), server.folder.path("audit.log"));
    let mut call = || {
        let review = create(&ingress());
        connection.call("/validate", &review).assert_allowed();
        uids.push(review["request"]["uid"].clone());
    };
    for (rotated, hangs_up) in [("audit.log.2", false), ("audit.log.1", true)] {
        call();
        fs::rename(&path, server.folder.path(rotated)).unwrap();
        if hangs_up {
            server.signal(Signal::HUP);
        }
        wait::until("a new file", || {
            call();
            path.exists()
        });
    }
    call();
    fs::copy(&path, server.folder.path("audit.log.0")).unwrap();
    fs::write(&path, "").unwrap();
    call();

    let files = ["audit.log.2", "audit.log.1", "audit.log.0", "audit.log"].map(|file| server.records_in(file));
    assert!(files.iter().all(|records| !records.is_empty()));
    assert_eq!(files.iter().flatten().map(|record| record["uid"].clone()).collect::<Vec<_>>(), uids);
}
