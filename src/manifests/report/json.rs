//! The report as one JSON object.

use std::io::{self, Write};

use serde::Serialize;

use super::{Finding, HostConflict, Located, Migration, OverrideUse, PolicyUsed, Problem, Report, StaleEntry, Verdict};
use crate::json::PatchOp;

#[derive(Serialize)]
struct Root<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    policy: Option<&'a PolicyUsed>,
    results: Vec<Entry<'a>>,
    errors: Vec<Remark<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<Remark<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conflicts: Option<&'a [HostConflict]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    overrides: Option<&'a OverrideUse>,
    #[serde(rename = "staleHosts", skip_serializing_if = "<[_]>::is_empty")]
    stale_entries: &'a [StaleEntry],
    #[serde(skip_serializing_if = "Option::is_none")]
    migration: Option<&'a Migration>,
}

#[derive(Serialize)]
struct Entry<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    template: Option<&'a str>,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
    allowed: bool,
    findings: Vec<Placed<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<usize>,
    patch: &'a [PatchOp],
}

#[derive(Serialize)]
struct Placed<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
}

#[derive(Serialize)]
struct Remark<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
    message: &'a str,
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let root = Root {
        policy: report.policy.as_ref(),
        stale_entries: report.survey.as_ref().map_or(&[], |survey| &survey.stale_entries),
        results: report.results.iter().map(entry).collect(),
        errors: report.errors.iter().map(remark).collect(),
        notes: report.notes.iter().map(remark).collect(),
        conflicts: report.survey.as_ref().map(|survey| &*survey.conflicts),
        overrides: report.survey.as_ref().and_then(|survey| survey.overrides.as_ref()),
        migration: report.migration.as_ref(),
    };
    let mut text = serde_json::to_vec(&root)?;
    text.push(b'\n');
    out.write_all(&text)
}

fn entry(verdict: &Verdict) -> Entry<'_> {
    Entry {
        file: verdict.file(),
        line: verdict.origin.as_ref().map(|(_, line)| *line),
        template: verdict.template(),
        kind: verdict.kind.name,
        namespace: &verdict.namespace,
        name: &verdict.name,
        label: verdict.label.as_deref(),
        allowed: verdict.allowed,
        findings: verdict.findings.iter().map(placed).collect(),
        omitted: (verdict.omitted > 0).then_some(verdict.omitted),
        patch: &verdict.patch,
    }
}

fn placed(located: &Located) -> Placed<'_> {
    let (line, column) = located.position().map(|at| (at.line, at.column)).unzip();
    Placed { finding: &located.finding, fingerprint: located.fingerprint.as_deref(), line, column }
}

fn remark(problem: &Problem) -> Remark<'_> {
    let (line, column) = problem.position.map(|at| (at.line, at.column)).unzip();
    Remark { file: problem.file.as_deref(), line, column, message: &problem.message }
}
