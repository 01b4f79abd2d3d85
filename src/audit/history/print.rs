//! The history as a table, or as JSON.

use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;

use super::texts::Subject;
use super::{Basis, History, Line};
use crate::admission::Operation;
use crate::audit::table::{Columns, cell};
use crate::edits::Edit;
use crate::model::LAST_APPLIED;
use crate::text::Plain;

/// This many rows are lined up with each other.
const PAGE: usize = 10_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    time: Timestamp,
    user: Option<&'a str>,
    reviewed: bool,
    stored: bool,
    after_gap: bool,
    operation: Operation,
    #[serde(flatten)]
    subject: Subject,
    resource_version: Option<u64>,
    changes: Option<Vec<Edit>>,
    omitted_changes: u32,
}

impl History {
    fn entry(&self, line: &Line) -> Entry<'_> {
        let (changes, omitted_changes) = self.texts.edits(line.detail).unzip();
        Entry {
            time: line.time,
            user: line.user.map(|user| self.texts.get(user)),
            reviewed: line.user.is_some(),
            stored: line.basis != Basis::Admitted,
            after_gap: line.basis == Basis::Listed,
            operation: line.operation,
            subject: self.texts.subject(line.detail),
            resource_version: line.resource_version,
            changes,
            omitted_changes: omitted_changes.unwrap_or(0),
        }
    }
}

pub fn print_json(history: &History, lines: &[Line], out: &mut impl Write) -> io::Result<()> {
    lines.iter().try_for_each(|line| {
        serde_json::to_writer(&mut *out, &history.entry(line))?;
        writeln!(out)
    })
}

pub fn print_table(history: &History, lines: &[Line], out: &mut impl Write) -> io::Result<()> {
    let mut header = Some(["TIME", "USER", "OPERATION", "KIND", "NAMESPACE", "NAME", "CHANGES"].map(String::from));
    let mut columns = Columns([0; 7]);
    for page in lines.chunks(PAGE) {
        let rows: Vec<_> = header.take().into_iter().chain(page.iter().map(|line| row(history.entry(line)))).collect();
        rows.iter().for_each(|row| columns.widen(row));
        rows.iter().try_for_each(|row| columns.print(out, row))?;
    }
    Ok(())
}

fn row(entry: Entry) -> [String; 7] {
    let mark = match entry {
        Entry { stored: false, .. } => " (admitted)",
        Entry { after_gap: true, .. } => " (in a gap)",
        _ => "",
    };
    [
        format!("{:.0}", entry.time),
        entry.user.map_or("(no review)".into(), |user| cell(Some(user))),
        entry.operation.as_str().to_owned() + mark,
        cell(Some(&entry.subject.kind)),
        cell(entry.subject.namespace.as_deref()),
        cell(entry.subject.name.as_deref()),
        changes(&entry),
    ]
}

fn changes(Entry { operation, subject, changes, omitted_changes, .. }: &Entry) -> String {
    let hosts = |action, hosts: &[String]| hosts.iter().map(|host| format!("{action} host {}", Plain(host))).collect();
    let mut parts: Vec<String> = match operation {
        Operation::Delete => hosts("removed", &subject.hosts),
        Operation::Create if changes.is_none() => hosts("added", &subject.hosts),
        _ => hosts("removed", &subject.removed_hosts),
    };
    let edits = changes.as_deref().unwrap_or_default();
    parts.extend(edits.iter().filter(|edit| edit.name != LAST_APPLIED || edits.len() == 1).map(Edit::to_string));
    if *omitted_changes > 0 {
        parts.push(format!("{omitted_changes} more"));
    }
    if *operation == Operation::Update && changes.is_none() {
        parts.push("(edits not recorded)".into());
    }
    if parts.is_empty() { cell(None) } else { parts.join("; ") }
}
