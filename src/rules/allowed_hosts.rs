use std::collections::HashMap;

use super::guests;
use super::prelude::*;
use crate::hosts::Standing;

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
        example: Example {
            policy: r#"hosts: [{names: ["{namespace}.apps.example.com"]}]"#,
            fails: "spec.rules[0].host: shop.apps.example.com",
            passes: "spec.rules[0].host: blog.apps.example.com",
        },
        renewed_by_routes: true,
        ..About::PLAIN
    };
}

impl Check for AllowedHosts {
    fn check(&self, cx: &Context, report: &mut Report) {
        let refused: HashMap<&str, Standing> = cx.ask(|view| {
            let standings = cx.claimant.hosts().map(|claim| (&*claim.host, view.standing(claim, cx.namespace)));
            standings.filter(|(_, standing)| self.refuses(*standing)).collect()
        });
        for mention in if refused.is_empty() { Vec::new() } else { cx.hosts() } {
            match refused.get(&*mention.name) {
                None => {}
                Some(Standing::Unlisted) if mention.role.is_implied() => {}
                Some(_) => report
                    .about(&mention.name)
                    .add_with(mention.place.field(), &mention.name, || describe(cx, &mention.name)),
            }
        }
        report_classes(cx, report);
        // On a host that somebody holds, `host-ownership` says the same.
        for overreach in guests::overreaches(cx) {
            if overreach.keeper.is_none() && self.refuses(overreach.entitlement) {
                overreach.report(report);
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
fn report_classes(cx: &Context, report: &mut Report) {
    if !cx.table.has_classes() {
        return;
    }
    let refused: Vec<_> = cx.ask(|view| {
        let classes: Vec<&str> = match cx.object.ingress.as_ref().map(|ingress| ingress.classes()) {
            Some(Some(both)) => both.into(),
            Some(None) => view.facts.classes.defaults().collect(),
            None => Vec::new(),
        };
        let refusal = |host: &str| {
            let lists = view.table.classes_for(host, cx.namespace, &view.facts.namespaces);
            let unmet =
                lists.into_iter().find(|list| classes.is_empty() || !classes.iter().all(|one| list.matches(one)));
            unmet.map(|list| text::list(list.patterns().take(10), "or"))
        };
        cx.hosts().into_iter().filter_map(|mention| Some((mention, refusal(&mention.name)?))).collect()
    });
    for (mention, classes) in refused {
        let message = format!("the policy keeps {} to Ingresses of the class {classes}", Quoted(&mention.name));
        let help = "Set spec.ingressClassName to that, or use another host.";
        report.about(&mention.name).add(mention.place.field(), (&mention.name, "class"), message, help);
    }
}

fn describe(cx: &Context, host: &str) -> (String, String) {
    let namespace = Plain(cx.namespace);
    let help = cx.ask(|view| match view.guest_paths(host, cx.namespace) {
        paths if paths.is_empty() => {
            format!("Use another host, or ask the platform team to give it to namespace {namespace}.")
        }
        paths => format!(
            "Namespace {namespace} may use only paths under {} there, with no default backend and no annotation that acts on the whole host.",
            text::list(paths, "or")
        ),
    });
    (
        format!(
            "the policy gives {} to {}",
            Quoted(host),
            cx.ask(|view| view.table.grantees(host, &view.facts.namespaces))
        ),
        help,
    )
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Unlisted {
    #[default]
    Allow,
    Deny,
}
