//! Seeded damage to a review never costs the caller a valid answer.

use serde_json::{Value, json};

use super::{Envelope, Judge, Phase, Review, respond};
use crate::policy::testing::policy;

fn pointers(value: &Value, here: &str, all: &mut Vec<String>) {
    all.push(here.to_owned());
    value
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, value)| pointers(value, &format!("{here}/{}", key.replace('/', "~1")), all));
    value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .for_each(|(index, value)| pointers(value, &format!("{here}/{index}"), all));
}

#[test]
fn any_review_with_a_uid_gets_a_verdict_in_plain_text() {
    let policy =
        policy("{preset: strict, defaults: {pathType: Prefix, labels: {a: b}, tls: {secretName: '{name}'}}}").unwrap();
    let mut good: Value = serde_json::from_str(include_str!("../../examples/review.json")).unwrap();
    good["request"]["oldObject"] = good["request"]["object"].clone();
    let odd = [
        json!(null),
        json!(1),
        json!(-1e300),
        json!(""),
        json!("UPDATE"),
        json!("\u{1b}[2J\n"),
        json!([[]]),
        json!({"\u{1b}": {}}),
    ];
    let mut places = Vec::new();
    pointers(&good, "", &mut places);
    for seed in 0..3000 {
        let (mut rng, mut review) = (fastrand::Rng::with_seed(seed), good.clone());
        for _ in 0..rng.usize(1..4) {
            if let Some(value) = review.pointer_mut(&places[rng.usize(..places.len())]) {
                *value = odd[rng.usize(..odd.len())].clone();
            }
        }
        let (body, uid) = (review.to_string(), review["request"]["uid"].as_str().filter(|uid| !uid.is_empty()));
        let Ok(parsed) = Review::parse(body.as_bytes()) else {
            assert_eq!(uid, None, "seed {seed}");
            continue;
        };
        for phase in [Phase::Mutate, Phase::Validate] {
            let (facts, now) = (&Default::default(), jiff::Timestamp::UNIX_EPOCH);
            let verdict =
                Judge { phase, policy: &policy, facts, pending: None, now, reserves: true }.judge(&parsed).verdict;
            let answer: Value = serde_json::from_slice(&respond(&parsed, &verdict)).unwrap();
            let response = &answer["response"];
            assert_eq!(response["uid"].as_str(), uid, "seed {seed}");
            assert_eq!(response["status"]["code"] == 403, response["allowed"] == false, "seed {seed}");
            let warnings = response["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let mut lines = response["status"]["message"].as_str().unwrap_or_default().lines().chain(warnings);
            assert!(!lines.any(|line| line.contains(char::is_control)), "seed {seed}: {response}");
        }
    }
}

#[test]
fn the_uid_is_found_in_the_start_of_a_body() {
    let start =
        br#"{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1beta1","request":{"uid":"a-1","kind":{"gr"#;
    let envelope = Envelope::from_start(start).unwrap();
    assert_eq!((envelope.api_version, &*envelope.uid), ("admission.k8s.io/v1beta1", "a-1"));
    assert!(Envelope::from_start(br#"{"request":{"object":{"uid":"a-1""#).is_none());
}
