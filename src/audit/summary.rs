//! Who would be denied if a rule went from warn to deny?

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::read::{Finding, Record};
use super::table::{Columns, cell};
use crate::text::{Plain, count};

/// What a rule means for a call, mildest first. A call takes the gravest of its findings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    /// The stored object had the finding, so no mode denies it.
    Existing,
    /// An override set the mode, and would go on doing so.
    Overridden,
    WouldDeny,
    Denied,
}

impl Outcome {
    fn of(finding: &Finding) -> Outcome {
        match finding {
            Finding { existing: true, .. } => Outcome::Existing,
            Finding { mode, .. } if mode == "deny" => Outcome::Denied,
            Finding { overridden_by: Some(_), .. } => Outcome::Overridden,
            _ => Outcome::WouldDeny,
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Writer {
    namespace: String,
    name: String,
    kind: String,
    user: String,
}

/// Calls, indexed by `Outcome`.
type Tally = [usize; 4];

#[derive(Default)]
pub struct Summary {
    calls: usize,
    denied: usize,
    capped: usize,
    rules: BTreeMap<String, BTreeMap<Writer, Tally>>,
}

impl Summary {
    /// Counts a call, and its findings of the rules that are `wanted`.
    pub fn add(&mut self, record: &Record, wanted: impl Fn(&str) -> bool) {
        // The same write comes again to be validated.
        if record.phase == "mutate" && record.allowed {
            return;
        }
        self.calls += 1;
        self.denied += usize::from(!record.allowed);
        self.capped += usize::from(record.omitted_findings > 0);
        let mut outcomes = BTreeMap::new();
        for finding in record.findings.iter().filter(|finding| wanted(&finding.rule)) {
            let gravest = outcomes.entry(&finding.rule).or_insert(Outcome::Existing);
            *gravest = Outcome::of(finding).max(*gravest);
        }
        for (rule, outcome) in outcomes {
            let [namespace, name, user] =
                [&record.namespace, &record.name, &record.user].map(|text| text.clone().unwrap_or_default());
            let writers = self.rules.entry(rule.clone()).or_default();
            writers.entry(Writer { namespace, name, kind: record.kind.clone(), user }).or_default()
                [outcome as usize] += 1;
        }
    }

    pub fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let allowed = self.calls - self.denied;
        writeln!(out, "{}: {allowed} allowed, {} denied.", count(self.calls, "call"), self.denied)?;
        if self.capped > 0 {
            writeln!(
                out,
                "{} had more findings than a record holds; those are not counted.",
                count(self.capped, "call")
            )?;
        }
        for (rule, writers) in &self.rules {
            writeln!(out, "\n{}: {}", Plain(rule), headline(writers))?;
            let header = ["NAMESPACE", "INGRESS", "USER", "WOULD-DENY", "DENIED", "OVERRIDDEN", "EXISTING", "KIND"];
            let rows = writers.iter().map(|(writer, tally)| row(writer, tally));
            let rows: Vec<_> = std::iter::once(header.map(String::from)).chain(rows).collect();
            let mut columns = Columns([0; 8]);
            rows.iter().for_each(|row| columns.widen(row));
            rows.iter().try_for_each(|row| columns.print(out, row))?;
        }
        Ok(())
    }
}

fn row(writer: &Writer, tally: &Tally) -> [String; 8] {
    let [namespace, name, user] = [&writer.namespace, &writer.name, &writer.user].map(|text| cell(Some(text)));
    let [existing, overridden, would_deny, denied] = tally.map(|calls| calls.to_string());
    [namespace, name, user, would_deny, denied, overridden, existing, cell(Some(&writer.kind))]
}

fn headline(writers: &BTreeMap<Writer, Tally>) -> String {
    let (mut calls, mut users, mut objects, mut namespaces) = (0, BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for (writer, tally) in writers.iter().filter(|(_, tally)| tally[Outcome::WouldDeny as usize] > 0) {
        calls += tally[Outcome::WouldDeny as usize];
        users.insert(&writer.user);
        objects.insert((&writer.kind, &writer.namespace, &writer.name));
        namespaces.insert(&writer.namespace);
    }
    if calls == 0 {
        return "deny mode would refuse no further call.".to_owned();
    }
    format!(
        "deny mode would refuse {} by {}, to {} in {}.",
        count(calls, "further call"),
        count(users.len(), "user"),
        count(objects.len(), if objects.iter().all(|(kind, ..)| *kind == "Ingress") { "Ingress" } else { "object" }),
        count(namespaces.len(), "namespace")
    )
}
