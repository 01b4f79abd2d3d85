use super::prelude::*;
use crate::controllers::Controller;
use crate::controllers::annotations::{pcre, re2};
use crate::model::Part;

/// A regex that its controller would refuse.
///
/// One `use-regex` or `rewrite-target` makes every path on that host a regex, a neighbour's too, and one regex
/// that does not compile stops nginx from reloading for every tenant. So this holds whatever the Ingress's own
/// annotations. Lookaround is fine. ingress-nginx has PCRE 1, so what only PCRE2 knows is refused for it.
/// In Gateway API's routes, each path, header, query and gRPC regex must suit RE2,
/// which has no lookaround: one that does not freezes Envoy's routes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PathRegex {
    /// Globs of classes whose controller never reads a path as a regex.
    except_classes: Globs,
}

impl Rule for PathRegex {
    const ABOUT: About = About {
        id: "path-regex",
        group: Group::Safety,
        baseline: Deny,
        strict: Deny,
        example: Example {
            policy: "",
            fails: "spec.rules[0].http.paths[0].pathType: ImplementationSpecific\nspec.rules[0].http.paths[0].path: /news/[z-a]",
            passes: "spec.rules[0].http.paths[0].pathType: ImplementationSpecific\nspec.rules[0].http.paths[0].path: /news/(?!draft)[a-z]+",
        },
        relaxing_options: &["exceptClasses"],
        ..About::PLAIN
    };
}

impl Check for PathRegex {
    fn check(&self, cx: &Context, report: &mut Report) {
        for (part, place) in cx.parts() {
            if let Part::Regex(regex) = part
                && let Some(reason) = re2::syntax_error(regex)
            {
                let message = format!("{} is not a valid regex: {reason}", Quoted(regex));
                report.add(place.field(), regex, message, "Write a regex that RE2 accepts.");
            }
        }
    }

    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        let is_excepted = |classes: [&str; 2]| classes.iter().all(|class| self.except_classes.matches(class));
        if cx.ingress.classes().is_some_and(is_excepted) {
            return;
        }
        for path in
            cx.ingress.paths().filter(|path| path.pattern_character().is_some() || path.path.len() > SURELY_FITS)
        {
            let by_an_older_engine = || {
                let refusal = |one: &Controller| {
                    Some(format!("{} has PCRE 1, where {}", one.id, (one.refuses_regex)(path.path)?))
                };
                cx.served.controllers().find_map(refusal)
            };
            if let Some(reason) = pcre::compile_error(&format!("^{}", path.path)).or_else(by_an_older_engine) {
                let message = format!("{} is not a valid regex: {}", Quoted(path.path), Plain(&reason));
                report.add(
                    path.field().then("path"),
                    path.path,
                    message,
                    "Mend the regex, or put a backslash before a character that is meant as it is.",
                );
            }
        }
    }
}

/// PCRE refuses even plain text when there is too much of it.
const SURELY_FITS: usize = 1000;
