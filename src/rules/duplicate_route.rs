use std::collections::HashSet;

use super::prelude::*;

/// The same class, host, path and path type twice in one namespace.
///
/// The controller picks one, often the older, and the other gets no traffic. An Ingress with the `canary`
/// annotation, whatever its value, is excepted. Two routes of another kind are the same if their host, parent,
/// section, port and whole match are.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DuplicateRoute {}

impl Rule for DuplicateRoute {
    const ABOUT: About = About {
        id: "duplicate-route",
        group: Group::Tenancy,
        baseline: Warn,
        strict: Deny,
        fails: "spec.rules[0].host: www.example.org",
        passes: "spec.rules[0].host: www.example.org\nspec.rules[0].http.paths[0].path: /admin",
        reads_the_index: true,
        ..About::PLAIN
    };
}

impl Check for DuplicateRoute {
    fn check(&self, cx: &Context, report: &mut Report) {
        if cx.reading.parents.is_empty() {
            return;
        }
        // Claims hold each route once, so fewer routes than paths means a repeat within this Ingress.
        let routes: usize = cx.claimant.claims.iter().map(|claim| claim.routes.len()).sum();
        let mentions = || cx.reading.mentions.iter().filter(|mention| !mention.paths.is_empty());
        let has_repeats = cx.object.kind.is_ingress() && routes < mentions().map(|one| one.paths.len()).sum();
        let in_doubt = mentions().filter(|mention| has_repeats || cx.view.has_sibling_on(&cx.claimant, &mention.name));
        let mut seen = HashSet::new();
        for (host, path) in in_doubt.flat_map(|one| one.paths.iter().map(move |path| (&*one.name, path))) {
            let place = match cx.view.twin(&cx.claimant, host, path) {
                Some(twin) => format!("{} {}", twin.kind, Plain(&twin.name)),
                None if has_repeats && !seen.insert((host, &path.route)) => "this Ingress".into(),
                None => continue,
            };
            let on = if host.is_empty() { "with no host".into() } else { format!("on {}", Quoted(host)) };
            let message = format_args!("{} {on} is already a route of {place}", Quoted(path.route.path()));
            report.add_on(host, path.place.field(), &path.route, message, "Remove one of the two.");
        }
    }
}
