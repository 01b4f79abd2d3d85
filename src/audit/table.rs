//! Columns of escaped text, and the table of calls.

use std::io::{self, Write};

use super::read::Record;
use crate::text::Plain;

/// Columns widen as rows arrive, so that a followed log can be printed as it comes.
pub struct Columns<const N: usize>(pub [usize; N]);

impl<const N: usize> Columns<N> {
    pub fn widen(&mut self, row: &[String; N]) {
        for (width, cell) in self.0.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }

    pub fn print(&mut self, out: &mut impl Write, row: &[String; N]) -> io::Result<()> {
        self.widen(row);
        let cells: Vec<_> = row.iter().zip(self.0).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())
    }
}

pub fn cell(text: Option<&str>) -> String {
    Plain(text.filter(|text| !text.is_empty()).unwrap_or("-")).to_string()
}

#[derive(Default)]
pub struct Calls(Option<Columns<9>>);

impl Calls {
    pub fn print(&mut self, out: &mut impl Write, record: &Record) -> io::Result<()> {
        let dry_run = if record.dry_run == Some(true) { " (dry)" } else { "" };
        let row = [
            format!("{:.0}", record.time),
            cell(Some(&record.phase)),
            cell(record.operation.as_deref()) + dry_run,
            cell(record.namespace.as_deref()),
            cell(record.name.as_deref()),
            cell(record.user.as_deref()),
            if record.allowed { "allowed" } else { "denied" }.to_owned(),
            cell(Some(&record.kind)),
            details(record),
        ];
        let is_first = self.0.is_none();
        let columns = self.0.get_or_insert(Columns([20, 8, 12, 12, 16, 16, 7, 9, 0]));
        if is_first {
            columns.widen(&row);
            let header = ["TIME", "PHASE", "OPERATION", "NAMESPACE", "INGRESS", "USER", "VERDICT", "KIND", "DETAILS"];
            columns.print(out, &header.map(String::from))?;
        }
        columns.print(out, &row)
    }
}

fn details(record: &Record) -> String {
    let mut parts = Vec::new();
    for finding in &record.findings {
        let existing = if finding.existing { ", existing" } else { "" };
        let part = format!("{} ({}{existing})", Plain(&finding.rule), Plain(&finding.mode));
        if !parts.contains(&part) {
            parts.push(part);
        }
    }
    if record.omitted_findings > 0 {
        parts.push(format!("{} more", record.omitted_findings));
    }
    if record.patch.as_ref().is_some_and(|patch| !patch.is_empty()) {
        parts.push("patched".to_owned());
    }
    parts.extend(record.error.iter().map(|error| format!("error: {}", Plain(error))));
    if parts.is_empty() { cell(None) } else { parts.join(", ") }
}
