//! The end of a scan's text: whom each rule would hit, and the hosts in conflict.

use std::array;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::{HostConflict, Report};
use crate::text::{self, Plain};

pub fn write(report: &Report, conflicts: &[HostConflict], out: &mut dyn Write) -> io::Result<()> {
    type KindAndName<'a> = (&'a str, &'a str);
    let mut hits: BTreeMap<(&str, &str, &str), BTreeSet<KindAndName>> = BTreeMap::new();
    for verdict in &report.results {
        for finding in verdict.findings.iter().map(|located| &located.finding) {
            let key = (&*finding.rule, &*verdict.namespace, finding.mode.as_str());
            hits.entry(key).or_default().insert((verdict.kind.name, &verdict.name));
        }
    }
    let rows = hits.into_iter().map(|((rule, namespace, mode), names)| {
        [rule.into(), Plain(namespace).to_string(), mode.into(), names.len().to_string()]
    });
    table(["RULE", "NAMESPACE", "MODE", &text::plural(report.noun).to_uppercase()], rows.collect(), out)?;

    let rows = conflicts.iter().map(|conflict| [Plain(&conflict.host).to_string(), conflict.namespaces.join(", ")]);
    table(["HOST IN CONFLICT", "NAMESPACES"], rows.collect(), out)
}

fn table<const N: usize>(heads: [&str; N], mut rows: Vec<[String; N]>, out: &mut dyn Write) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    rows.insert(0, heads.map(String::from));
    let widths: [usize; N] = array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    for row in &rows {
        let padded: String =
            row.iter().zip(widths).take(N - 1).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(out, "{padded}{}", row[N - 1])?;
    }
    writeln!(out)
}
