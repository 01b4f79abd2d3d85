use super::prelude::*;
use crate::model::Exposure;

/// A route on a shared Gateway or entry point that names no host.
///
/// It matches every host there, and a longer path or a method is enough to win over the owner's route. This covers a
/// route or a listener on another namespace's Gateway, and an IngressRoute or IngressRouteTCP whose match has a branch
/// with no literal host, or cannot be read.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct HostlessRoute {
    /// Globs of Traefik's entry points that tenants share, beside `web` and `websecure`.
    entry_points: Globs,
}

impl Rule for HostlessRoute {
    const ABOUT: About = About {
        id: "hostless-route",
        group: Group::Tenancy,
        baseline: Deny,
        strict: Deny,
        example_policy: "kinds: [ingress, gateway-api]",
        fails: "kind: HTTPRoute\nspec.hostnames: null",
        passes: "kind: HTTPRoute\nspec.hostnames: [blog.example.com]",
        words_the_answer: true,
        ..About::PLAIN
    };
}

impl Check for HostlessRoute {
    fn check(&self, cx: &Context, report: &mut Report) {
        if cx.is_a_solver_itself() {
            return;
        }
        for unbound in &cx.reading.unbound {
            let is_shared = match &unbound.exposure {
                Exposure::Shared => true,
                Exposure::EntryPoints(names) => names.iter().any(|name| self.entry_points.matches(name)),
                Exposure::Fallback => false,
            };
            if is_shared {
                report.add_unbound(unbound, cx.answer.matches_more);
            }
        }
    }
}
