//! What the rules say that a controller refuses or ignores, held to the real nginx, PCRE, Traefik and Flux.

mod flux;
mod nginx;
mod nginx_conf;
mod nginx_values;
mod pcre;
mod protections;

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::BINARY;
use crate::harness::process::run;
use crate::objects::Object;

/// The report of `check`, with only `rules` on. Each of them denies.
fn check(rules: &[&str], controllers: Value, objects: &[Object]) -> Value {
    let rules: Value = rules.iter().map(|rule| (*rule, json!({"mode": "deny"}))).collect();
    let policy = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&policy, json!({"preset": "none", "rules": rules, "controllers": controllers}).to_string()).unwrap();
    let input: Vec<String> = objects.iter().map(|object| object.0.to_string()).collect();
    let mut command = Command::new(BINARY);
    command.args(["check", "--format=json", "-", "--policy"]).arg(policy.path());
    let report: Value = run(&mut command, &input.join("\n")).stdout.parse().unwrap();
    assert_eq!((&report["errors"], report["results"].as_array().unwrap().len()), (&json!([]), objects.len()));
    report
}

/// Gives each object a name and a host of its own, so that it is judged alone.
fn apart(objects: Vec<Object>) -> Vec<Object> {
    let apart = |(number, object): (usize, Object)| {
        let name = format!("{}-{number:04}", object.name());
        let object = object.with("metadata/name", name).with("spec/ingressClassName", "nginx");
        object.with("spec/rules/0/host", format!("{number:04}.example.com"))
    };
    objects.into_iter().enumerate().map(apart).collect()
}

/// `refusal` asks the oracle.
#[track_caller]
fn assert_denied_where_refused(rule: &str, objects: Vec<Object>, refusal: impl Fn(&Object) -> Option<String>) {
    let objects = apart(objects);
    let report = check(&[rule], json!({}), &objects);
    let (mut wrong, mut refused) = (String::new(), 0);
    for (object, result) in objects.iter().zip(report["results"].as_array().unwrap()) {
        let (refusal, finding) = (refusal(object), &result["findings"][0]);
        refused += usize::from(refusal.is_some());
        if refusal.is_some() != (finding["rule"] == rule) {
            let (paths, annotations) = (object.0["spec"]["rules"][0]["http"].to_string(), &object.0["metadata"]);
            let (annotations, length) = (annotations.to_string(), object.0.to_string().len());
            let (refusal, finding) = (refusal.unwrap_or_default(), &finding["message"]);
            wrong += &format!(
                "{annotations:.300} {paths:.400} ({length} bytes)\n  oracle: {refusal:.200}\n  {rule}: {finding}\n"
            );
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
    assert!((1..objects.len()).contains(&refused), "the oracle refused {refused} of {}", objects.len());
}

/// An Ingress with these paths, each written as for [`Object::route`].
fn with_paths(paths: &[&str]) -> Object {
    let route = |path| Object::route("Ingress", "shop/web", "shop.example.com", path);
    let paths: Value = paths.iter().map(|path| route(path).0["spec"]["rules"][0]["http"]["paths"][0].take()).collect();
    route("/").with("spec/rules/0/http/paths", paths)
}

fn with_no_http() -> Object {
    with_paths(&["/"]).with("spec/rules/0", json!({}))
}
