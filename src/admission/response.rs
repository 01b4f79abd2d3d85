//! Writes the answer to an AdmissionReview.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::{Review, Verdict};
use crate::policy::{Finding, Mode, fair_share};
use crate::text::{self, Plain};

const FINDINGS_IN_MESSAGE: usize = 20;
/// Past 4096 in all, the API server cuts every warning short.
const WARNING_BYTES: usize = 3900;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    api_version: &'a str,
    kind: &'a str,
    response: Response<'a>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit_annotations: Option<AuditAnnotations>,
}

/// Always 403: on a 409 or 422, `kubectl apply --force` deletes the live Ingress.
#[derive(Serialize)]
struct Status {
    code: u16,
    reason: &'static str,
    message: String,
}

impl Status {
    fn forbidden(message: String) -> Status {
        Status { code: 403, reason: "Forbidden", message }
    }
}

#[derive(Serialize)]
struct AuditAnnotations {
    verdict: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    rules: String,
}

pub fn respond(review: &Review, verdict: &Verdict) -> Vec<u8> {
    let allowed = verdict.allowed();
    let patch = (allowed && !verdict.patch.is_empty()).then(|| BASE64_STANDARD.encode(to_json(&verdict.patch)));
    let response = Response {
        uid: &review.envelope.uid,
        allowed,
        status: (!allowed).then(|| Status::forbidden(denial(review, verdict))),
        patch_type: patch.is_some().then_some("JSONPatch"),
        patch,
        warnings: warnings(verdict),
        audit_annotations: Some(AuditAnnotations {
            verdict: if allowed { "allowed" } else { "denied" },
            rules: rule_ids(verdict.decision.findings.iter()).join(","),
        }),
    };
    enveloped(review, response)
}

/// For a call that is about no route.
pub fn respond_plainly(review: &Review, refusal: Option<String>, warning: Option<String>) -> Vec<u8> {
    let (uid, allowed, status) = (&*review.envelope.uid, refusal.is_none(), refusal.map(Status::forbidden));
    enveloped(review, Response { uid, allowed, status, warnings: Vec::from_iter(warning), ..Response::default() })
}

fn enveloped(review: &Review, response: Response) -> Vec<u8> {
    to_json(&Answer { api_version: review.envelope.api_version, kind: "AdmissionReview", response })
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    let mut json = Vec::with_capacity(1024);
    serde_json::to_writer(&mut json, value).expect("every key is a string");
    json
}

/// A rule's findings lie together.
fn rule_ids<'f>(findings: impl Iterator<Item = &'f Finding>) -> Vec<&'f str> {
    let mut ids: Vec<&str> = findings.map(|finding| &*finding.rule).collect();
    ids.dedup();
    ids
}

fn denial(review: &Review, verdict: &Verdict) -> String {
    if let Some(error) = &verdict.error {
        return format!("ingress-guard could not judge this request: {error}");
    }
    let denials: Vec<&Finding> =
        verdict.decision.findings.iter().filter(|finding| finding.mode == Mode::Deny).collect();
    let rules = rule_ids(denials.iter().copied()).len();
    let (kind, namespace) = (Plain(review.kind_name()), Plain(review.namespace.text()));
    let mut message = String::with_capacity(512);
    let _ = write!(message, "{kind} {namespace}/{} breaks {}:", verdict.name, text::count(rules, "rule"));
    let shown = fair_share(&denials, FINDINGS_IN_MESSAGE);
    for Finding { rule, field, message: text, help, .. } in &shown {
        let _ = write!(message, "\n- {field}: {text} [{rule}]\n  {help}");
    }
    // A rule that had findings omitted has more kept than a message shows.
    match denials.len() - shown.len() {
        0 => message,
        rest => format!(
            "{message}\n... and {}",
            text::count(rest + verdict.decision.omitted_in(Mode::Deny), "more finding")
        ),
    }
}

fn warnings(verdict: &Verdict) -> Vec<String> {
    let mut warnings: Vec<String> = verdict.notice.iter().cloned().collect();
    let waived = verdict.error.iter().filter(|_| verdict.is_error_waived);
    warnings.extend(waived.map(|error| format!("ingress-guard admitted this request without judging it: {error}")));
    let (mut room, mut rest) = (WARNING_BYTES, 0);
    for Finding { rule, field, message, help, existing, .. } in
        verdict.decision.findings.iter().filter(|finding| finding.mode == Mode::Warn)
    {
        let note = if *existing { " (already stored)" } else { "" };
        let warning = format!("{field}: {message}{note} [{rule}] {help}");
        match room.checked_sub(warning.len()) {
            Some(left) => {
                room = left;
                warnings.push(warning);
            }
            None => rest += 1,
        }
    }
    if rest > 0 {
        warnings
            .push(format!("... and {}", text::count(rest + verdict.decision.omitted_in(Mode::Warn), "more finding")));
    }
    warnings
}
