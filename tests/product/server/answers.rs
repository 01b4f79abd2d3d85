//! What a caller is told, whatever it sends.

use std::fs;

use serde_json::{Value, json};

use crate::check::items;
use crate::support::assert_has;
use crate::support::review::{Answer, SNIPPET, annotated, create, ingress, with_paths};
use crate::support::server::Server;

#[test]
fn a_body_with_no_readable_uid_gets_a_400_that_names_the_cause() {
    let server = Server::start("");
    let deep = "[".repeat(100_000);
    let bodies: [(&[u8], &str); 11] = [
        (b"", "EOF"),
        (b"kind: AdmissionReview", "not an AdmissionReview in JSON"),
        (b"\xff\xfe{}", "not UTF-8"),
        (b"7", "expected an object"),
        (deep.as_bytes(), "not an AdmissionReview in JSON"),
        (b"{}", "has no request"),
        (br#"{"request": "x"}"#, "no request object"),
        (br#"{"request": {}}"#, "request.uid"),
        (br#"{"request": {"uid": 7}}"#, "request.uid"),
        (br#"{"request": {"uid": ""}}"#, "request.uid"),
        (br#"{"request": {"uid": "cut sho"#, "EOF"),
    ];
    let mut connection = server.connect();
    for (body, cause) in bodies {
        for route in ["/validate", "/mutate"] {
            let reply = connection.post(route, body).unwrap();
            assert_eq!(reply.code, 400, "{reply:?}");
            assert_has(&reply.text, cause);
        }
    }
    assert_eq!(server.refused("malformed"), 22);
    assert_eq!(server.records().iter().filter(|record| record["error"].is_string()).count(), 22);
}

#[test]
fn a_review_that_cannot_be_judged_is_denied_with_the_cause() {
    let server = Server::start("");
    for (place, value, cause) in [
        ("/request/object", json!(null), "request.object is not an object"),
        ("/request/object", json!([1]), "request.object is not an object"),
        ("/request/operation", json!("PATCH"), "request.operation is \"PATCH\""),
        ("/request/kind", json!(7), "request.kind names no kind"),
        ("/request/kind/version", json!("v2"), "version \"v2\" of Ingress is unknown"),
        ("/request/userInfo", json!({"groups": vec!["g"; 100_000]}), "userInfo cannot be read"),
    ] {
        let mut review = create(&ingress());
        *review.pointer_mut(place).unwrap() = value;
        assert_has(&server.validate(&review).message, cause);
        assert_has(&server.mutate(&review).message, cause);
    }
}

#[test]
fn a_uid_alone_gets_a_verdict_but_not_from_a_body_that_is_not_json() {
    let (server, review) = (Server::start(""), create(&ingress()));
    let post = |body: &str| server.connect().post("/validate", body).unwrap();
    let bare = post(&json!({"request": {"uid": review["request"]["uid"]}}).to_string());
    assert_has(&Answer::to(&review, "/validate", &bare).message, "apiVersion must be");

    let whole = review.to_string();
    let twice = post(&whole.replace(r#""dryRun""#, r#""object""#));
    assert_has(&Answer::to(&review, "/validate", &twice).message, "request.object is not an object");
    for (body, cause) in [(&whole[..whole.len() - 40], "EOF"), (&whole.repeat(2), "trailing characters")] {
        let reply = post(body);
        assert_eq!(reply.code, 400);
        assert_has(&reply.text, cause);
    }
}

#[test]
fn an_object_that_is_not_json_to_us_is_not_blamed_on_a_limit() {
    let (server, review) = (Server::start(""), create(&annotated(json!({"a": "VALUE"}))));
    for value in [r#""\ud800""#, "1e999"] {
        let reply = server.connect().post("/validate", review.to_string().replace(r#""VALUE""#, value)).unwrap();
        assert_has(&Answer::to(&review, "/validate", &reply).message, "request.object cannot be read");
    }
}

#[test]
fn another_kind_passes_with_a_warning() {
    let mut review = create(&ingress());
    review["request"]["kind"] = json!({"group": "", "version": "v1", "kind": "Pod"});
    let answer = Server::start("").validate(&review);
    answer.assert_allowed();
    assert_has(&answer.warnings[0], "judges only Ingresses, but was sent \"Pod\"");
}

#[test]
fn each_mode_has_its_outlets() {
    let server = Server::with_policy("rules: {require-tls: {mode: audit}}");
    let clean = server.validate(&create(&ingress()));
    assert_eq!((clean.allowed, &*clean.rules, clean.warnings.len()), (true, "require-tls", 0));

    let answer =
        server.validate(&create(&annotated(json!({SNIPPET: "x", "nginx.ingress.kubernetes.io/ssl-redirct": "true"}))));
    assert_eq!(answer.rules, "snippets,unknown-annotations,require-tls");
    answer.assert_denied_by("snippets");
    assert_has(&answer.message, "breaks 1 rule:");
    assert_eq!(answer.warnings.len(), 1);
    assert_has(&answer.warnings[0], "[unknown-annotations]");

    for (series, count) in [
        (r#"reviews_total{phase="validate",operation="CREATE",verdict="allowed"}"#, 1),
        (r#"reviews_total{phase="validate",operation="CREATE",verdict="denied"}"#, 1),
        (r#"reviews_total{phase="mutate",operation="CREATE",verdict="allowed"}"#, 0),
        (r#"findings_total{rule="snippets",mode="deny"}"#, 1),
        (r#"findings_total{rule="unknown-annotations",mode="warn"}"#, 1),
        (r#"findings_total{rule="require-tls",mode="audit"}"#, 2),
        (r#"review_duration_seconds_count{phase="validate"}"#, 2),
    ] {
        assert_eq!(server.metric(series), count, "{series}");
    }
}

/// The number in `... and N more findings`.
fn rest(line: &str) -> usize {
    line.strip_prefix("... and ").and_then(|line| line.split(' ').next()?.parse().ok()).expect(line)
}

#[test]
fn findings_are_capped_and_the_rest_counted() {
    let mut object = with_paths((0..300).map(|n| format!("/{n};")));
    object["metadata"]["annotations"] = json!({SNIPPET: "x"});

    let server = Server::start("");
    let denied = server.validate(&create(&object));
    denied.assert_denied_by("snippets");
    let shown = denied.message.matches("\n- ").count();
    assert!(shown <= 20);
    assert_eq!(shown + rest(denied.message.lines().last().unwrap()), 301);

    let record = &server.records()[0];
    let findings = items(&record["findings"]);
    assert!(findings.len() <= 100 && findings.iter().any(|finding| finding["rule"] == "snippets"));
    assert_eq!(record["omittedFindings"], 301 - findings.len());

    let warned = Server::with_policy("maxMode: warn").validate(&create(&object));
    warned.assert_allowed();
    let (last, shown) = warned.warnings.split_last().unwrap();
    assert_eq!(shown.len() + rest(last), 301);
}

#[test]
fn the_rest_of_a_denial_counts_no_findings_of_other_modes() {
    let mut object = with_paths((0..300).map(|n| format!("/{n};")));
    object["metadata"]["annotations"] = json!({SNIPPET: "x"});
    let denied = Server::with_policy("rules: {safe-path: {mode: audit}}").validate(&create(&object));
    denied.assert_denied_by("snippets");
    assert!(!denied.message.contains("more finding"), "{}", denied.message);
}

fn assert_plain(value: &Value) {
    match value {
        Value::String(text) => assert!(!text.contains(|c: char| c.is_control() || c == '\u{202e}'), "{text:?}"),
        Value::Array(items) => items.iter().for_each(assert_plain),
        Value::Object(members) => members.values().for_each(assert_plain),
        _ => {}
    }
}

#[test]
fn hostile_text_stays_text() {
    const HOSTILE: &str = "evil\u{1b}[2J\u{9b}\u{202e}\r\nFORGED";
    let mut object = with_paths([format!("/{HOSTILE}")]);
    object["spec"]["rules"][0]["host"] = HOSTILE.into();
    object["spec"]["ingressClassName"] = HOSTILE.into();
    object["spec"]["tls"] = json!([{"hosts": [HOSTILE], "secretName": HOSTILE}]);
    object["spec"][HOSTILE] = HOSTILE.into();
    object["metadata"] = json!({"name": HOSTILE, "namespace": HOSTILE, "labels": {HOSTILE: HOSTILE}, "annotations": {
        format!("nginx.ingress.kubernetes.io/{HOSTILE}"): "x", "nginx.ingress.kubernetes.io/auth-url": HOSTILE,
    }});
    let mut review = create(&object);
    review["request"]["userInfo"] = json!({"username": HOSTILE, "groups": [HOSTILE]});

    for mode in ["deny", "warn"] {
        let server = Server::with_policy(&format!("{{preset: strict, maxMode: {mode}}}"));
        let answer = server.validate(&review);
        let told = [answer.message, answer.warnings.join("\n")].concat();
        assert_has(&told, r"evil\u{1b}[2J");
        assert!(!told.contains("\nFORGED") && !told.contains('\u{202e}'));
        for place in ["uid", "operation", "kind/kind", "kind/group", "kind/version"] {
            let mut review = review.clone();
            *review.pointer_mut(&format!("/request/{place}")).unwrap() = HOSTILE.into();
            server.validate(&review);
        }
        assert_eq!(server.connect().post("/validate", json!({"request": HOSTILE}).to_string()).unwrap().code, 400);

        let records = server.records();
        assert_eq!(records.len(), 7);
        records.iter().for_each(assert_plain);
        for file in ["stdout", "stderr"] {
            let text = fs::read_to_string(server.folder.path(file)).unwrap();
            text.split('\n').for_each(|line| assert_plain(&line.into()));
            assert!(!text.contains("\nFORGED"));
        }
        assert!(!server.admin("/metrics").text.contains("evil"));
    }
}
