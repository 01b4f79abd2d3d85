//! Files that must agree with the binary.

use regex::Regex;
use serde_json::{Value, json};

use super::start::command;
use crate::support::review::{SNIPPET, annotated, create};
use crate::support::server::Server;
use crate::support::{ROOT, assert_has, read};

#[test]
fn generated_files_are_current() {
    let current = |file: &str, is_current: bool| assert!(is_current, "{file} is stale: run scripts/generate");
    for (file, flag) in [
        ("docs/rules.md", "--markdown"),
        ("docs/policy.schema.json", "--policy-schema"),
        ("charts/ingress-guard/files/kinds.json", "--kinds"),
    ] {
        current(file, read(file) == command(&format!("explain {flag}")).ok());
    }
    let mut schema: Value = read("docs/policy.schema.json").parse().unwrap();
    schema.as_object_mut().unwrap().remove("$schema");
    let file = "charts/ingress-guard/values.schema.json";
    current(file, read(file).parse::<Value>().unwrap()["properties"]["policy"] == schema);
}

#[test]
fn alerts_and_the_dashboard_name_real_metrics() {
    let server = Server::start("");
    server.validate(&create(&annotated(json!({SNIPPET: "deny all;"})))).assert_denied_by("snippets");
    let page = server.admin("/metrics");
    assert_has(&page.head, "content-type: application/openmetrics-text");
    assert!(page.text.ends_with("# EOF\n"));

    let selector = Regex::new(r"(ingress_guard_\w+)(\{[^}]*\})?").unwrap();
    let label = Regex::new(r#"\b(phase|operation|verdict|mode|reason|outcome)=\\?"(\w+)\\?""#).unwrap();
    for file in ["alerts.yaml", "dashboard.json"] {
        let text = read(&format!("charts/ingress-guard/files/{file}"));
        assert!(selector.find_iter(&text).count() > 5);
        for found in selector.captures_iter(&text) {
            let named = page.text.lines().filter(|line| line.split([' ', '{']).next() == Some(&found[1]));
            let series: String = named.collect();
            // With no cluster there is no watch, so the cluster suite looks at those.
            let of_a_cluster =
                ["watch_up", "watch_unavailable", "kind_unguarded"].map(|name| format!("ingress_guard_{name}"));
            assert!(!series.is_empty() || of_a_cluster.contains(&found[1].into()), "{file} names {}", &found[1]);
            for wanted in label.captures_iter(&found[0]) {
                assert_has(&series, &format!("{}=\"{}\"", &wanted[1], &wanted[2]));
            }
        }
    }
}

#[test]
fn rules_and_hosts_name_no_controllers_annotation() {
    let key = Regex::new(r"ingress\.kubernetes\.io|cert-manager\.io/|external-dns\.").unwrap();
    let is_manual = Regex::new(r"^\s*(///|fails:|passes:|policy:)").unwrap();
    let files = ["rules", "hosts"].into_iter().flat_map(|folder| walkdir::WalkDir::new(format!("{ROOT}/src/{folder}")));
    let mut read = 0;
    for path in files.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()) {
        if !path.strip_prefix(ROOT).unwrap().to_string_lossy().contains("test") {
            let text = std::fs::read_to_string(&path).unwrap();
            let mut code =
                text.lines().take_while(|line| *line != "#[cfg(test)]").filter(|line| !is_manual.is_match(line));
            assert_eq!(code.find(|line| key.is_match(line)), None, "{}", path.display());
            read += 1;
        }
    }
    assert!(read > 40);
}
