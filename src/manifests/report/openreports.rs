//! The findings of each namespace as a Report of `openreports.io`, which is what Policy Reporter reads.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Located, Report, Verdict};
use crate::policy::{Finding, Mode};
use crate::text::{Plain, count};

pub const API_VERSION: &str = "openreports.io/v1alpha1";
/// Of each Report, and of the program that it names as its source.
pub const NAME: &str = "ingress-guard";
/// Of a Report's results. etcd takes 1.5 MiB, and `kubectl apply` keeps a copy that may have 256 KiB.
const MOST_BYTES: usize = 200 * 1024;

/// By namespace. They hold no time, so the same findings give the same Report.
pub fn by_namespace(report: &Report) -> BTreeMap<&str, Value> {
    let mut verdicts: BTreeMap<&str, Vec<&Verdict>> = BTreeMap::new();
    for verdict in report.results.iter().filter(|verdict| !verdict.findings.is_empty()) {
        verdicts.entry(&verdict.namespace).or_default().push(verdict);
    }
    verdicts.into_iter().map(|(namespace, verdicts)| (namespace, of_namespace(namespace, &verdicts))).collect()
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let items: Vec<Value> = by_namespace(report).into_values().collect();
    writeln!(out, "{}", json!({"apiVersion": "v1", "kind": "List", "items": items}))
}

fn of_namespace(namespace: &str, verdicts: &[&Verdict]) -> Value {
    let each = verdicts.iter().flat_map(|verdict| verdict.findings.iter().map(move |located| (*verdict, located)));
    let mut findings: Vec<(&Verdict, &Located)> = each.collect();
    // Where not all fit, the mildest are left out.
    findings.sort_by_key(|(_, located)| std::cmp::Reverse((located.finding.mode, located.finding.uncapped_mode)));
    let mut bytes = 0;
    let fits = |result: &Value| {
        bytes += result.to_string().len();
        bytes <= MOST_BYTES
    };
    let results = findings.iter().map(|(verdict, located)| result(verdict, &located.finding));
    let mut results: Vec<Value> = results.take_while(fits).collect();

    let left_out = findings.len() - results.len() + verdicts.iter().map(|verdict| verdict.omitted).sum::<usize>();
    if left_out > 0 {
        let message = format!("This report leaves out {}. Mend the others to see them.", count(left_out, "finding"));
        results.push(json!({"source": NAME, "policy": NAME, "result": "skip", "message": message}));
    }
    let fail = findings.iter().filter(|(_, located)| located.finding.mode == Mode::Deny).count();
    json!({
        "apiVersion": API_VERSION, "kind": "Report",
        "metadata": {"name": NAME, "namespace": namespace, "labels": {"app.kubernetes.io/managed-by": NAME}},
        "source": NAME,
        "summary": {"pass": 0, "fail": fail, "warn": findings.len() - fail, "error": 0, "skip": usize::from(left_out > 0)},
        "results": results,
    })
}

fn result(verdict: &Verdict, Finding { rule, mode, uncapped_mode, field, message, help, .. }: &Finding) -> Value {
    let severity = match uncapped_mode {
        Mode::Deny => "high",
        Mode::Warn => "medium",
        Mode::Audit | Mode::Ignore => "info",
    };
    let (kind, namespace, name) = (verdict.kind, Plain(&verdict.namespace), Plain(&verdict.name));
    json!({
        "source": NAME, "policy": rule, "rule": rule, "severity": severity,
        "result": if *mode == Mode::Deny { "fail" } else { "warn" },
        "message": format!("{field}: {message}. {help}").trim_end(),
        "resources": [{"apiVersion": kind.api_version(kind.versions[0]), "kind": kind.written_name(), "namespace": namespace, "name": name}],
    })
}
