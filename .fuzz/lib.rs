//! What the fuzz targets run. The product has no library, so its pure modules are compiled in here.
#![allow(dead_code, unused_imports, reason = "the adapters that use the rest are left out")]

#[path = "../src/admission/mod.rs"]
mod admission;
#[path = "../src/annotations/mod.rs"]
mod annotations;
#[path = "../src/manifests/find.rs"]
mod find;
#[path = "../src/glob.rs"]
mod glob;
#[path = "../src/hosts/mod.rs"]
mod hosts;
#[path = "../src/ingress/mod.rs"]
mod ingress;
#[path = "../src/json/mod.rs"]
mod json;
#[path = "../src/policy/mod.rs"]
mod policy;
#[path = "../src/rules/mod.rs"]
mod rules;
#[path = "../src/schema/mod.rs"]
mod schema;
#[path = "../src/text.rs"]
mod text;
#[path = "../src/yaml/mod.rs"]
mod yaml;

use std::path::Path;
use std::sync::LazyLock;

use jiff::Timestamp;

use admission::{Envelope, Phase, Review};
use hosts::Facts;
use ingress::Version;
use json::Json;
use policy::{Origin, Policy, Sources, Subject};

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    Policy::parse(include_str!("../examples/policies/multi-tenant.yaml"), Path::new(""), &Sources::default()).unwrap()
});

pub fn review(body: &[u8]) {
    Envelope::from_start(body);
    if let Ok(text) = str::from_utf8(body)
        && !text.contains("ieldsV1")
        && !text.contains("$serde_json")
    {
        let ours = Json::parse(text);
        if !ours.as_ref().is_err_and(json::Error::is_limit) {
            assert_eq!(ours.ok().map(|json| json.to_value()), serde_json::from_str(text).ok());
        }
    }
    let Ok(review) = Review::parse(body) else { return };
    for phase in [Phase::Mutate, Phase::Validate] {
        let judged = admission::judge(&review, phase, &POLICY, &Facts::default(), Timestamp::UNIX_EPOCH, &[]);
        let answer: serde_json::Value = serde_json::from_slice(&admission::respond(&review, &judged.verdict)).unwrap();
        assert_eq!(answer["response"]["uid"], *review.envelope.uid);
        answer["response"]["status"]["message"].as_str().unwrap_or_default().split('\n').for_each(assert_plain);
    }
}

pub fn policy(text: &str) {
    // A policy may name any file, and the fuzzer should read none.
    if text.contains("file") {
        return;
    }
    match Policy::parse(text, Path::new("/nonexistent/policy.yaml"), &Sources::default()) {
        Ok(policy) => {
            let manifest = yaml::documents(include_str!("../examples/manifests/good.yaml")).next().unwrap();
            admit(&policy, &manifest.ok().unwrap().value, Version::V1);
        }
        Err(error) => assert_plain(&error.message),
    }
}

pub fn manifest(text: &str) {
    for manifest in find::manifests(text).flatten() {
        if let find::Kind::Ingress(version) = manifest.kind {
            for finding in admit(&POLICY, &manifest.document.value, version) {
                assert!(manifest.document.position(&finding.field).line >= 1);
            }
        }
    }
}

/// The input is a key, a space, and a value.
pub fn annotation(text: &str) {
    let Some((key, value)) = text.split_once(' ').filter(|(_, value)| !value.is_empty()) else { return };
    match annotations::lookup(key, annotations::NGINX_PREFIX) {
        annotations::Lookup::Known(entry) => {
            entry.referenced_namespaces(value);
            if let Err(complaint) = entry.check(value) {
                assert_plain(&(complaint.message + &complaint.help));
            }
        }
        annotations::Lookup::Unknown(unknown) => assert_plain(&unknown.help(key)),
        annotations::Lookup::Foreign => {}
    }
}

fn admit(policy: &Policy, object: &Json, version: Version) -> Vec<policy::Finding> {
    let (facts, now) = (Facts::default(), Timestamp::UNIX_EPOCH);
    let subject = Subject {
        version,
        sent_as: version,
        object,
        old: None,
        namespace: "shop",
        caller: None,
        origin: Origin::Manifest,
    };
    let defaulted = policy.with_defaults(&subject, &facts, now);
    let subject = Subject { object: defaulted.as_ref().unwrap_or(object), ..subject };
    assert_eq!(policy.with_defaults(&subject, &facts, now), None, "a second pass changes nothing");
    let findings = policy.decide(&subject, &facts, now).findings;
    findings.iter().for_each(|finding| assert_plain(&format!("{}{}{}", finding.field, finding.message, finding.help)));
    findings
}

fn assert_plain(text: &str) {
    assert!(!text.contains(char::is_control), "{text:?}");
}
