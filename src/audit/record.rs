//! One call as one line of JSON. It holds no object and no snippet, since annotations can hold credentials.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::draft::Draft;
use crate::admission::{Phase, Review, Verdict};
use crate::controllers::annotations;
use crate::edits::Edits;
use crate::json::PatchOp;
use crate::model::Claimant;
use crate::policy::{Mode, Policy, fair_share};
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

impl Call<'_, '_> {
    pub fn record(&self) -> Draft {
        let (Call { review, verdict, policy, .. }, mut record) = (self, Draft::new());
        record.value("time", self.time);
        record.value("phase", self.phase);
        record.text("uid", &review.envelope.uid);
        record.text("operation", review.operation.text());
        record.value_if("subResource", review.sub_resource.as_str().map(Plain));
        record.value("dryRun", review.dry_run);
        record.text("user", review.user());
        record.texts("groups", review.groups().take(LISTED));
        record.text("peer", self.peer);

        let [group, version] = ["group", "version"].map(|key| review.kind.get(key).text());
        record.text("apiVersion", &[group, if group.is_empty() { "" } else { "/" }, version].concat());
        record.text("kind", review.kind_name());
        record.text("namespace", review.namespace.text());
        record.value("name", &verdict.name);
        let Verdict { decision, patch, effect, .. } = verdict;
        add_hosts(&mut record, &decision.claimant);

        record.value("allowed", verdict.allowed());
        record.value_if("error", verdict.error.as_ref());
        let findings = fair_share(&decision.findings, LISTED);
        record.value("findings", &findings);
        record.omitted("omittedFindings", decision.findings.len() - findings.len() + decision.omitted());
        let listed: Vec<_> = patch.iter().take(LISTED).map(|op| without_snippets(op.clone(), policy)).collect();
        record.value("patch", listed);
        record.omitted("omittedPatchOperations", patch.len().saturating_sub(LISTED));
        record.text("policy", policy.hash());
        record.value("durationMicros", self.duration.as_micros() as u64);
        record.value_if("maxMode", Some(verdict.max_mode(policy)).filter(|cap| *cap != Mode::Deny));

        if !effect.object_uid.is_empty() {
            record.text("objectUid", &effect.object_uid);
        }
        record.value_if("oldResourceVersion", review.old_object.as_ref().map(|old| old.resource_version));
        record.value_if("checksum", effect.checksum);
        add_edits(&mut record, &effect.removed_hosts, effect.edits.as_ref());
        record
    }
}

pub(super) fn add_hosts(record: &mut Draft, claimant: &Claimant) {
    let claims = claimant.claims_by_domain().into_iter().filter(|claim| !claim.host.is_empty());
    record.texts("hosts", claims.take(LISTED).map(|claim| &*claim.host));
    record.omitted("omittedHosts", claimant.hosts().count().saturating_sub(LISTED) + claimant.detail.digested.len());
}

pub(super) fn add_edits(record: &mut Draft, removed_hosts: &[Arc<str>], edits: Option<&Edits>) {
    if !removed_hosts.is_empty() {
        record.texts("removedHosts", removed_hosts.iter().take(LISTED).map(|host| &**host));
        record.omitted("omittedRemovedHosts", removed_hosts.len().saturating_sub(LISTED));
    }
    let Some(edits) = edits else { return };
    record.objects("changes", &edits.listed, |record, edit| {
        record.value("what", edit.what);
        record.value("action", edit.action);
        for (key, text) in [("name", &edit.name), ("before", &edit.before), ("after", &edit.after)] {
            if !text.is_empty() {
                record.text(key, text);
            }
        }
    });
    record.omitted("omittedChanges", edits.omitted);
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
