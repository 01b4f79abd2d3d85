//! The findings for what would win requests for a host that it does not name.

use super::Conflicts;
use crate::hosts::{Bar, Conflict, ConflictKind};
use crate::model::{Mention, Rank};
use crate::rules::{Context, Report};
use crate::text::{Plain, Quoted};

pub fn report(cx: &Context, conflicts: &Conflicts, report: &mut Report) {
    // The solver for an IP address has no host, and matches one random path.
    let is_spared = |mention: &Mention| cx.is_solver && mention.name.is_empty() && cx.object.has_solver_shape();
    for mention in cx.reading.mentions.iter().filter(|mention| mention.role.holds() && !is_spared(mention)) {
        for conflict in conflicts.get(&*mention.name).into_iter().flatten().filter(|_| mention.is_broad()) {
            if let ConflictKind::Outranks { theirs, bar } = &conflict.kind {
                report_mention(cx, mention, *bar, || describe(cx, mention, theirs, conflict), report);
            }
        }
    }
    for conflict in conflicts.get("").into_iter().flatten() {
        let (ConflictKind::Lifts { theirs, sibling }, Some((_, place))) = (&conflict.kind, &cx.reading.lifts) else {
            continue;
        };
        let message = format!(
            "this can raise a catch-all rule of {} above {}, which belongs to namespace {}",
            Plain(sibling),
            Quoted(theirs),
            Plain(&conflict.namespace)
        );
        report.add(place.field(), "lifts", message, "Give that rule an exact host, or split the traffic by weight.");
    }
}

/// One finding for each path that outranks them, so that a new path or a new rank is a new finding.
fn report_mention(
    cx: &Context,
    mention: &Mention,
    bar: Option<Bar>,
    describe: impl Fn() -> (String, String),
    report: &mut Report,
) {
    if mention.outranks_all {
        return report.about(&mention.name).add_with(
            mention.place.field(),
            (&mention.name, cx.matches_more()),
            describe,
        );
    }
    let clears_the_bar = |rank: &&Rank| match (rank.presence.threat, bar) {
        (Some(threat), Some(bar)) => rank.presence.proxy == bar.proxy && threat >= bar.rank,
        (threat, _) => threat.is_some(),
    };
    for Rank { path, presence } in mention.ranks.iter().filter(clears_the_bar) {
        let identity = (&mention.name, presence.threat);
        report.about(&mention.name);
        match path.map(|index| &mention.paths[index]) {
            Some(path) => report.add_with(path.place.field(), (identity, &path.route), &describe),
            // An alias has the paths of the object's rules.
            None if mention.paths.is_empty() => {
                report.add_with(mention.place.field(), (identity, cx.matches_more()), &describe)
            }
            None => report.add_with(mention.place.field(), (identity, mention.paths[0].signature), &describe),
        }
    }
}

fn describe(cx: &Context, mention: &Mention, theirs: &str, conflict: &Conflict) -> (String, String) {
    let (ours, remedy) = match &*mention.name {
        "" => ("a rule with no host".to_owned(), "Give the rule a host"),
        wildcard => (Quoted(wildcard).to_string(), "List your hosts by name"),
    };
    let state = if conflict.pending { "is reserved for" } else { "belongs to" };
    let message = format!("{ours} outranks {}, which {state} namespace {}", Quoted(theirs), Plain(&conflict.namespace));
    let help = match cx.reading.lowest_rank_help {
        Some(lower) => format!("{remedy}, or {lower}."),
        None => format!("{remedy}, or ask that namespace to set ingress-guard/share-with: {}.", Plain(cx.namespace)),
    };
    (message, help)
}
