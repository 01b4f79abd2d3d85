//! Columns of escaped text, and the table of calls.

use std::io::{self, Write};

use super::filter::Filter;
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

pub struct Calls {
    /// `None` until the header is printed.
    columns: Option<Columns<10>>,
    is_wide: bool,
}

impl Calls {
    pub fn new(is_wide: bool) -> Calls {
        Calls { columns: None, is_wide }
    }

    pub fn print(&mut self, out: &mut impl Write, record: &Record, filter: &Filter) -> io::Result<()> {
        let dry_run = if record.dry_run == Some(true) { " (dry)" } else { "" };
        let row = [
            format!("{:.0}", record.time),
            cell(Some(&record.phase)),
            cell(record.operation.as_deref()) + dry_run,
            cell(record.namespace.as_deref()),
            cell(record.name.as_deref()),
            cell(record.user.as_deref()),
            if record.is_allowed() { "allowed" } else { "denied" }.to_owned(),
            cell(Some(&record.kind)),
            if self.is_wide { host(record, filter) } else { details(record) },
            if self.is_wide { first_finding(record) } else { String::new() },
        ];
        let is_first = self.columns.is_none();
        let (last_heads, width) = if self.is_wide { (["HOST", "FIRST-FINDING"], 24) } else { (["DETAILS", ""], 0) };
        let columns = self.columns.get_or_insert(Columns([20, 8, 12, 12, 16, 16, 7, 9, width, 0]));
        if is_first {
            columns.widen(&row);
            let [ninth, tenth] = last_heads;
            let header =
                ["TIME", "PHASE", "OPERATION", "NAMESPACE", "INGRESS", "USER", "VERDICT", "KIND", ninth, tenth];
            columns.print(out, &header.map(String::from))?;
        }
        columns.print(out, &row)
    }
}

/// The one that was asked for, or else the first.
fn host(record: &Record, filter: &Filter) -> String {
    let shown = record.all_hosts().find(|host| filter.wants_host(host)).or(record.all_hosts().next());
    let shown = cell(shown.map(String::as_str));
    match record.all_hosts().count() + record.omitted_hosts + record.omitted_removed_hosts {
        0 | 1 => shown,
        all => format!("{shown} +{}", all - 1),
    }
}

/// Of a denial, the first that denies.
fn first_finding(record: &Record) -> String {
    let first = record.findings.iter().find(|finding| finding.mode == "deny").or(record.findings.first());
    let Some(first) = first.filter(|_| record.error.is_none()) else { return details(record) };
    format!("{} ({}): {}", Plain(&first.rule), Plain(&first.mode), cell(first.message.as_deref()))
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
