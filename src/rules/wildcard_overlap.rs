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
        example: Example {
            policy: "",
            fails: r#"spec.rules[0].host: "*.example.com""#,
            passes: r#"spec.rules[0].host: "*.blog.example.com""#,
        },
        guards: Some(Guard::Wildcards),
        reads_the_index: true,
        ..About::PLAIN
    };
}

impl Check for WildcardOverlap {
    fn check(&self, cx: &Context, report: &mut Report) {
        let conflicts = cx.conflicts();
        if conflicts.is_empty() {
            return;
        }
        for claimed in cx.hosts() {
            for conflict in conflicts.get(&*claimed.name).into_iter().flatten() {
                let ConflictKind::Wildcard(theirs) = &conflict.kind else { continue };
                let relation =
                    if claimed.is_wildcard() && theirs.ends_with(&claimed.name[1..]) { "covers" } else { "is under" };
                let state = if conflict.pending { "is reserved for" } else { "belongs to" };
                let message = format!(
                    "{} {relation} {}, which {state} namespace {}",
                    Quoted(&claimed.name),
                    Quoted(theirs),
                    Plain(&conflict.namespace)
                );
                let help = format!(
                    "Use another host, or ask that namespace to set ingress-guard/share-with: {}.",
                    Plain(cx.namespace)
                );
                report.about(&claimed.name).add(claimed.place.field(), &claimed.name, message, help);
            }
        }
    }
}
