use super::prelude::*;

/// Regex or glob characters in a path of type `Exact` or `Prefix`.
///
/// Kubernetes takes such a path letter by letter, and controllers differ: some match it as written, some as a
/// pattern, and some refuse the Ingress.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PathType {}

impl Rule for PathType {
    const ABOUT: About = About {
        id: "path-type",
        group: Group::Safety,
        baseline: Warn,
        strict: Deny,
        fails: "spec.rules[0].http.paths[0].path: /api/*",
        passes: "spec.rules[0].http.paths[0].path: /api",
        ..About::PLAIN
    };
}

impl Check for PathType {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        for path in cx.ingress.paths().filter(|path| path.is_literal()) {
            if let Some(character) = path.pattern_character() {
                let path_type = path.path_type.unwrap_or_default();
                let message = format_args!(
                    "{} has {character}, which is no pattern under pathType {path_type}",
                    Quoted(path.path)
                );
                let help = "Use pathType: ImplementationSpecific for a pattern, or a plain path with Prefix.";
                report.add(path.field().then("path"), path.path, message, help);
            }
        }
    }
}
