//! The end of a scan's text: whom each rule would hit, the hosts in conflict, and what the overrides do.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::{Report, Survey};
use crate::text::{self, Plain, count};

pub fn write(report: &Report, survey: &Survey, out: &mut dyn Write) -> io::Result<()> {
    let mut hits: BTreeMap<[&str; 3], BTreeSet<[&str; 3]>> = BTreeMap::new();
    for verdict in &report.results {
        let group = if survey.label.is_some() { verdict.label.as_deref().unwrap_or("-") } else { &verdict.namespace };
        for finding in verdict.findings.iter().map(|located| &located.finding) {
            let objects = hits.entry([&finding.rule, group, finding.mode.as_str()]).or_default();
            objects.insert([verdict.kind.name, &verdict.namespace, &verdict.name]);
        }
    }
    let rows = hits.into_iter().map(|([rule, group, mode], objects)| {
        [rule.into(), Plain(group).to_string(), mode.into(), objects.len().to_string()]
    });
    let group = Plain(survey.label.as_deref().unwrap_or("namespace")).to_string().to_uppercase();
    table(["RULE", &group, "MODE", &text::plural(report.noun).to_uppercase()], rows.collect(), out)?;

    let rows = survey.conflicts.iter().map(|one| [Plain(&one.host).to_string(), one.namespaces.join(", ")]);
    table(["HOST IN CONFLICT", "NAMESPACES"], rows.collect(), out)?;

    let rows = survey
        .stale_entries
        .iter()
        .map(|entry| [format!("hosts[{}] {}", entry.index, entry.name), entry.gone.join(", ")]);
    table(["ENTRY", "NAMESPACES THAT ARE GONE"], rows.collect(), out)?;

    let Some(overrides) = &survey.overrides else { return Ok(()) };
    let states = [
        ("has expired", &overrides.expired),
        ("matches nothing", &overrides.unused),
        ("is not needed", &overrides.needless),
    ];
    let rows = states.iter().flat_map(|(state, labels)| labels.iter().map(|label| [(*state).into(), label.clone()]));
    table(["STATE", "OVERRIDE"], rows.collect(), out)?;
    writeln!(out, "Only an override admits {}.", count(overrides.admitted, report.noun))
}

/// With an empty line after it, and not at all if it has no rows.
pub fn table<const N: usize>(heads: [&str; N], rows: Vec<[String; N]>, out: &mut dyn Write) -> io::Result<()> {
    if rows.is_empty() { Ok(()) } else { text::table(heads, rows, out).and_then(|()| writeln!(out)) }
}
