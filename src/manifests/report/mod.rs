//! The outcome of a `check` or a `scan`, and the formats it is written in.

mod github;
mod json;
mod migration;
pub mod openreports;
mod sarif;
mod table;
mod text;

use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::Context;

use super::input::Source;
use crate::hosts::{HostConflict, StaleEntry};
use crate::json::{Field, PatchOp};
use crate::kinds::Kind;
use crate::policy::{Decision, Finding, Mode, PolicyError};
use crate::text::{Plain, count};
use crate::yaml::{Document, Position, Span};

use migration::Migration;

#[derive(clap::Args)]
pub struct Options {
    /// How to write the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The mildest finding that makes the exit code 1
    #[arg(long, value_enum, value_name = "MODE", default_value_t = FailOn::Deny)]
    fail_on: FailOn,
    /// Exit 1 if nothing was judged
    #[arg(long)]
    fail_on_empty: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
    /// A Report for each namespace that has findings
    Openreports,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum FailOn {
    Deny,
    Warn,
}

#[derive(Default)]
pub struct Report {
    /// Only a scan says.
    pub policy: Option<PolicyUsed>,
    pub results: Vec<Verdict>,
    /// What could not be read.
    pub errors: Vec<Problem>,
    /// What the reader should know, though it changes no verdict.
    pub notes: Vec<Problem>,
    /// Only a scan has one.
    pub survey: Option<Survey>,
    pub migration: Option<Migration>,
    /// Where objects were looked for: `3 files`, `namespace shop`.
    pub scope: String,
    /// What to call one: `Ingress`, or `object` where other kinds are judged too.
    pub noun: &'static str,
}

#[derive(serde::Serialize)]
pub struct PolicyUsed {
    /// In words.
    pub origin: String,
    pub hash: String,
}

/// What a scan says of the cluster as a whole.
pub struct Survey {
    pub conflicts: Vec<HostConflict>,
    /// `None` where the policy has none.
    pub overrides: Option<OverrideUse>,
    pub stale_entries: Vec<StaleEntry>,
    /// The key of a Namespace's label, by which objects are counted.
    pub label: Option<String>,
    /// Single findings are left out of the text.
    pub is_summary: bool,
}

#[derive(Default, serde::Serialize)]
pub struct OverrideUse {
    /// How many objects would be denied with no overrides.
    pub admitted: usize,
    pub unused: Vec<String>,
    pub expired: Vec<String>,
    /// Exceptions that match objects, none of which needs them.
    pub needless: Vec<String>,
}

pub struct Verdict {
    /// The file and the line where the object starts.
    pub origin: Option<(Rc<Source>, usize)>,
    pub kind: &'static Kind,
    pub namespace: String,
    pub name: String,
    /// The value that its Namespace has for [`Survey::label`].
    pub label: Option<String>,
    pub allowed: bool,
    pub findings: Vec<Located>,
    pub omitted: usize,
    pub patch: Vec<PatchOp>,
}

pub struct Located {
    pub finding: Finding,
    pub span: Option<Span>,
    /// Of a denial, for an override's `accept`.
    pub fingerprint: Option<String>,
}

#[derive(Clone)]
pub struct Problem {
    file: Option<String>,
    position: Option<Position>,
    message: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Severity {
    Error,
    Warning,
    Note,
}

impl Report {
    pub fn of_policy_error(error: &PolicyError) -> Report {
        let problem = Problem::in_file(&error.file.to_string_lossy(), error.position, error.message.clone());
        Report { errors: vec![problem], ..Report::default() }
    }

    /// Those of a scan.
    pub fn conflicts(&self) -> &[HostConflict] {
        self.survey.as_ref().map_or(&[], |survey| &survey.conflicts)
    }

    /// As if these were the only rules.
    pub fn keep_only(&mut self, rules: &[String]) {
        for verdict in &mut self.results {
            let before = verdict.findings.len();
            verdict.findings.retain(|located| rules.iter().any(|rule| *rule == located.finding.rule));
            verdict.allowed = !verdict.has(Severity::Error);
            // It is not known whose they were.
            verdict.omitted *= usize::from(verdict.findings.len() == before);
        }
    }

    /// Writes the report to `stream`, and its errors and notes to standard error.
    pub fn finish(&self, options: &Options, stream: impl Write) -> anyhow::Result<ExitCode> {
        let mut out = BufWriter::new(stream);
        let written = self.write(options.format, &mut out).and_then(|()| out.flush());
        // A reader that has seen enough, such as `head`, changes no verdict.
        written.or_else(ignore_closed_pipe).context("cannot write the report")?;

        let warned = |verdict: &Verdict| verdict.has(Severity::Warning) && options.fail_on == FailOn::Warn;
        let failed = self.results.iter().any(|verdict| !verdict.allowed || warned(verdict))
            || (options.fail_on_empty && self.results.is_empty());
        Ok(ExitCode::from(if self.errors.is_empty() { u8::from(failed) } else { 2 }))
    }

    fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        if let Some(PolicyUsed { origin, hash }) = &self.policy {
            let line = format!("Policy {hash}: {origin}.");
            match format {
                Format::Text => writeln!(out, "{line}\n").and_then(|()| out.flush())?,
                Format::Json => {}
                _ => writeln!(io::stderr(), "{line}")?,
            }
        }
        // The runner reads commands from standard error too, and the annotations say the same.
        if format != Format::Github {
            text::write_problems(self, &mut anstream::stderr().lock()).or_else(ignore_closed_pipe)?;
        }
        if self.results.is_empty() && self.errors.is_empty() && matches!(format, Format::Json | Format::Sarif) {
            writeln!(io::stderr(), "{}", self.summary())?;
        }
        match format {
            Format::Text => text::write(self, out),
            Format::Json => json::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Github => github::write(self, out),
            Format::Openreports => openreports::write(self, out),
        }
    }

    fn summary(&self) -> String {
        let total = self.results.len();
        let denied = self.results.iter().filter(|verdict| !verdict.allowed).count();
        let warned = self.results.iter().filter(|verdict| verdict.allowed && verdict.has(Severity::Warning)).count();
        let mut summary = match total {
            0 if self.scope.is_empty() => "Nothing was checked".to_owned(),
            0 => format!("No {} found in {}", self.noun, self.scope),
            _ => format!("{} in {}: {denied} denied, {} admitted", count(total, self.noun), self.scope, total - denied),
        };
        if warned > 0 {
            summary += &format!(" ({warned} with warnings)");
        }
        let capped = self.results.iter().filter(|verdict| verdict.allowed && verdict.would_be_denied()).count();
        if capped > 0 && self.survey.is_some() {
            summary += &format!("; without maxMode, {capped} would be denied");
        }
        if !self.errors.is_empty() {
            summary += &format!("; {} could not be read", count(self.errors.len(), "input"));
        }
        summary + "."
    }
}

pub fn ignore_closed_pipe(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}

impl Verdict {
    pub fn new(kind: &'static Kind, namespace: &str, name: &str, decision: Decision) -> Verdict {
        Verdict {
            origin: None,
            kind,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            label: None,
            allowed: decision.allowed(),
            omitted: decision.omitted(),
            findings: decision.findings.into_iter().map(Located::new).collect(),
            patch: Vec::new(),
        }
    }

    pub fn locate(&mut self, source: Rc<Source>, document: &Document) {
        self.origin = Some((source, document.position(&Field::default()).line));
        for located in &mut self.findings {
            located.span = Some(document.span(&located.finding.field));
        }
    }

    /// Without `maxMode`.
    pub fn would_be_denied(&self) -> bool {
        self.findings.iter().any(|located| located.finding.uncapped_mode == Mode::Deny)
    }

    fn file(&self) -> Option<&str> {
        self.origin.as_ref().map(|(source, _)| &*source.name)
    }

    fn template(&self) -> Option<&str> {
        self.origin.as_ref().and_then(|(source, line)| source.template_at(*line))
    }

    fn has(&self, severity: Severity) -> bool {
        self.findings.iter().any(|located| located.severity() == severity)
    }

    /// A finding in full, for formats that have one text for it.
    fn describe(&self, Located { finding, .. }: &Located) -> String {
        let template = self.template().map(|template| format!(" from {}", Plain(template))).unwrap_or_default();
        format!("{self}{template}: {}: {}\n{}", finding.field, finding.message, finding.help).trim_end().to_owned()
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}/{}", self.kind.name, Plain(&self.namespace), Plain(&self.name))
    }
}

impl Located {
    pub fn new(finding: Finding) -> Located {
        Located { finding, span: None, fingerprint: None }
    }

    fn position(&self) -> Option<Position> {
        self.span.map(Span::position)
    }

    fn severity(&self) -> Severity {
        match self.finding.mode {
            Mode::Deny => Severity::Error,
            Mode::Warn => Severity::Warning,
            Mode::Audit | Mode::Ignore => Severity::Note,
        }
    }
}

impl Problem {
    pub fn new(message: String) -> Self {
        Problem { file: None, position: None, message }
    }

    pub fn in_file(file: &str, position: Option<Position>, message: String) -> Self {
        Problem { file: Some(file.to_owned()), position, message }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.file, self.position) {
            (Some(file), Some(Position { line, column })) => write!(f, "{}:{line}:{column}: ", Plain(file))?,
            (Some(file), None) => write!(f, "{}: ", Plain(file))?,
            (None, _) => {}
        }
        f.write_str(&self.message)
    }
}
