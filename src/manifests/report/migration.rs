//! What a move to another controller would lose: the findings that only the candidate policy gives.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde::Serialize;

use super::table::table;
use super::{Finding, HostConflict, Located, Problem, Report};
use crate::controllers::Loss;
use crate::json::Step;
use crate::policy::Policy;
use crate::rules::{About, Group, HOST_OWNERSHIP, NO_EFFECT};
use crate::text::{self, Plain};

const LOSSES: [Loss; 4] = [Loss::Protection, Loss::Takeover, Loss::Route, Loss::Setting];
const NAMESPACES_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct Migration {
    moves: Vec<String>,
    /// From the gravest.
    losses: Vec<Lost>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Lost {
    loss: Loss,
    /// An annotation's key, or else a host or a field.
    subject: String,
    namespace: String,
    /// `None` for a conflict among stored objects, which no single object is denied for.
    name: Option<String>,
    rule: String,
    message: String,
}

impl Report {
    /// `policy` is the one before the move, and `before` is the outcome under it.
    pub fn add_migration(&mut self, moves: Vec<String>, policy: &Policy, before: Run, conflicts: &[HostConflict]) {
        self.migration = Some(Migration::new(moves, before, (self, conflicts)));
        for rule in [NO_EFFECT, HOST_OWNERSHIP].into_iter().filter(|rule| !policy.may_use(rule)) {
            self.notes.push(Problem::new(format!("the rule {rule} is off, so the move may lose more than is listed")));
        }
    }
}

/// One run's report, and the conflicts that are stored after it.
pub type Run<'a> = (&'a Report, &'a [HostConflict]);

impl Migration {
    /// Both runs are of the same objects.
    fn new(moves: Vec<String>, (before, old_conflicts): Run, (after, conflicts): Run) -> Migration {
        let mut losses = Vec::new();
        for (old, new) in before.results.iter().zip(&after.results) {
            let is_new = |finding: &&Finding| {
                let is_same = |Located { finding: old, .. }: &Located| {
                    (&old.rule, &old.field, &old.message) == (&finding.rule, &finding.field, &finding.message)
                };
                !old.findings.iter().any(is_same)
            };
            losses.extend(new.findings.iter().map(|located| &located.finding).filter(is_new).map(|finding| Lost {
                loss: loss_of(finding),
                subject: subject_of(finding),
                namespace: new.namespace.clone(),
                name: Some(new.name.clone()),
                rule: finding.rule.to_string(),
                message: finding.message.clone(),
            }));
        }
        let old: BTreeSet<_> = old_conflicts.iter().flat_map(takers).collect();
        let blamed: BTreeSet<String> =
            losses.iter().filter(|lost| lost.loss == Loss::Takeover).map(|lost| lost.namespace.clone()).collect();
        for (host, taker) in
            conflicts.iter().flat_map(takers).filter(|one| !old.contains(one) && !blamed.contains(one.1))
        {
            losses.push(Lost {
                loss: Loss::Takeover,
                subject: Plain(host).to_string(),
                namespace: taker.into(),
                name: None,
                rule: HOST_OWNERSHIP.into(),
                message: format!("a rule of namespace {} would get requests for {}", Plain(taker), Plain(host)),
            });
        }
        losses.sort();
        Migration { moves, losses }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let moves = text::list(&self.moves, "and");
        if self.losses.is_empty() {
            return writeln!(out, "Moving {moves} loses nothing that ingress-guard knows of.\n");
        }
        writeln!(out, "Moving {moves} loses this:\n")?;
        let rows = self.losses.chunk_by(|a, b| (a.loss, &a.subject) == (b.loss, &b.subject)).map(|alike| {
            let objects: BTreeSet<_> = alike.iter().map(|lost| (&lost.namespace, &lost.name)).collect();
            [word(alike[0].loss), alike[0].subject.clone(), objects.len().to_string(), namespaces_of(alike)]
        });
        table(["LOSS", "ANNOTATION, HOST OR FIELD", "OBJECTS", "NAMESPACES"], rows.collect(), out)?;

        let mut counts: BTreeMap<&str, BTreeMap<Loss, usize>> = BTreeMap::new();
        for lost in &self.losses {
            *counts.entry(&lost.namespace).or_default().entry(lost.loss).or_default() += 1;
        }
        let of_each = |counts: &BTreeMap<Loss, usize>| LOSSES.map(|loss| counts.get(&loss).copied().unwrap_or(0));
        let mut rows: Vec<_> = counts.iter().map(|(namespace, counts)| (*namespace, of_each(counts))).collect();
        rows.sort_by_key(|(_, counts)| std::cmp::Reverse(*counts));
        let rows = rows.into_iter().map(|(namespace, counts)| {
            let [protections, takeovers, routes, settings] = counts.map(|count| count.to_string());
            [Plain(namespace).to_string(), protections, takeovers, routes, settings]
        });
        table(["NAMESPACE", "PROTECTIONS", "TAKEOVERS", "ROUTES", "SETTINGS"], rows.collect(), out)
    }
}

/// The host, with each namespace but its oldest holder.
fn takers(conflict: &HostConflict) -> impl Iterator<Item = (&str, &str)> {
    conflict.namespaces.iter().skip(1).map(|namespace| (&*conflict.host, namespace.as_str()))
}

fn loss_of(finding: &Finding) -> Loss {
    match About::of(&finding.rule).map(|about| about.group) {
        Some(Group::Tenancy) => Loss::Takeover,
        _ => finding.loss.unwrap_or(Loss::Route),
    }
}

fn subject_of(finding: &Finding) -> String {
    let name = |step: &Step| match step {
        Step::Name(name) => Some(Plain(name).to_string()),
        _ => None,
    };
    match (finding.field.steps().last(), &finding.host) {
        (Some(Step::Key(key)), _) => Plain(key).to_string(),
        (_, Some(host)) => Plain(host).to_string(),
        _ => finding.field.steps().iter().filter_map(name).collect::<Vec<_>>().join("."),
    }
}

fn word(loss: Loss) -> String {
    format!("{loss:?}").to_lowercase()
}

fn namespaces_of(losses: &[Lost]) -> String {
    let all: BTreeSet<&str> = losses.iter().map(|lost| &*lost.namespace).collect();
    let shown: Vec<String> = all.iter().take(NAMESPACES_SHOWN).map(|name| Plain(name).to_string()).collect();
    match all.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
