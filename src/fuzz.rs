//! What the fuzz targets run.

use std::path::Path;
use std::sync::LazyLock;

use jiff::Timestamp;

use crate::admission::{self, Envelope, Judge, Phase, Review};
use crate::controllers::annotations;
use crate::json::{self, Json};
use crate::kinds::{self, Type};
use crate::manifests::find;
use crate::policy::{self, Origin, Policy, Sources, Subject};
use crate::yaml;

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let text =
        concat!(include_str!("../examples/policies/multi-tenant.yaml"), "kinds: [ingress, gateway-api, traefik]");
    Policy::parse(text, Path::new(""), &Sources::default()).unwrap()
});

pub fn review(body: &[u8]) {
    Envelope::from_start(body);
    if let Ok(text) = str::from_utf8(body)
        && !text.contains("managedFields")
        && !text.contains("$serde_json")
    {
        let ours = Json::parse(text);
        if !ours.as_ref().is_err_and(json::Error::is_limit) {
            assert_eq!(ours.ok().map(|json| json.to_value()), serde_json::from_str(text).ok());
        }
    }
    let Ok(review) = Review::parse(body) else { return };
    for phase in [Phase::Mutate, Phase::Validate] {
        let judge = Judge {
            phase,
            policy: &POLICY,
            facts: &Default::default(),
            now: Timestamp::UNIX_EPOCH,
            pending: None,
            reserves: true,
        };
        let judged = judge.judge(&review);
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
            admit(&policy, &manifest.ok().unwrap().value, Type::listed(&kinds::ingress::INGRESS));
        }
        Err(error) => assert_plain(&error.message),
    }
}

pub fn manifest(text: &str) {
    for manifest in find::manifests(text, Default::default()).flatten() {
        if let Some(shape) = Type::written_in(&manifest.document.value) {
            for finding in admit(&POLICY, &manifest.document.value, shape) {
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

/// The input is the `match` of a route of Traefik's.
pub fn traefik_match(text: &str) {
    for kind in ["IngressRoute", "IngressRouteTCP"] {
        let spec = serde_json::json!({"routes": [{"match": text}]});
        let object = Json::from(&serde_json::json!({"apiVersion": "traefik.io/v1alpha1", "kind": kind, "spec": spec}));
        admit(&POLICY, &object, Type::written_in(&object).unwrap());
    }
}

fn admit(policy: &Policy, object: &Json, shape: Type) -> Vec<policy::Finding> {
    let (facts, now) = (Default::default(), Timestamp::UNIX_EPOCH);
    let subject = Subject {
        shape,
        sent_as: shape,
        object,
        old: &None,
        namespace: "shop",
        caller: None,
        origin: Origin::Manifest,
    };
    let defaulted = policy.with_defaults(&subject, &facts, now);
    let subject = Subject { object: defaulted.as_ref().unwrap_or(object), ..subject };
    assert_eq!(policy.with_defaults(&subject, &facts, now), None, "a second pass changes nothing");
    let findings = policy.decide(&subject, &policy.view(&facts), now).findings;
    findings.iter().for_each(|finding| assert_plain(&format!("{}{}{}", finding.field, finding.message, finding.help)));
    findings
}

fn assert_plain(text: &str) {
    assert!(!text.contains(char::is_control), "{text:?}");
}
