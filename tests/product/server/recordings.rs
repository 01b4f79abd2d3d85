//! Requests that real API servers sent, and cases from public reports.

use std::fs;

use serde_json::{Value, json};

use crate::check::Folder;
use crate::support::review::{Answer, create, update};
use crate::support::server::Server;
use crate::support::{ROOT, read};

pub const DEFAULTS: &str = "
defaults:
  pathType: Prefix
  ingressClassName: nginx
  labels: {example.com/team: none}
  annotations: {cert-manager.io/cluster-issuer: letsencrypt}
  tls: {secretName: '{name}-tls'}
";

/// Returns how many recordings there were.
fn replay(folder: &str) -> usize {
    let files: Vec<_> = fs::read_dir(format!("{ROOT}/{folder}")).unwrap().map(|file| file.unwrap().path()).collect();
    for has_defaults in [false, true] {
        let server = if has_defaults { Server::with_policy(DEFAULTS) } else { Server::start("") };
        let (mut connection, mut patched) = (server.connect(), 0);
        for file in &files {
            let (name, body) = (file.file_name().unwrap().to_str().unwrap(), fs::read_to_string(file).unwrap());
            let route = if name.contains(".mutating") { "/mutate?timeout=10s" } else { "/validate?timeout=10s" };
            let review: Value = body.parse().unwrap();
            let answer = Answer::to(&review, route, &connection.post(route, body).unwrap());
            let is_misjudged = answer.is_denied_by("schema") || answer.is_denied_by("kubernetes");
            assert!(!is_misjudged && !answer.message.contains("could not judge"), "{name}: {}", answer.message);
            assert!(answer.allowed || name.contains(".validating"), "{name}: {}", answer.message);
            if answer.patch != json!([]) {
                let request = &review["request"];
                assert!(request["subResource"].is_null(), "{name}");
                assert!(request["oldObject"]["metadata"]["deletionTimestamp"].is_null(), "{name}");
                assert_eq!(connection.call(route, &answer.patched(&review)).patch, json!([]), "{name}");
                patched += 1;
            }
        }
        assert_eq!(patched > 0, has_defaults);
        assert_eq!(server.records().len(), files.len() + patched);
        assert_eq!(server.metric("panics_total"), 0);
    }
    files.len()
}

/// Returns how many cases there were.
fn judge_cases(file: &str) -> usize {
    let cases: Vec<Value> = serde_saphyr::from_multiple(&read(file)).unwrap();
    for case in &cases {
        let policy = case.get("policy").unwrap_or(&json!({})).to_string();
        let existing = json!({"apiVersion": "v1", "kind": "List", "items": case.get("existing").unwrap_or(&json!([]))});
        let folder = Folder::with(&[("policy.yaml", policy), ("existing.json", existing.to_string())]);
        let server = Server::start_in(folder, "--policy policy.yaml --existing existing.json");

        let mut review = case.get("old").map_or_else(|| create(&case["object"]), |old| update(old, &case["object"]));
        review["request"]["userInfo"]["username"] = case["user"].as_str().unwrap_or("dev").into();
        let (answer, name, expected) = (server.validate(&review), &case["name"], &case["expect"]);
        assert_eq!(answer.allowed, expected["allowed"], "{name}: {answer:?}");
        if let Some(rule) = expected["denied"].as_str() {
            assert!(answer.is_denied_by(rule), "{name}: {answer:?}");
        }
        if let Some(rule) = expected["warned"].as_str() {
            assert!(answer.warnings.concat().contains(&format!("[{rule}]")), "{name}: {answer:?}");
        }
    }
    cases.len()
}

#[test]
fn telling_recordings_get_a_valid_answer() {
    assert!(replay("tests/data/reviews") >= 14);
}

#[test]
fn reported_cases_get_their_verdict() {
    assert!(judge_cases("tests/data/cases.yaml") >= 24);
}

#[cfg(feature = "shared-tests")]
#[test]
fn all_shared_recordings_get_a_valid_answer() {
    assert!(replay("../shared/reviews") >= 182);
}

#[cfg(feature = "shared-tests")]
#[test]
fn all_shared_cases_get_their_verdict() {
    assert!(judge_cases("../shared/cases.yaml") >= 24);
}
