//! Values that must fail before anything is installed, each with its cause.

use serde_json::{Value, json};

use super::render::template;

#[track_caller]
fn assert_refused(values: Value, cause: &str) {
    let output = template(&values, &[]);
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && error.contains(cause), "{values} should fail with {cause:?}: {error}");
}

#[test]
fn a_mistyped_rule_or_mode() {
    assert_refused(json!({"policy": {"rules": {"requre-tls": {"mode": "deny"}}}}), "requre-tls");
    // What Helm makes of `mode: off`.
    assert_refused(json!({"policy": {"rules": {"require-tls": {"mode": false}}}}), "/policy/rules/require-tls");
}

#[test]
fn a_mistyped_value() {
    assert_refused(json!({"replicas": 3}), "'replicas' not allowed");
    assert_refused(json!({"webhook": {"failurPolicy": "Ignore"}}), "'failurPolicy' not allowed");
    assert_refused(json!({"tls": {"mode": "cert-manager"}}), "/tls/mode");
    assert_refused(json!({"webhook": {"timeoutSeconds": 31}}), "/webhook/timeoutSeconds");
    assert_refused(json!({"reservationTtl": 60}), "/reservationTtl");
}

#[test]
fn ports_that_collide() {
    assert_refused(json!({"hostNetwork": true}), "hostNetwork cannot be used with port 10250");
    assert_refused(json!({"ports": {"webhook": 8080}}), "ports.admin must differ");
}

#[test]
fn an_existing_secret_that_nobody_could_trust() {
    let tls = |secret| json!({"tls": {"mode": "existingSecret", "existingSecret": secret}});
    assert_refused(tls(json!({})), "needs tls.existingSecret.name");
    assert_refused(tls(json!({"name": "mine"})), "set tls.existingSecret.caBundle");
    assert_refused(tls(json!({"name": "mine", "caBundle": "LS0tLS1CRUdJTg=="})), "/tls/existingSecret/caBundle");
}

#[test]
fn a_schema_file_that_is_missing_or_misnamed() {
    let policy = json!({"schemas": [{"name": "house", "file": "house.json"}]});
    assert_refused(json!({"policy": policy}), r"--set-file 'schemaFiles.house\.json=PATH'");
    // What Helm makes of --set-file when the dot is not escaped.
    assert_refused(json!({"schemaFiles": {"house": {"json": "{}"}}}), "/schemaFiles/house");
    assert_refused(json!({"schemaFiles": {"policy.yaml": "{}"}}), "the chart uses that name");
}
