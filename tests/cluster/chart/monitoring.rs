//! The alerts and the dashboard, as the chart renders them, through promtool.

use std::fs;

use serde_json::{Value, json};

use super::render::{items, render, repository, succeed};
use crate::tools;

#[test]
fn every_alert_is_tested_and_documented() {
    let chart = render(&json!({"prometheusRule": {"enabled": true}}));
    let rules = &chart.one("PrometheusRule")["spec"];
    let tests = fs::read_to_string(repository().join("charts/ingress-guard/tests/alerts.yaml")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("rules.yaml"), rules.to_string()).unwrap();
    fs::write(folder.path().join("tests.yaml"), &tests).unwrap();
    succeed(tools::command("promtool").args(["test", "rules", "tests.yaml"]).current_dir(&folder));

    let manual = fs::read_to_string(repository().join("docs/operations.md")).unwrap();
    for rule in items(&rules["groups"][0]["rules"]) {
        let name = rule["alert"].as_str().unwrap();
        assert!(tests.contains(&format!("alertname: {name}\n")), "{name} has no test in which it fires");
        assert!(manual.contains(&format!("`{name}`")), "{name} is not in docs/operations.md");
    }
}

#[test]
fn every_dashboard_query_parses() {
    let chart = render(&json!({"grafanaDashboard": {"enabled": true}}));
    let text = chart.named("ConfigMap", "ingress-guard-dashboard")["data"]["ingress-guard.json"].as_str().unwrap();
    let dashboard: Value = serde_json::from_str(&text.replace("$__rate_interval", "5m")).unwrap();
    let targets = items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"])).enumerate();
    let rules: Vec<_> = targets.map(|(n, target)| json!({"record": format!("q{n}"), "expr": target["expr"]})).collect();
    assert!(!rules.is_empty());
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, json!({"groups": [{"name": "dashboard", "rules": rules}]}).to_string()).unwrap();
    succeed(tools::command("promtool").args(["check", "rules"]).arg(file.path()));
}
