//! Cases with a known verdict, each through `serve` and through `check`.

use serde_json::{Value, json};

use crate::check::{Folder, items};
use crate::support::read;
use crate::support::review::{create, update};
use crate::support::server::Server;

struct Verdict {
    allowed: bool,
    /// The rules, each in brackets, among other text.
    denied: String,
    warned: String,
}

fn folder(case: &Value) -> Folder {
    let list = |items: Vec<&Value>| json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    let existing = || case["existing"].as_array().into_iter().flatten();
    Folder::with(&[
        ("policy.yaml", case.get("policy").unwrap_or(&json!({})).to_string()),
        ("existing.json", list(existing().collect())),
        ("with-old.json", list(existing().chain(case.get("old")).collect())),
        ("object.json", case["object"].to_string()),
    ])
}

fn user(case: &Value) -> &str {
    case["user"].as_str().unwrap_or("dev")
}

fn served(case: &Value) -> Verdict {
    let server = Server::start_in(folder(case), "--policy policy.yaml --existing existing.json");
    let mut review = case.get("old").map_or_else(|| create(&case["object"]), |old| update(old, &case["object"]));
    review["request"]["userInfo"]["username"] = user(case).into();
    let answer = server.validate(&review);
    Verdict { allowed: answer.allowed, denied: answer.message, warned: answer.warnings.concat() }
}

fn checked(case: &Value) -> Verdict {
    let arguments = format!("--policy policy.yaml --existing with-old.json --as {} object.json", user(case));
    let report = folder(case).report(&arguments);
    assert_eq!((&report["errors"], items(&report["results"]).len()), (&json!([]), 1), "{}", case["name"]);
    let result = &report["results"][0];
    let with_mode = |mode: &str| {
        let findings = items(&result["findings"]).iter().filter(|finding| finding["mode"] == mode);
        findings.map(|finding| format!("{} [{}]\n", finding["message"], finding["rule"].as_str().unwrap())).collect()
    };
    Verdict { allowed: result["allowed"] == true, denied: with_mode("deny"), warned: with_mode("warn") }
}

fn is_expected(verdict: &Verdict, expected: &Value) -> bool {
    let names = |text: &str, rule: &Value| rule.as_str().is_none_or(|rule| text.contains(&format!("[{rule}]")));
    let is_silent = verdict.warned.is_empty();
    verdict.allowed == expected["allowed"]
        && names(&verdict.denied, &expected["denied"])
        && names(&verdict.warned, &expected["warned"])
        && expected["silent"].as_bool().is_none_or(|silent| silent == is_silent)
}

/// Returns how many cases there were.
fn judge(file: &str) -> usize {
    // In a case, a bare `y` is a name.
    let options = serde_saphyr::options! { strict_booleans: true };
    let cases: Vec<Value> = serde_saphyr::from_multiple_with_options(&read(file), options).unwrap();
    let mut wrong = String::new();
    for case in &cases {
        for (way, verdict) in [("serve", served(case)), ("check", checked(case))] {
            if !is_expected(&verdict, &case["expect"]) {
                let Verdict { denied, warned, .. } = verdict;
                wrong += &format!(
                    "{way}: {} wants {}\n  denied: {denied}\n  warned: {warned}\n",
                    case["name"], case["expect"]
                );
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
    cases.len()
}

#[test]
fn public_reports_get_their_verdict() {
    assert!(judge("tests/data/cases/reports.yaml") >= 24);
}

#[test]
fn takeovers_are_denied_and_their_look_alikes_are_not() {
    assert!(judge("tests/data/cases/takeovers.yaml") >= 39);
}

#[test]
fn routes_of_other_kinds_get_their_verdict() {
    assert!(judge("tests/data/cases/kinds.yaml") >= 40);
}

#[test]
fn what_platforms_say_in_their_policies_holds() {
    assert!(judge("tests/data/cases/ownership.yaml") >= 20);
}

#[test]
fn what_stops_a_controller_is_denied_and_what_it_ignores_is_warned_of() {
    assert!(judge("tests/data/cases/breakage.yaml") >= 30);
}

#[test]
fn sequences_passthroughs_and_guests_get_their_verdict() {
    assert!(judge("tests/data/cases/corrections.yaml") >= 20);
}

#[test]
fn isolation_admits_only_what_stays_on_its_own_hosts() {
    assert!(judge("tests/data/cases/isolation.yaml") >= 40);
}

#[test]
fn a_name_is_guarded_in_dns_in_certificates_and_on_istio() {
    assert!(judge("tests/data/cases/names.yaml") >= 27);
}

#[test]
fn each_controller_is_read_as_its_source_has_it() {
    assert!(judge("tests/data/cases/controllers.yaml") >= 17);
}

#[cfg(feature = "shared-tests")]
#[test]
fn shared_cases_get_their_verdict() {
    for file in
        ["", "/takeovers", "/kinds", "/ownership", "/breakage", "/corrections", "/isolation", "/names", "/controllers"]
    {
        assert!(judge(&format!("../shared/cases{file}.yaml")) >= 17);
    }
}
