//! Files that must agree with the binary.

use regex::Regex;
use serde_json::{Value, json};

use super::start::command;
use crate::support::review::{SNIPPET, annotated, create};
use crate::support::server::Server;
use crate::support::{assert_has, read};

#[test]
fn generated_files_are_current() {
    let current = |file: &str, is_current: bool| assert!(is_current, "{file} is stale: run scripts/generate");
    for (file, flag) in [("docs/rules.md", "--markdown"), ("docs/policy.schema.json", "--policy-schema")] {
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
            assert!(!series.is_empty(), "{file} names {}", &found[1]);
            for wanted in label.captures_iter(&found[0]) {
                assert_has(&series, &format!("{}=\"{}\"", &wanted[1], &wanted[2]));
            }
        }
    }
}
