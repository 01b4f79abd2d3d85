use std::collections::HashMap;

use super::prelude::*;
use crate::hosts::Standing;

/// A host that the policy's `hosts` gives to others.
///
/// First come, first served does not protect a name that nobody has used yet. `hosts` does.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AllowedHosts {
    /// What to do with a host that `hosts` gives to nobody: `allow` (the default) or `deny`.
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
    };
}

impl Check for AllowedHosts {
    fn check(&self, cx: &Context, report: &mut Report) {
        let is_refused = |claim| match cx.view.standing(claim, cx.namespace) {
            Standing::Excluded => Some((&*claim.host, true)),
            Standing::Unlisted if self.unlisted == Unlisted::Deny => Some((&*claim.host, false)),
            _ => None,
        };
        let refused: HashMap<&str, bool> = cx.holder.hosts().filter_map(is_refused).collect();
        if refused.is_empty() {
            return;
        }
        for claimed in cx.hosts() {
            let Some(is_listed) = refused.get(&*claimed.name) else { continue };
            let (table, host, namespace) = (cx.view.table, Quoted(&claimed.name), Plain(cx.namespace));
            let message = match is_listed {
                true => format!("the policy gives {host} to {}", table.grantees(&claimed.name)),
                false => format!("the policy gives {host} to no namespace"),
            };
            let help = match table.guest_paths(&claimed.name, cx.namespace, &cx.view.facts.namespaces) {
                paths if paths.is_empty() => {
                    format!("Use another host, or ask the platform team to give it to namespace {namespace}.")
                }
                paths => format!(
                    "Namespace {namespace} may use only paths under {} there, with no default backend and no annotation that acts on the whole host.",
                    text::list(paths, "or")
                ),
            };
            report.add(claimed.field(), &claimed.name, message, help);
        }
    }
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Unlisted {
    #[default]
    Allow,
    Deny,
}
