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
        fails: "spec.rules[0].http.paths[0].pathType: ImplementationSpecific\nspec.rules[0].http.paths[0].path: /news/[z-a]",
        passes: "spec.rules[0].http.paths[0].pathType: ImplementationSpecific\nspec.rules[0].http.paths[0].path: /news/(?!draft)[a-z]+",
        relaxing_options: &["exceptClasses"],
        ..About::PLAIN
    };
}

impl Check for PathRegex {
    fn check(&self, cx: &Context, report: &mut Report) {
        let classes = cx.object.ingress.as_ref().and_then(|ingress| ingress.classes());
        if classes.is_some_and(|both| both.iter().all(|class| self.except_classes.matches(class))) {
            return;
        }
        for (part, place) in cx.parts() {
            let (regex, reason, help) = match *part {
                Part::Regex(regex) => {
                    (regex, re2::syntax_error(regex).map(Into::into), "Write a regex that RE2 accepts.")
                }
                Part::Pattern(path) => {
                    let help = "Mend the regex, or put a backslash before a character that is meant as it is.";
                    (path, pcre_refusal(cx, path), help)
                }
                _ => continue,
            };
            if let Some(reason) = reason {
                let message = format!("{} is not a valid regex: {}", Quoted(regex), Plain(&reason));
                report.add(place.field(), regex, message, help);
            }
        }
    }
}

fn pcre_refusal(cx: &Context, path: &str) -> Option<String> {
    let by_an_older_engine =
        |one: &Controller| Some(format!("{} has PCRE 1, where {}", one.id, (one.refuses_regex)(path)?));
    pcre::compile_error(&format!("^{path}")).or_else(|| cx.served.controllers().find_map(by_an_older_engine))
}
