//! Turns a review into a subject, and asks the policy.

use std::cell::OnceCell;

use jiff::Timestamp;
use serde_json::json;

use super::{Effect, Phase, Review, Verdict};
use crate::edits::Outline;
use crate::hosts::ledger::Request;
use crate::hosts::{Facts, Index};
use crate::json::{self, Json};
use crate::kinds::{Families, Kind, Type};
use crate::model::{Metadata, Old};
use crate::policy::{Caller, Origin, Policy, Subject};
use crate::text::{Plain, Quoted};

/// A verdict, with what a reservation needs. It owns all that it holds, so that the parsed object
/// need not be kept while the ledger is consulted.
#[derive(Default)]
pub struct Judged {
    pub verdict: Verdict,
    /// `None` where the write needs no reservation.
    pub request: Option<Request>,
    /// The policy reads labels of a namespace that is not known.
    pub lacks_namespace: bool,
}

impl From<Verdict> for Judged {
    fn from(verdict: Verdict) -> Self {
        Judged { verdict, ..Judged::default() }
    }
}

/// A stored object past the limits excuses nothing, but can be replaced by one within them.
struct OldObject<'a> {
    outline: Option<&'a Outline<'a>>,
    json: OnceCell<Option<Json<'a>>>,
}

impl Old for OldObject<'_> {
    fn json(&self) -> Option<&Json<'_>> {
        self.json.get_or_init(|| Json::parse(self.outline?.text).ok()).as_ref()
    }

    fn resource_version(&self) -> u64 {
        self.outline.map_or(0, |old| old.resource_version)
    }
}

pub struct Judge<'a> {
    pub phase: Phase,
    pub policy: &'a Policy,
    pub facts: &'a Facts,
    /// The ledger's reservations, once it has found a conflict.
    pub pending: Option<&'a Index>,
    pub now: Timestamp,
    /// There is a ledger to ask.
    pub reserves: bool,
}

/// What a review turns out to be.
enum Call {
    /// It creates or updates an object that is judged.
    Write(Type),
    Delete,
    Connect,
    /// With the warning that says so.
    OfAnotherKind(String),
    Malformed(String),
}

impl Judge<'_> {
    pub fn judge(&self, review: &Review) -> Judged {
        let mut judged = match self.classify(review) {
            Call::Write(shape) => self.judge_write(review, shape),
            Call::Delete => self.judge_delete(review, type_of(&review.kind)).into(),
            Call::Connect => Verdict::allow().into(),
            Call::OfAnotherKind(notice) => Verdict { notice: Some(notice), ..Verdict::allow() }.into(),
            Call::Malformed(reason) => Verdict::error(reason).into(),
        };
        if judged.verdict.name.is_empty() {
            judged.verdict.name = Plain(review.name.text()).to_string();
        }
        judged
    }

    fn classify(&self, review: &Review) -> Call {
        if let Some(fault) = &review.fault {
            return Call::Malformed(fault.clone());
        }
        match review.operation.text() {
            "CREATE" | "UPDATE" => {}
            "DELETE" => return Call::Delete,
            "CONNECT" => return Call::Connect,
            other => {
                let operation = Quoted(other);
                return Call::Malformed(format!(
                    "request.operation is {operation}, not CREATE, UPDATE, DELETE or CONNECT"
                ));
            }
        }
        let Some(shape) = type_of(&review.kind).filter(|shape| self.is_judged(shape.kind)) else {
            return self.unjudged(&review.kind);
        };
        match review.object.filter(|text| text.starts_with('{')) {
            Some(_) => Call::Write(shape),
            None => Call::Malformed("request.object is not an object".into()),
        }
    }

    /// A replica also follows a kind that others judge, while the policy that lists it is on its way.
    fn is_judged(&self, kind: &Kind) -> bool {
        self.policy.families().include(kind) || self.facts.index.follows(kind.name)
    }

    fn unjudged(&self, written: &Json) -> Call {
        let [group, version, kind] = ["group", "version", "kind"].map(|part| written.get(part).text());
        let sent = format!("{} of group {}", Quoted(kind), Quoted(group));
        match (kind, group) {
            ("", _) => Call::Malformed("request.kind names no kind".into()),
            ("Ingress", "extensions" | "networking.k8s.io") if type_of(written).is_none() => {
                Call::Malformed(format!("version {} of Ingress is unknown", Quoted(version)))
            }
            _ if *self.policy.families() == Families::default() => {
                Call::OfAnotherKind(format!("ingress-guard judges only Ingresses, but was sent {sent}"))
            }
            _ => Call::OfAnotherKind(format!("ingress-guard was sent {sent}, which is not among the policy's kinds")),
        }
    }

    fn judge_write(&self, review: &Review, shape: Type) -> Judged {
        let is_left_alone = || review.updated().is_some_and(|old| old.configures_the_same_as(review.outline()));
        if review.sub_resource.text() == "status" && (self.phase == Phase::Mutate || is_left_alone()) {
            return Verdict::allow().into();
        }
        let (object, excess) = match review.take_tree() {
            Ok(object) => (object, None),
            Err(error) if !error.is_limit() => {
                return Verdict::error(format!("request.object cannot be read: {error}")).into();
            }
            Err(_) if self.phase == Phase::Mutate || is_left_alone() => return Verdict::allow().into(),
            Err(error) => (Json::from(&json!({"metadata": {"name": review.name.text()}})), Some(error)),
        };
        let old = OldObject { outline: review.updated(), json: OnceCell::new() };
        let (metadata, groups) = (Metadata::of(&object), review.groups().collect::<Vec<_>>());
        let subject = Subject {
            shape,
            sent_as: type_of(&review.request_kind).unwrap_or(shape),
            object: &object,
            old: &old,
            namespace: review.namespace.as_str().unwrap_or(metadata.namespace()),
            caller: Some(Caller { user: review.user(), groups: &groups }),
            origin: Origin::ApiServer,
        };
        let lacks_namespace = self.policy.reads_namespaces() && !self.facts.namespaces.contains(subject.namespace);
        if let Some(error) = excess {
            let message = format!("the object is past a limit: {error}");
            let decision = self.policy.refuse_unread(&subject, self.facts, self.now, message);
            let verdict = Verdict { decision, effect: Effect::in_outline(review), ..Verdict::allow() };
            return Judged { verdict, request: None, lacks_namespace };
        }
        let name = Plain(metadata.get("name").as_str().unwrap_or(metadata.generate_name())).text().into();
        let verdict = Verdict { name, ..self.verdict(review, &subject) };
        let request = || self.policy.request(&subject, &verdict.decision, self.facts, review.dry_run);
        Judged { lacks_namespace, request: self.reserves.then(request).flatten(), verdict }
    }

    fn verdict(&self, review: &Review, subject: &Subject) -> Verdict {
        let mut verdict = Verdict::allow();
        match self.phase {
            Phase::Validate => {
                let view = self.policy.view(self.facts).with_pending(self.pending);
                verdict.decision = self.policy.decide(subject, &view, self.now);
                verdict.effect = self.effect_of(review, subject, &verdict.decision.claimant);
            }
            Phase::Mutate => {
                verdict.decision = self.policy.claims_of(subject, self.facts, self.now);
                if verdict.decision.findings.is_empty()
                    && let Some(defaulted) = self.policy.with_defaults(subject, self.facts, self.now)
                {
                    verdict.patch = json::diff(subject.object, &defaulted);
                }
            }
        }
        verdict
    }
}

fn type_of(written: &Json) -> Option<Type> {
    Type::of(written.get("group").text(), written.get("version").text(), written.get("kind").text())
}
