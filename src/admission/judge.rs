//! Turns a review into a subject, and asks the policy.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Operation, Phase, Review, Verdict};
use crate::hosts::{Conflict, Facts, Holder};
use crate::ingress::{Ingress, Version};
use crate::json::{self, Field, Json};
use crate::policy::{Caller, Origin, Policy, Subject};
use crate::text::{Plain, Quoted};

/// A verdict, with what a reservation needs. It owns all that it holds, so that the parsed object
/// need not be kept while the ledger is consulted.
#[derive(Default)]
pub struct Judged {
    pub verdict: Verdict,
    pub uid: String,
    /// The stored object's resourceVersion; 0 on create.
    pub base: u64,
    pub old_holder: Option<Holder>,
    /// The policy reads labels of a namespace that is not known.
    pub lacks_namespace: bool,
}

impl From<Verdict> for Judged {
    fn from(verdict: Verdict) -> Self {
        Judged { verdict, ..Judged::default() }
    }
}

/// The parts of an object that can be had at any size.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline<'a> {
    #[serde(borrow)]
    metadata: OutlineMetadata<'a>,
    spec: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OutlineMetadata<'a> {
    name: &'a str,
    resource_version: &'a str,
    labels: Option<&'a RawValue>,
    annotations: Option<&'a RawValue>,
}

impl<'a> Outline<'a> {
    fn of(object: Option<&'a str>) -> Option<Outline<'a>> {
        serde_json::from_str(object?).ok()
    }

    /// The API server writes equal values as equal text.
    fn configuration(&self) -> [Option<&'a str>; 3] {
        [self.spec, self.metadata.labels, self.metadata.annotations].map(|part| part.map(RawValue::get))
    }
}

pub fn judge(
    review: &Review,
    phase: Phase,
    policy: &Policy,
    facts: &Facts,
    now: Timestamp,
    late: &[Conflict],
) -> Judged {
    let mut judged = judge_write(review, phase, policy, facts, now, late).unwrap_or_else(Judged::from);
    if judged.verdict.name.is_empty() {
        // Deleting a collection names no object in the request.
        let stored = || Outline::of(review.old_object).map(|old| old.metadata.name);
        judged.verdict.name = Plain(review.name.as_str().or_else(stored).unwrap_or_default()).to_string();
    }
    judged
}

/// `Err` is a verdict reached without the policy's rules.
#[expect(clippy::result_large_err, reason = "both sides hold a verdict")]
fn judge_write(
    review: &Review,
    phase: Phase,
    policy: &Policy,
    facts: &Facts,
    now: Timestamp,
    late: &[Conflict],
) -> Result<Judged, Verdict> {
    let (version, text) = written_ingress(review)?;
    let old_text = review.old_object.filter(|_| review.operation() == Operation::Update);
    let is_left_alone = || {
        let configuration = |text| Outline::of(text).map(|outline| outline.configuration());
        configuration(old_text).is_some_and(|old| configuration(Some(text)) == Some(old))
    };
    if review.sub_resource.text() == "status" && (phase == Phase::Mutate || is_left_alone()) {
        return Err(Verdict::default());
    }
    let object = review.take_tree().map_err(|error| match phase {
        _ if !error.is_limit() => Verdict::error(format!("request.object cannot be read: {error}")),
        Phase::Validate if !is_left_alone() => {
            let refusal = policy.refusal(Field::default(), format!("the object is past a limit: {error}"));
            Verdict { decision: refusal.into(), ..Verdict::default() }
        }
        _ => Verdict::default(),
    })?;
    // A stored object past the limits excuses nothing, but can be replaced by one within them.
    let old = old_text.and_then(|text| Json::parse(text).ok());
    let groups: Vec<&str> = review.groups().collect();
    let metadata = object.get("metadata");
    let subject = Subject {
        version,
        sent_as: version_of(&review.request_kind).unwrap_or(version),
        object: &object,
        old: old.as_ref(),
        namespace: review.namespace.as_str().unwrap_or(metadata.get("namespace").text()),
        caller: Some(Caller { user: review.user(), groups: &groups }),
        origin: Origin::ApiServer,
    };
    let name = metadata.get("name").as_str().unwrap_or(metadata.get("generateName").text());
    let mut judged = Judged::from(Verdict { name: Plain(name).to_string(), ..Verdict::default() });
    judged.lacks_namespace = policy.reads_namespace_labels() && !facts.namespaces.contains(subject.namespace);
    match phase {
        Phase::Mutate => {
            judged.verdict.patch =
                policy.with_defaults(&subject, facts, now).map_or(Vec::new(), |after| json::diff(&object, &after));
            judged.verdict.decision.holder = Holder::of(&Ingress::read(&object, version), subject.namespace, 0);
        }
        Phase::Validate => {
            judged.verdict.decision = policy.decide_with(&subject, facts, now, late);
            judged.uid = metadata.get("uid").text().into();
            if let Some(old) = old.as_ref().map(|old| Ingress::read(old, version)) {
                judged.base = old.resource_version();
                judged.old_holder = Some(Holder::of(&old, subject.namespace, 0));
            } else if let Some(old) = Outline::of(old_text) {
                judged.base = old.metadata.resource_version.parse().unwrap_or(0);
            }
        }
    }
    Ok(judged)
}

/// The version and text of the Ingress that the review creates or updates.
#[expect(clippy::result_large_err, reason = "the caller returns it as it is")]
fn written_ingress<'a>(review: &Review<'a>) -> Result<(Version, &'a str), Verdict> {
    if let Some(fault) = &review.fault {
        return Err(Verdict::error(fault));
    }
    match review.operation.text() {
        "CREATE" | "UPDATE" => {}
        "DELETE" | "CONNECT" => return Err(Verdict::default()),
        other => {
            return Err(Verdict::error(format!(
                "request.operation is {}, not CREATE, UPDATE, DELETE or CONNECT",
                Quoted(other)
            )));
        }
    }
    let part = |name| review.kind.get(name).text();
    let version = version_of(&review.kind).ok_or_else(|| match (part("kind"), part("group")) {
        ("", _) => Verdict::error("request.kind names no kind"),
        ("Ingress", "extensions" | "networking.k8s.io") => {
            Verdict::error(format!("version {} of Ingress is unknown", Quoted(part("version"))))
        }
        (kind, group) => {
            let notice = format!(
                "ingress-guard judges only Ingresses, but was sent {} of group {}",
                Quoted(kind),
                Quoted(group)
            );
            Verdict { notice: Some(notice), ..Verdict::default() }
        }
    })?;
    let text = review.object.filter(|text| text.starts_with('{'));
    Ok((version, text.ok_or_else(|| Verdict::error("request.object is not an object"))?))
}

fn version_of(kind: &Json) -> Option<Version> {
    Version::of(kind.get("group").text(), kind.get("version").text()).filter(|_| kind.get("kind").text() == "Ingress")
}
