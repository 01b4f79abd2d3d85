//! Who would be denied if `maxMode` were lifted? Or, of named rules: if they went from warn to deny?

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::read::{Finding, Record};
use super::table::{Columns, cell};
use crate::text::{Plain, count};

/// What a rule means for a call, mildest first. A call takes the gravest of its findings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Consequence {
    /// The rule only warns or records, with or without `maxMode`.
    Mild,
    /// The stored object had the finding, so no mode denies it.
    Existing,
    /// An override set the mode, and would go on doing so.
    Overridden,
    WouldDeny,
    Denied,
}

impl Consequence {
    /// `uncapped_mode` is `None` where the question is about `deny` mode.
    fn of(finding: &Finding, uncapped_mode: Option<&str>) -> Consequence {
        match finding {
            Finding { existing: true, .. } => Consequence::Existing,
            Finding { mode, .. } if mode == "deny" => Consequence::Denied,
            _ if uncapped_mode == Some("deny") => Consequence::WouldDeny,
            Finding { overridden_by: Some(_), .. } => Consequence::Overridden,
            _ if uncapped_mode.is_some() => Consequence::Mild,
            _ => Consequence::WouldDeny,
        }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Writer {
    namespace: String,
    name: String,
    kind: String,
    user: String,
}

/// Calls, indexed by `Consequence`.
type Tally = [usize; 5];

#[derive(Default)]
pub struct Summary {
    /// The rules that are asked about. With none, the question is about `maxMode`.
    asked: Vec<String>,
    /// Calls with findings that do not say which mode they would have had.
    unknown: usize,
    /// Those with findings that do.
    known: usize,
    /// The calls that only `maxMode` let through.
    gated: BTreeMap<Writer, Tally>,
    /// Some call was judged under a `maxMode` that held denials back.
    has_held_back: bool,
    /// Some call was not.
    has_enforced: bool,
    calls: usize,
    denied: usize,
    capped: usize,
    rules: BTreeMap<String, BTreeMap<Writer, Tally>>,
}

impl Summary {
    pub fn new(asked: Vec<String>) -> Summary {
        Summary { asked, ..Summary::default() }
    }

    pub fn add(&mut self, record: &Record) {
        // The same write comes again to be validated.
        if record.phase == "mutate" && record.is_allowed() {
            return;
        }
        self.calls += 1;
        self.denied += usize::from(!record.is_allowed());
        self.capped += usize::from(record.omitted_findings > 0);
        self.unknown += usize::from(record.findings.iter().any(|finding| finding.uncapped_mode.is_none()));
        self.known += usize::from(record.findings.iter().any(|finding| finding.uncapped_mode.is_some()));
        // Older releases did not record `maxMode`, but their findings can give it away.
        let is_lowered = |finding: &Finding| finding.uncapped_mode.as_ref().is_some_and(|mode| *mode != finding.mode);
        self.has_held_back |= record.max_mode.is_some() || record.findings.iter().any(is_lowered);
        self.has_enforced |= (record.sequence.is_some() && record.max_mode.is_none())
            || record.findings.iter().any(|finding| finding.mode == "deny" && finding.uncapped_mode.is_some());
        let mut consequences = BTreeMap::new();
        for finding in
            record.findings.iter().filter(|finding| self.asked.is_empty() || self.asked.contains(&finding.rule))
        {
            let gravest = consequences.entry(&finding.rule).or_insert(Consequence::Mild);
            *gravest = Consequence::of(finding, finding.uncapped_mode.as_deref().filter(|_| self.asked.is_empty()))
                .max(*gravest);
        }
        let [namespace, name, user] =
            [&record.namespace, &record.name, &record.user].map(|text| text.clone().unwrap_or_default());
        let writer = Writer { namespace, name, kind: record.kind.clone(), user };
        let would_deny = |finding: &Finding| finding.uncapped_mode.as_deref() == Some("deny");
        let has_waived_error = record.error.is_some() && !matches!(record.operation.as_deref(), Some("DELETE"));
        if record.is_allowed() && (has_waived_error || record.findings.iter().any(would_deny)) {
            self.gated.entry(writer.clone()).or_default()[Consequence::WouldDeny as usize] += 1;
        }
        for (rule, consequence) in consequences.into_iter().filter(|(_, consequence)| *consequence != Consequence::Mild)
        {
            self.rules.entry(rule.clone()).or_default().entry(writer.clone()).or_default()[consequence as usize] += 1;
        }
    }

    pub fn note(&self) -> Option<String> {
        let calls = count(self.unknown, "call");
        (self.asked.is_empty() && self.unknown > 0).then(|| {
            format!(
                "the records of {calls} are too old to say what lifting maxMode would do; the tables are for deny mode"
            )
        })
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
        let is_about_the_cap = self.asked.is_empty() && self.unknown == 0;
        let is_enforcing = self.has_enforced && !self.has_held_back;
        if self.asked.is_empty() && !is_enforcing && (is_about_the_cap || self.known > 0) {
            writeln!(out, "Lifting maxMode {}", would_refuse(&self.gated))?;
        }
        for (rule, writers) in &self.rules {
            let outcome = match is_about_the_cap {
                true if is_enforcing => {
                    let denied = writers.values().map(|tally| tally[Consequence::Denied as usize]).sum();
                    format!("denied {}.", count(denied, "call"))
                }
                true => format!("lifting maxMode {}", would_refuse(writers)),
                false => format!("deny mode {}", would_refuse(writers)),
            };
            writeln!(out, "\n{}: {outcome}", Plain(rule))?;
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
    let [_, existing, overridden, would_deny, denied] = tally.map(|calls| calls.to_string());
    [namespace, name, user, would_deny, denied, overridden, existing, cell(Some(&writer.kind))]
}

fn would_refuse(writers: &BTreeMap<Writer, Tally>) -> String {
    let (mut calls, mut users, mut objects, mut namespaces) = (0, BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for (writer, tally) in writers.iter().filter(|(_, tally)| tally[Consequence::WouldDeny as usize] > 0) {
        calls += tally[Consequence::WouldDeny as usize];
        users.insert(&writer.user);
        objects.insert((&writer.kind, &writer.namespace, &writer.name));
        namespaces.insert(&writer.namespace);
    }
    if calls == 0 {
        return "would refuse no further call.".to_owned();
    }
    format!(
        "would refuse {} by {}, to {} in {}.",
        count(calls, "further call"),
        count(users.len(), "user"),
        count(objects.len(), if objects.iter().all(|(kind, ..)| *kind == "Ingress") { "Ingress" } else { "object" }),
        count(namespaces.len(), "namespace")
    )
}
