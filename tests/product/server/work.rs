//! The limits on work and on what is kept, which hold for objects of any size.

use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::limits::{assert_past_limit, padded};
use crate::check::{Folder, items};
use crate::support::assert_has;
use crate::support::review::{Answer, annotated, create, ingress, update, with_paths};
use crate::support::server::{Server, empty_folder, serve};

const ALIAS: &str = "nginx.ingress.kubernetes.io/server-alias";
const SHARE_WITH: &str = "ingress-guard/share-with";
const BACKTRACKS: &str = "^(?!/admin)(/?[a-z]+(?=.))*$";

fn with_regexes(count: usize, regex: &str) -> Value {
    let text = with_paths((0..count).map(|number| format!("{regex}{number}"))).to_string();
    text.replace("Prefix", "ImplementationSpecific").parse().unwrap()
}

fn names(count: usize, name: impl Fn(usize) -> String) -> String {
    (0..count).map(name).collect::<Vec<_>>().join(",")
}

fn on_host(namespace: &str, host: &str) -> Value {
    let mut object = with_paths([format!("/{namespace}")]);
    (object["metadata"]["namespace"], object["spec"]["rules"][0]["host"]) = (namespace.into(), host.into());
    object
}

/// A house rule whose `schema` is for each path.
fn on_each_path(schema: Value) -> String {
    let steps = ["spec", "rules", "", "http", "paths", "", "path"].into_iter().rev();
    let nest =
        |inner, key: &str| if key.is_empty() { json!({"items": inner}) } else { json!({"properties": {key: inner}}) };
    json!({"schemas": [{"name": "paths", "schema": steps.fold(schema, nest)}]}).to_string()
}

/// The rules of the findings that `check` gives.
fn checked(policy: &str, object: &Value) -> Vec<String> {
    let report = Folder::with(&[("policy", policy), ("stdin", &object.to_string())]).report("--policy policy -");
    let findings = items(&report["results"][0]["findings"]).iter();
    let mut rules: Vec<String> = findings.map(|finding| finding["rule"].as_str().unwrap().into()).collect();
    rules.dedup();
    rules
}

#[test]
fn regexes() {
    let server = Server::start("");
    let calls = "/(?:b){3500}(?:(?1)(?2)(?3)(?4)(?5)(?6)(?7)(?8)(?9)){850}(b)(b)(b)(b)(b)(b)(b)(b)(b)";
    // In a small body, and in a large one.
    for object in [with_regexes(100, calls), with_regexes(1000, calls), with_regexes(100, "/(?:a*|b*){1500}")] {
        assert_past_limit(&server, &object, "more work to compile than the limit allows, in path-regex");
        assert!(checked("{}", &object).contains(&"limits".into()));
    }
    // Too much for the serving thread, and within the budget.
    for count in [300, 10_000] {
        server.validate(&create(&with_regexes(count, "/shop(/|$)(.*)/"))).assert_allowed();
    }
    server.validate(&create(&with_regexes(300, "/shop(/|$)(.*)/[z-a]"))).assert_denied_by("path-regex");
}

#[test]
fn names_in_annotations() {
    let server = Server::with_policy("defaults: {labels: {team: none}}");
    let million = annotated(json!({ALIAS: names(1_000_000, |_| ".a".into())}));
    server.mutate(&create(&million)).assert_denied_by("limits");
    server.validate(&create(&million)).assert_denied_by("limits");
    let many = |count| names(count, |number| format!("{number}.a"));
    server.validate(&create(&annotated(json!({ALIAS: many(20_000)})))).assert_allowed();
    for key in [ALIAS, "external-dns.kubernetes.io/hostname"] {
        assert_past_limit(&server, &annotated(json!({key: many(40_000)})), "more than the limit of 40000");
    }
}

#[test]
fn hosts_times_paths() {
    let server = Server::with_policy("kinds: [ingress, gateway-api, traefik]");
    let mut long_host = with_paths((0..10_000).map(|number| format!("/{number}")));
    long_host["spec"]["rules"][0]["host"] = "a".repeat(1 << 20).into();
    let hosts: Vec<String> = (0..50_000).map(|number| format!("{number}.a")).collect();
    let route = json!({"hostnames": hosts, "parentRefs": [{"name": "edge"}], "rules": vec![json!({}); 10_000]});
    let rule = hosts.iter().map(|host| format!("Host(`{host}`)")).collect::<Vec<_>>().join("||");
    for object in [
        long_host,
        json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "spec": route}),
        json!({"apiVersion": "traefik.io/v1alpha1", "kind": "IngressRoute", "spec": {"routes": [{"match": rule}]}}),
    ] {
        server.validate(&create(&object)).assert_denied_by("limits");
    }
}

#[test]
fn a_name_of_half_a_million_labels() {
    let stored = "{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web, namespace: shop},
        spec: {parentRefs: [{name: edge}], hostnames: ['*.example.com'], rules: [{}]}}";
    let folder = Folder::with(&[
        ("policy", "{preset: strict, kinds: [ingress, gateway-api, cert-manager]}"),
        ("stored", stored),
    ]);
    let server = Server::start_in(folder, "--policy policy --existing stored");
    let certificate = |name: &str| {
        let spec = json!({"dnsNames": [name], "secretName": "web", "issuerRef": {"name": "public"}});
        let metadata = json!({"name": "web", "namespace": "blog"});
        create(&json!({"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": metadata, "spec": spec}))
    };
    let (labels, label) = ("a.".repeat(500_000), "a".repeat(500_000));
    server.validate(&certificate(&format!("{labels}example.org"))).assert_allowed();
    for name in [format!("{labels}example.com"), format!("{label}.example.com"), format!("*.{label}.example.com")] {
        server.validate(&certificate(&name)).assert_denied_by("wildcard-overlap");
    }
}

#[test]
fn invitations() {
    let server = Server::start("");
    let inviting = |count| annotated(json!({SHARE_WITH: names(count, |number| format!("team-{number}"))}));
    server.validate(&create(&inviting(500))).assert_allowed();
    assert_past_limit(&server, &inviting(501), "more than the limit of 500 namespaces");
}

#[test]
fn an_object_that_is_kept_in_part_frees_no_host_and_invites_no_more() {
    let aliases = names(15_000, |number| format!("{number}.example.org"));
    let stored = annotated(json!({ALIAS: aliases, SHARE_WITH: names(50_000, |number| format!("n{number}"))}));
    let server = Server::start_in(Folder::with(&[("stored", stored.to_string())]), "--existing stored");
    assert_eq!(server.metric("index_hosts"), 257);
    for host in ["blog.example.com", "0.example.org", "7777.example.org", "9999.example.org", "14999.example.org"] {
        for stranger in ["shop", "n49999"] {
            server.validate(&create(&on_host(stranger, host))).assert_denied_by("host-ownership");
        }
        for welcome in ["blog", "n7"] {
            server.validate(&create(&on_host(welcome, host))).assert_allowed();
        }
    }
    server.validate(&create(&on_host("shop", "15000.example.org"))).assert_allowed();
}

/// [`BACKTRACKS`] gives up on each of them.
fn with_slow_paths(count: usize) -> Value {
    with_paths((0..count).map(|number| format!("/{}!{number}", "a".repeat(30))))
}

#[test]
fn a_pattern_that_backtracks_is_a_finding_of_its_rule() {
    for schema in [json!({"pattern": BACKTRACKS}), json!({"not": {"pattern": BACKTRACKS}})] {
        let policy = on_each_path(schema);
        assert_eq!(checked(&policy, &with_slow_paths(1)), ["schema/paths"]);
        let server = Server::with_policy(&policy);
        let answer = server.validate(&create(&with_slow_paths(1)));
        answer.assert_denied_by("schema/paths");
        assert_has(&answer.message, "takes too long to match");
        let answer = server.validate(&create(&with_slow_paths(2000)));
        answer.assert_denied_by("limits");
        assert_has(&answer.message, "the limit allows, in schema/paths");
        assert_eq!(server.metric("panics_total"), 0);
    }
    let policy = on_each_path(json!({"pattern": "^(?!/admin)[a-z0-9/]+$"}));
    assert_eq!(checked(&policy, &with_paths((0..10_000).map(|number| format!("/shop/{number}")))), [""; 0]);
    assert_eq!(checked(&policy, &with_paths(["/admin".into()])), ["schema/paths"]);
}

#[test]
fn an_update_excuses_old_paths_that_backtrack_until_it_passes_the_limit() {
    let server = Server::with_policy(&on_each_path(json!({"pattern": BACKTRACKS})));
    server.validate(&update(&with_slow_paths(3), &with_slow_paths(2))).assert_allowed();
    server.validate(&update(&with_slow_paths(2), &with_slow_paths(3))).assert_denied_by("schema/paths");
    server.validate(&update(&with_slow_paths(100), &with_slow_paths(99))).assert_denied_by("limits");
    server.validate(&update(&with_slow_paths(100), &with_slow_paths(100))).assert_allowed();
}

#[test]
fn old_findings_stay_old_where_passing_the_limit_only_warns() {
    let mut policy: Value = serde_json::from_str(&on_each_path(json!({"pattern": BACKTRACKS}))).unwrap();
    policy["maxMode"] = "warn".into();
    policy["overrides"] =
        json!([{"match": {"namespaces": ["blog"], "hosts": ["blog.example.com"]}, "maxMode": "deny"}]);
    let server = Server::with_policy(&policy.to_string());
    server.validate(&create(&with_slow_paths(100))).assert_denied_by("schema/paths");
    server.validate(&update(&with_slow_paths(100), &with_slow_paths(99))).assert_allowed();
}

#[test]
fn a_pattern_that_backtracks_on_keys_is_a_finding_too() {
    let annotations = json!({"properties": {"annotations": {"patternProperties": {"^([a-z]+(?=.))*$": false}}}});
    let policy =
        json!({"schemas": [{"name": "keys", "schema": {"properties": {"metadata": annotations}}}]}).to_string();
    assert_eq!(checked(&policy, &annotated(json!({"a".repeat(30) + "-1": ""}))), ["schema/keys"]);
    assert_eq!(checked(&policy, &annotated(json!({"a-1": ""}))), [""; 0]);
}

#[test]
fn an_object_under_the_key_of_managed_fields_is_seen_elsewhere() {
    let mut object = ingress();
    object["spec"]["fieldsV1"] = json!({"hidden": true});
    let spec = json!({"properties": {"fieldsV1": {"maxProperties": 0}}});
    let policy = json!({"schemas": [{"name": "empty", "schema": {"properties": {"spec": spec}}}]});
    Server::with_policy(&policy.to_string()).validate(&create(&object)).assert_denied_by("schema/empty");
}

#[test]
fn under_max_mode_warn_what_cannot_be_judged_is_admitted_and_recorded() {
    let server = Server::start_in(Folder::with(&[("policy", "maxMode: warn")]), "--policy policy --max-body-size 8KiB");
    let (review, mut malformed) = (create(&ingress()), create(&ingress()));
    malformed["request"]["object"] = 1.into();
    let oversized =
        Answer::to(&review, "/validate", &server.connect().post("/validate", padded(&review, 9000)).unwrap());
    let answers = [(oversized, "--max-body-size"), (server.validate(&malformed), "not an object")];
    assert_eq!(server.records().len(), 2);
    for ((answer, cause), record) in answers.iter().zip(server.records()) {
        answer.assert_allowed();
        assert_has(&answer.warnings.concat(), cause);
        assert_eq!(record["allowed"], true);
        assert_has(record["error"].as_str().unwrap(), cause);
    }
}

#[test]
fn it_outlives_sighup_with_the_log_on_standard_output() {
    let server = Server::start("");
    server.signal(Signal::HUP);
    server.validate(&create(&ingress())).assert_allowed();
    assert_eq!((server.exit_status(), server.records().len()), (None, 1));
}

#[test]
fn a_limit_on_file_size_is_a_failed_audit_write() {
    let folder = empty_folder();
    let plain = serve(&folder, "--audit-log audit.log");
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -f 16 && exec "$@""#, "sh"]).arg(plain.get_program()).args(plain.get_args());
    limited.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(folder.path(""));
    let server = Server::run(limited, folder);
    (0..60).for_each(|_| server.validate(&create(&ingress())).assert_allowed());
    assert!(server.metric("audit_failures_total") > 0);
}
