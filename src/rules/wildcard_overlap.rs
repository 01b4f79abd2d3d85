use super::prelude::*;
use crate::hosts::ConflictKind;

/// A wildcard and a host under it, in different namespaces.
///
/// The exact host takes traffic from the wildcard, and the wildcard takes it back when that host goes.
/// `ingress-guard/share-with` on the stored object consents to it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WildcardOverlap {}

impl Rule for WildcardOverlap {
    const ABOUT: About = About {
        id: "wildcard-overlap",
        group: Group::Tenancy,
        baseline: Warn,
        strict: Deny,
        isolates: true,
        fails: r#"spec.rules[0].host: "*.example.com""#,
        passes: r#"spec.rules[0].host: "*.blog.example.com""#,
        guards: Some(Guard::Wildcards),
        reads_the_index: true,
        words_the_answer: true,
        ..About::PLAIN
    };
}

impl Check for WildcardOverlap {
    fn check(&self, cx: &Context, report: &mut Report) {
        for (ours, conflict) in cx.conflicts(|kind| *kind == ConflictKind::Wildcard) {
            report.add_conflict(conflict, ours.place.field(), || {
                let (theirs, namespace) = (&conflict.their_host, Plain(cx.namespace));
                let covers = ours.is_wildcard() && theirs.ends_with(&ours.name[1..]);
                let relation = if covers { "covers" } else { "is under" };
                let message =
                    format!("{} {relation} {}, which {}", Quoted(&ours.name), Quoted(theirs), conflict.whose());
                (
                    message,
                    format!("Use another host, or ask that namespace to set ingress-guard/share-with: {namespace}."),
                )
            });
        }
    }
}
