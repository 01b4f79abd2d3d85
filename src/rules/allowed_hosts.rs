use std::collections::HashMap;

use super::prelude::*;
use crate::hosts::{HostStanding, Standing};

/// A host that the policy's `hosts` gives to others, or keeps to other classes.
///
/// First come, first served does not protect a name that nobody has used yet. `hosts` does.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AllowedHosts {
    /// What to do with a host that `hosts` gives to nobody: `allow` (the default) or `deny`. The other side of
    /// a redirect, and a name that an annotation adds to a certificate, need not be listed.
    unlisted: Unlisted,
}

impl Rule for AllowedHosts {
    const ABOUT: About = About {
        id: "allowed-hosts",
        group: Group::Tenancy,
        baseline: Deny,
        strict: Deny,
        example_policy: r#"hosts: [{names: ["{namespace}.apps.example.com"]}]"#,
        fails: "spec.rules[0].host: shop.apps.example.com",
        passes: "spec.rules[0].host: blog.apps.example.com",
        words_the_answer: true,
        ..About::PLAIN
    };
}

impl Check for AllowedHosts {
    fn check(&self, cx: &Context, report: &mut Report) {
        let at_issue =
            cx.answer.standings.iter().filter(|one| self.refuses(one.standing) || cx.view.table.has_classes());
        let at_issue: HashMap<&str, &HostStanding> = at_issue.map(|one| (&*one.host, one)).collect();
        if at_issue.is_empty() {
            return;
        }
        for mention in cx.hosts() {
            let Some(HostStanding { host, standing, is_new }) = at_issue.get(&*mention.name) else { continue };
            let need_not_be_listed = *standing == Standing::Unlisted && mention.role.is_implied();
            if self.refuses(*standing) && !need_not_be_listed {
                report.add_answer(host, *is_new, mention.place.field(), || describe(cx, host));
            }
            if let Some(classes) = unmet_classes(cx, host) {
                report.add_answer(host, *is_new, mention.place.field(), || {
                    let classes = text::list(classes.patterns().take(10), "or");
                    let message = format!("the policy keeps {} to Ingresses of the class {classes}", Quoted(host));
                    (message, "Set spec.ingressClassName to that, or use another host.".into())
                });
            }
        }
    }
}

impl AllowedHosts {
    fn refuses(&self, standing: Standing) -> bool {
        standing == Standing::Excluded || (standing == Standing::Unlisted && self.unlisted == Unlisted::Deny)
    }
}

/// An Ingress with no class is on the default ones. Other kinds have no class, so no list of classes has them.
fn unmet_classes<'a>(cx: &Context<'a>, host: &str) -> Option<&'a Globs> {
    let facts = cx.view.facts;
    let classes: Vec<&str> = match cx.object.ingress.as_ref().map(|ingress| ingress.classes()) {
        Some(Some(both)) => both.into(),
        Some(None) => facts.classes.defaults().collect(),
        None => Vec::new(),
    };
    let mut lists = cx.view.table.classes_for(host, cx.namespace, &facts.namespaces).into_iter();
    lists.find(|list| classes.is_empty() || !classes.iter().all(|one| list.matches(one)))
}

fn describe(cx: &Context, host: &str) -> (String, String) {
    let namespace = Plain(cx.namespace);
    let help = match cx.view.guest_paths(host, cx.namespace) {
        paths if paths.is_empty() => {
            format!("Use another host, or ask the platform team to give it to namespace {namespace}.")
        }
        paths => format!(
            "Namespace {namespace} may use only paths under {} there, with no default backend and no annotation that acts on the whole host.",
            text::list(paths, "or")
        ),
    };
    (format!("the policy gives {} to {}", Quoted(host), cx.view.table.grantees(host, &cx.view.facts.namespaces)), help)
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Unlisted {
    #[default]
    Allow,
    Deny,
}
