use std::collections::HashMap;

use super::guests;
use super::prelude::*;
use crate::hosts::Standing;

/// A host that the policy's `hosts` gives to others.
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
            let standings = cx.holder.hosts().map(|claim| (&*claim.host, view.standing(claim, cx.namespace)));
            standings.filter(|(_, standing)| self.refuses(*standing)).collect()
        });
        for mention in if refused.is_empty() { Vec::new() } else { cx.hosts() } {
            match refused.get(&*mention.name) {
                None => {}
                Some(Standing::Unlisted) if mention.role.is_implied() => {}
                Some(_) => report.add_with(mention.place.field(), &mention.name, || describe(cx, &mention.name)),
            }
        }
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
    (format!("the policy gives {} to {}", Quoted(host), cx.table.grantees(host)), help)
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Unlisted {
    #[default]
    Allow,
    Deny,
}
