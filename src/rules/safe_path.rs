use super::prelude::*;
use crate::controllers::path_syntax::fault;
use crate::model::Part;

/// A path with characters that could break out of the proxy's configuration.
///
/// Controllers copy the path into a file that all tenants share. Under every `pathType` this refuses control
/// characters, white space, quotes, the backtick, `;`, `#`, unbalanced brackets, braces other than a repeat count
/// such as `{2,4}`, and a backslash that is not a regex escape. Braces pass where they are a pattern of Traefik 2's
/// syntax, and only Traefik is known to serve. In Gateway API's routes, rewrite and redirect paths count too.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SafePath {
    /// Exceptions. An item that starts with `/` is a whole path; any other gives characters to permit.
    allow: Vec<String>,
}

impl Rule for SafePath {
    const ABOUT: About = About {
        id: "safe-path",
        group: Group::Safety,
        baseline: Deny,
        strict: Deny,
        fails: r#"spec.rules[0].http.paths[0].path: "/a;return 200""#,
        passes: "spec.rules[0].http.paths[0].path: /a%3Bb",
        relaxing_options: &["allow"],
        ..About::PLAIN
    };
}

impl Check for SafePath {
    fn check(&self, cx: &Context, report: &mut Report) {
        for (part, place) in cx.parts() {
            if let Part::Path(path) = part
                && let Some(fault) = fault(path, &self.allow, || cx.served.is_pattern(path))
            {
                let (what, help) = fault.describe();
                report.add(place.field(), path, format_args!("{} has {what}", Quoted(path)), help);
            }
        }
    }
}
