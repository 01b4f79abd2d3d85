//! SARIF 2.1.0, for code scanning services and editors.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Located, Problem, Report, Severity, Verdict};
use crate::policy::LIMITS;
use crate::text::Plain;
use crate::yaml::Position;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let findings = || report.results.iter().flat_map(|verdict| verdict.findings.iter().map(move |one| (verdict, one)));
    let rules: BTreeSet<&str> = findings().map(|(_, one)| &*one.finding.rule).collect();
    let errors = report.errors.iter().map(|problem| notification("error", problem));
    let notes = report.notes.iter().map(|problem| notification("note", problem));
    let mut run = json!({
        "tool": {"driver": {
            "name": env!("CARGO_PKG_NAME"),
            "version": env!("CARGO_PKG_VERSION"),
            "rules": rules.into_iter().map(rule).collect::<Value>(),
        }},
        "invocations": [{
            "executionSuccessful": report.errors.is_empty(),
            "toolExecutionNotifications": errors.chain(notes).collect::<Value>(),
        }],
        "columnKind": "unicodeCodePoints",
    });
    run["results"] = findings().map(|(verdict, located)| result(verdict, located)).collect();
    let mut log = json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0"});
    log["runs"] = Value::Array(vec![run]);
    writeln!(out, "{log:#}")
}

fn rule(id: &str) -> Value {
    let help = if id.starts_with("schema/") {
        "A schema of the policy. See its entry under `schemas`.".to_owned()
    } else if id == LIMITS {
        "The object is too large to be judged.".to_owned()
    } else {
        format!("Run `ingress-guard explain {id}` for the reason, the options and examples.")
    };
    json!({"id": id, "help": {"text": help}})
}

fn result(verdict: &Verdict, located: &Located) -> Value {
    let level = match located.severity() {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    let mut place = verdict.file().map_or_else(|| json!({}), |file| location(file, located.position()));
    let name = format!("{}/{}", Plain(&verdict.namespace), Plain(&verdict.name));
    place["logicalLocations"] = json!([{"fullyQualifiedName": name, "kind": "resource"}]);
    json!({
        "ruleId": located.finding.rule,
        "level": level,
        "message": message(&verdict.describe(located)),
        "locations": [place],
        "properties": {"kind": verdict.kind.name},
    })
}

fn notification(level: &str, problem: &Problem) -> Value {
    let locations: Value = problem.file.iter().map(|file| location(file, problem.position)).collect();
    json!({"level": level, "message": message(&problem.message), "locations": locations})
}

/// Viewers would read `[text](target)` in a user's value as a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

fn location(file: &str, position: Option<Position>) -> Value {
    let mut physical = json!({"artifactLocation": {"uri": uri(file)}});
    if let Some(Position { line, column }) = position {
        physical["region"] = json!({"startLine": line, "startColumn": column});
    }
    json!({"physicalLocation": physical})
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match char::from(byte) {
        std::path::MAIN_SEPARATOR => "/".to_owned(),
        c if c.is_ascii_alphanumeric() || "-._~/".contains(c) => c.to_string(),
        _ => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &path.bytes().map(encode).collect::<String>()
}
