//! One call as one line of JSON. It holds no object and no snippet, since annotations can hold credentials.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::Unnumbered;
use crate::admission::{Phase, Review, Verdict};
use crate::controllers::annotations;
use crate::edits::{Edit, Edits};
use crate::json::PatchOp;
use crate::model::Claimant;
use crate::policy::{Finding, Mode, Policy, fair_share};
use crate::text::Plain;

/// Of findings, hosts, groups and patch operations, each.
const LISTED: usize = 100;

pub struct Call<'a, 'body> {
    pub time: Timestamp,
    pub phase: Phase,
    pub peer: &'a str,
    pub review: &'a Review<'body>,
    pub verdict: &'a Verdict,
    pub policy: &'a Policy,
    pub duration: Duration,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    time: Timestamp,
    phase: Phase,
    uid: Plain<'a>,
    operation: Plain<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sub_resource: Option<Plain<'a>>,
    dry_run: bool,
    user: Plain<'a>,
    groups: Vec<Plain<'a>>,
    peer: &'a str,
    api_version: Plain<'a>,
    kind: Plain<'a>,
    namespace: Plain<'a>,
    name: &'a str,
    #[serde(flatten)]
    hosts: Hosts<'a>,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    findings: Vec<&'a Finding>,
    #[serde(skip_serializing_if = "is_zero")]
    omitted_findings: usize,
    patch: Vec<PatchOp>,
    #[serde(skip_serializing_if = "is_zero")]
    omitted_patch_operations: usize,
    policy: &'a str,
    duration_micros: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_mode: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    object_uid: Option<Plain<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_resource_version: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checksum: Option<u16>,
    #[serde(flatten)]
    changes: Changes<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hosts<'a> {
    hosts: Vec<Plain<'a>>,
    #[serde(skip_serializing_if = "is_zero")]
    omitted_hosts: usize,
}

impl Hosts<'_> {
    pub fn of(claimant: &Claimant) -> Hosts<'_> {
        let claims = claimant.claims_by_domain().into_iter().filter(|claim| !claim.host.is_empty());
        let hosts: Vec<_> = claims.take(LISTED).map(|claim| Plain(&claim.host)).collect();
        Hosts { omitted_hosts: claimant.hosts().count() + claimant.detail.digested.len() - hosts.len(), hosts }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Changes<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    removed_hosts: Vec<Plain<'a>>,
    #[serde(skip_serializing_if = "is_zero")]
    omitted_removed_hosts: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<&'a [Edit]>,
    #[serde(skip_serializing_if = "is_zero")]
    omitted_changes: usize,
}

impl<'a> Changes<'a> {
    pub fn new(removed_hosts: &'a [Arc<str>], edits: Option<&'a Edits>) -> Changes<'a> {
        Changes {
            removed_hosts: removed_hosts.iter().take(LISTED).map(|host| Plain(host)).collect(),
            omitted_removed_hosts: removed_hosts.len().saturating_sub(LISTED),
            changes: edits.map(|edits| &edits.listed[..]),
            omitted_changes: edits.map_or(0, |edits| edits.omitted),
        }
    }
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl Call<'_, '_> {
    pub fn record(&self) -> Unnumbered {
        let Call { review, verdict, .. } = self;
        let Verdict { decision, effect, .. } = verdict;
        let api_version = match review.kind.get("group").text() {
            "" => review.kind.get("version").text().into(),
            group => [group, review.kind.get("version").text()].join("/"),
        };
        let findings = fair_share(&decision.findings, LISTED);
        Unnumbered::new(&Record {
            time: self.time,
            phase: self.phase,
            uid: Plain(&review.envelope.uid),
            operation: Plain(review.operation.text()),
            sub_resource: review.sub_resource.as_str().map(Plain),
            dry_run: review.dry_run,
            user: Plain(review.user()),
            groups: review.groups().take(LISTED).map(Plain).collect(),
            peer: self.peer,
            api_version: Plain(&api_version),
            kind: Plain(review.kind.get("kind").text()),
            namespace: Plain(review.namespace.text()),
            name: &verdict.name,
            hosts: Hosts::of(&decision.claimant),
            allowed: verdict.allowed(),
            error: verdict.error.as_deref(),
            omitted_findings: decision.findings.len() - findings.len() + decision.omitted(),
            findings,
            patch: verdict.patch.iter().take(LISTED).map(|op| without_snippets(op.clone(), self.policy)).collect(),
            omitted_patch_operations: verdict.patch.len().saturating_sub(LISTED),
            policy: self.policy.hash(),
            duration_micros: self.duration.as_micros() as u64,
            max_mode: (!self.policy.may_deny()).then(|| self.policy.max_mode()),
            object_uid: (!effect.object_uid.is_empty()).then(|| Plain(&effect.object_uid)),
            old_resource_version: review.old_object.as_ref().map(|old| old.resource_version),
            checksum: effect.checksum,
            changes: Changes::new(&effect.removed_hosts, effect.edits.as_ref()),
        })
    }
}

/// The policy may default a snippet.
fn without_snippets(mut op: PatchOp, policy: &Policy) -> PatchOp {
    fn redact(key: &str, value: &mut Value, prefix: &str) {
        match value {
            Value::Object(members) => members.iter_mut().for_each(|(key, value)| redact(key, value, prefix)),
            Value::String(text) if annotations::is_snippet(key, prefix) => *text = "(snippet)".into(),
            _ => {}
        }
    }
    if let PatchOp::Add { path, value } = &mut op {
        let key = path.strip_prefix("/metadata/annotations/").unwrap_or_default().replace("~1", "/");
        redact(&key, value, policy.nginx_prefix());
    }
    op
}
