//! The policy's own schemas.

use serde_json::json;

use crate::check::Folder;
use crate::support::assert_has;
use crate::support::review::{beta, create, ingress};
use crate::support::server::{Server, refusal};

#[test]
fn an_inline_schema_names_the_field_and_can_give_its_own_message() {
    let server = Server::with_policy(
        "schemas:
  - name: labels
    schema: {properties: {metadata: {required: [labels]}}}
  - name: class
    mode: warn
    schema: {properties: {spec: {required: [ingressClassName], errorMessage: ask the platform team for a class}}}",
    );
    let versions = server.logged_after("schema/labels applies to ").unwrap();
    for version in ["extensions/v1beta1", "networking.k8s.io/v1beta1", "networking.k8s.io/v1"] {
        assert!(versions.split([' ', ',']).any(|word| word == version), "{versions}");
    }
    let mut object = ingress();
    object["metadata"]["labels"] = json!(null);
    let answer = server.validate(&create(&object));
    assert_has(&answer.message, "- metadata.labels: \"labels\" is required [schema/labels]\n");
    assert_has(&answer.warnings[0], "spec.ingressClassName: ask the platform team for a class [schema/class]");
    object["metadata"]["labels"] = json!({"team": "blog"});
    server.validate(&create(&object)).assert_allowed();
}

#[test]
fn a_schema_file_judges_and_defaults_through_a_ref_beside_it() {
    let root =
        json!({"properties": {"spec": {"properties": {"rules": {"items": {"$ref": "parts.yaml#/$defs/rule"}}}}}});
    let parts = "$defs:
  rule:
    properties:
      host: {pattern: '[.]example[.]com$'}
      http: {properties: {paths: {items: {properties: {pathType: {default: Exact}}}}}}";
    let folder = Folder::with(&[
        ("config/policy.yaml", "schemas: [{name: house, file: schemas/root.json, applyDefaults: true}]"),
        ("config/schemas/root.json", &root.to_string()),
        ("config/schemas/parts.yaml", parts),
    ]);
    let server = Server::start_in(folder, "--policy config/policy.yaml");

    let mut object = ingress();
    object["spec"]["rules"][0]["http"]["paths"][0]["pathType"] = json!(null);
    let review = create(&object);
    let review = server.mutate(&review).patched(&review);
    assert_eq!(review["request"]["object"]["spec"]["rules"][0]["http"]["paths"][0]["pathType"], "Exact");
    server.validate(&review).assert_allowed();

    let mut object = ingress();
    object["spec"]["rules"][0]["host"] = json!("example.org");
    let message = server.validate(&create(&object)).message;
    assert_has(&message, "spec.rules[0].host: \"example.org\" must match the pattern [.]example[.]com$ [schema/house]");
}

#[test]
fn a_schema_that_cannot_be_used_stops_start_up() {
    for (schema, cause) in [
        ("{$ref: 'http://schemas.invalid/ingress.json'}", "nothing is fetched"),
        ("{properties: {spec: {$ref: 'https://schemas.invalid/spec.json#/a'}}}", "nothing is fetched"),
        ("{$ref: gone.json}", "gone.json: No such file"),
        ("{type: text}", "at /type"),
        ("{x-kubernetes-group-version-kind: [{group: '', version: v1, kind: Pod}]}", "names no version of Ingress"),
    ] {
        let policy = format!("schemas:\n  - name: house\n    schema: {schema}\n");
        let log = refusal(&[("policy.yaml", &policy)], "--policy policy.yaml");
        assert_has(&log, "policy.yaml:3:");
        assert_has(&log, cause);
    }
}

#[test]
fn a_schema_that_names_its_versions_judges_only_those() {
    let server = Server::with_policy(
        "schemas:
  - name: old
    schema: {required: [x], x-kubernetes-group-version-kind: [{Group: extensions, Version: v1beta1, Kind: Ingress}]}
  - name: new
    schema: {required: [x], x-kubernetes-group-version-kind: [{group: networking.k8s.io, version: v1, kind: Ingress}]}",
    );
    assert_has(&server.log(), "schema/old applies to extensions/v1beta1\n");
    assert_has(&server.log(), "schema/new applies to networking.k8s.io/v1\n");
    let rules =
        [beta("extensions"), beta("networking.k8s.io"), ingress()].map(|one| server.validate(&create(&one)).rules);
    assert_eq!(rules, ["deprecated-api,schema/old", "deprecated-api", "schema/new"]);
}
