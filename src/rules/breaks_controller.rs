use std::collections::BTreeMap;

use super::inspection::{add_remarks, inspect};
use super::prelude::*;
use crate::controllers::{Configured, Inquiry, breakages_in, overlong_label};

/// What makes a shared controller crash, stop reloading, or stall a load balancer group.
///
/// Each value is well formed, but one tenant's write then holds up every other's. For ingress-nginx these are buffer
/// sizes that do not suit each other, two paths that become one `location`, a parameter or a name that is too long, a
/// limit or a cipher list that nginx refuses, a group that is named like one of its variables, and a canary with a
/// rule that has no paths. For the AWS Load Balancer Controller they are rules that AWS cannot take, and members of a
/// group that disagree. For Traefik they are a number that it cannot decode or allocate, a root CA that names nothing,
/// and an IngressRouteTCP that has one match twice. For external-dns they are a set identifier and a weight that Route
/// 53 refuses. A host with a label that is too long for DNS is denied with these.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct BreaksController {
    /// By annotation key, the value that your controller uses where an Ingress has none, such as the
    /// `proxy-buffer-size` of ingress-nginx's ConfigMap. Otherwise its own defaults are assumed.
    controller_defaults: BTreeMap<String, String>,
    /// Globs of annotation keys to pass over, such as those that an IngressClassParams overrules.
    except: Globs,
}

impl Rule for BreaksController {
    const ABOUT: About = About {
        id: "breaks-controller",
        group: Group::Safety,
        baseline: Deny,
        strict: Deny,
        fails: "metadata.annotations[nginx.ingress.kubernetes.io/proxy-busy-buffers-size]: 16k",
        passes: "metadata.annotations[nginx.ingress.kubernetes.io/proxy-busy-buffers-size]: 12k",
        reads_the_index: true,
        relaxing_options: &["controllerDefaults", "except"],
        ..About::PLAIN
    };
}

impl Check for BreaksController {
    fn check(&self, cx: &Context, report: &mut Report) {
        add_remarks(breakages_in(cx.object), |key| self.except.matches(key), report);
        for mention in &cx.reading.mentions {
            if let Some(label) = overlong_label(&mention.name) {
                let message = format_args!(
                    "a label of {} has {} characters, which DNS cannot hold",
                    Quoted(&mention.name),
                    label.len()
                );
                let help = "Keep each part between two dots within 63 characters.";
                report.add_on(&mention.name, mention.place.field(), (), message, help);
            }
        }
    }

    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        let configured = Configured { defaults: Some(&self.controller_defaults), ..Configured::default() };
        inspect(cx, Inquiry::WhatBreaks, configured, |key| self.except.matches(key), report);
    }
}
