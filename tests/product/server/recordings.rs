//! Requests that real API servers sent.

use std::fs;

use serde_json::{Value, json};

use crate::support::ROOT;
use crate::support::review::Answer;
use crate::support::server::Server;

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

#[test]
fn telling_recordings_get_a_valid_answer() {
    assert!(replay("tests/data/reviews") >= 14);
}

#[cfg(feature = "shared-tests")]
#[test]
fn all_shared_recordings_get_a_valid_answer() {
    assert!(replay("../shared/reviews") >= 182);
}
