mod cost;
mod hosts;
mod names;
mod references;
mod settings;
mod wildcards;

use super::prelude::*;
use crate::kinds::Judged;
use names::Names;

/// A tenant's object whose shape does not show that it stays on that tenant's own hosts.
///
/// It knows nothing of how a proxy ranks routes, and refuses what it does not recognise. Its principles are:
///
/// 1. Every route needs a literal host.
/// 2. A wildcard needs the policy.
/// 3. An object refers only to its own namespace's things, or the platform's.
/// 4. No name reads as another namespace's.
/// 5. Settings are on an allow list.
/// 6. Cost is bounded.
///
/// It does not apply in `platformNamespaces`. To the kinds of external-dns, cert-manager and Istio, only the second does.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Isolation {
    /// Globs of further annotation keys, kinds of filters and backends, and Middleware types that tenants may use. The
    /// promise does not cover what these can do.
    allow: Globs,
}

impl Rule for Isolation {
    const ABOUT: About = About {
        id: "isolation",
        group: Group::Tenancy,
        isolates: true,
        example_policy: "rules: {isolation: {mode: deny}}",
        fails: r#"spec.rules[0].host: "*.blog.example.com""#,
        passes: "spec.rules[0].host: www.blog.example.com",
        words_the_answer: true,
        relaxing_options: &["allow"],
        ..About::PLAIN
    };
}

impl Check for Isolation {
    fn check(&self, cx: &Context, report: &mut Report) {
        if cx.is_platform(cx.namespace) {
            return;
        }
        if cx.object.kind.judged != Judged::Whole {
            return wildcards::check(cx, report);
        }
        hosts::check(cx, report);
        wildcards::check(cx, report);
        references::check(cx, report);
        let names = Names::of(cx);
        names.check(report);
        settings::check(cx, &self.allow, report);
        cost::check(cx, report);
        cx.object.each_reference(|trail, reference| {
            references::check_reference(cx, trail, &reference, report);
            names.check_reference(trail, &reference, report);
            settings::check_reference(cx, &self.allow, trail, &reference, report);
        });
    }
}
