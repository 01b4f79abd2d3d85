//! The server against the shared corpus: beside `check`, and beside the published Kubernetes 1.6 schema.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use serde_json::{Value, json};

use super::recordings::DEFAULTS;
use crate::check::{Folder, items};
use crate::support::review::{beta, create, ingress};
use crate::support::server::Server;
use crate::support::{assert_has, read};

fn cases(file: &str) -> Vec<Value> {
    read(&format!("../shared/corpus/{file}")).lines().map(|line| line.parse().unwrap()).collect()
}

fn lines(cases: &[Value]) -> String {
    cases.iter().map(|case| format!("{}\n", case["object"])).collect()
}

/// Less the place in a file, which only `check` has.
fn findings(result: &Value) -> Vec<[&Value; 5]> {
    items(&result["findings"])
        .iter()
        .map(|one| ["rule", "mode", "field", "message", "help"].map(|key| &one[key]))
        .collect()
}

#[test]
fn check_and_the_server_give_the_same_findings_and_patches() {
    let mut cases = cases("real.jsonl");
    cases.retain(|case| case["accepted"] == true);
    assert!(cases.len() >= 1076);
    // One run of `check` compares its manifests with each other, where the server sees each alone.
    let alone = "rules: {host-ownership: {mode: ignore}, wildcard-overlap: {mode: ignore}, duplicate-route: {mode: ignore}, \
        breaks-controller: {mode: ignore}, sharing: {mode: ignore}}";
    for policy in [alone.to_owned(), format!("preset: strict\n{alone}{DEFAULTS}")] {
        let report =
            Folder::with(&[("stdin", &lines(&cases)), ("policy", &policy)]).report("--policy policy --as dev -");
        let results = items(&report["results"]);
        let server = Server::with_policy(&policy);
        let mut connection = server.connect();
        assert_eq!(results.len(), cases.len());
        for (case, result) in cases.iter().zip(results) {
            let review = create(&case["object"]);
            let mutated = connection.call("/mutate", &review);
            assert_eq!(mutated.patch, result["patch"], "{}", case["id"]);
            let answer = connection.call("/validate", &mutated.patched(&review));
            assert_eq!(answer.allowed, result["allowed"], "{}", case["id"]);
        }
        let records = server.records();
        assert_eq!(records.len(), 2 * cases.len());
        for ((case, result), record) in cases.iter().zip(results).zip(records.iter().skip(1).step_by(2)) {
            assert_eq!(findings(record), findings(result), "{}", case["id"]);
        }
        assert!(results.iter().any(|result| result["allowed"] == false));
        assert_eq!(results.iter().any(|result| result["patch"] != json!([])), policy.contains(DEFAULTS));
    }
}

/// The published schema, unchanged, beside the built-in one.
fn published(manifests: &str) -> Folder {
    Folder::with(&[
        ("policy", "{preset: none, rules: {schema: {mode: deny}}, schemas: [{name: published, file: ingress.json}]}"),
        ("ingress.json", &read("../shared/schemas/v1.6.0/ingress.json")),
        ("_definitions.json", &read("../shared/schemas/v1.6.0/_definitions.json")),
        ("stdin", manifests),
    ])
}

#[test]
fn the_published_schema_loads_unchanged_and_judges_its_own_version() {
    let server = Server::start_in(published(""), "--policy policy");
    assert_has(&server.log(), "schema/published applies to extensions/v1beta1\n");
    server.validate(&create(&beta("extensions"))).assert_allowed();
    server.validate(&create(&ingress())).assert_allowed();

    let with_resource = |group| {
        let mut object = beta(group);
        object["spec"]["backend"] = json!({"resource": {"kind": "Bucket", "name": "assets"}});
        server.validate(&create(&object))
    };
    let required = "spec.backend.serviceName: \"serviceName\" is required [schema/published]";
    assert_has(&with_resource("extensions").message, required);
    with_resource("networking.k8s.io").assert_allowed();
}

#[test]
fn the_built_in_schema_differs_from_the_published_one_in_known_ways() {
    let mut cases = [cases("real.jsonl"), cases("edge.jsonl")].concat();
    cases.retain(|case| case["object"]["apiVersion"] == "extensions/v1beta1");
    let report = published(&lines(&cases)).report("--policy policy -");
    assert_eq!(items(&report["results"]).len(), cases.len());

    let complaint = Regex::new("^unknown field|\"\\w+\" is required$|must .*$").unwrap();
    let mut differences = BTreeMap::<String, usize>::new();
    for (case, result) in cases.iter().zip(items(&report["results"])) {
        let findings = items(&result["findings"]);
        let is_alone =
            |one: &&Value| !findings.iter().any(|other| other["field"] == one["field"] && other["rule"] != one["rule"]);
        let kind = |one: &Value| {
            let (rule, message) = (one["rule"].as_str().unwrap(), one["message"].as_str().unwrap());
            assert!(rule != "schema" || case["accepted"] == false, "the API server accepts {}: {one}", case["id"]);
            format!("{rule}: {}", complaint.find(message).expect(message).as_str())
        };
        for kind in findings.iter().filter(is_alone).map(kind).collect::<BTreeSet<_>>() {
            *differences.entry(kind).or_default() += 1;
        }
    }
    let differences: Vec<_> = differences.iter().map(|(kind, manifests)| (kind.as_str(), *manifests)).collect();
    // What only one of the two finds, and in how many manifests.
    let pinned = [
        // A null, which the built-in schema leaves to the rule `kubernetes`.
        ("schema/published: \"backend\" is required", 1),
        ("schema/published: \"paths\" is required", 2),
        // A backend may now be a resource. One that is neither is left to the rule `kubernetes`.
        ("schema/published: \"serviceName\" is required", 48),
        ("schema/published: \"servicePort\" is required", 46),
        // The published schema lacks the newer fields, gives nested objects no type, and does not bound a port.
        ("schema: must be a string", 6),
        ("schema: must be an object", 31),
        ("schema: must be at most 2147483647", 2),
        // The published schema is open everywhere.
        ("schema: unknown field", 35),
    ];
    assert_eq!((&differences[..], cases.len()), (&pinned[..], 1093));
}
