use super::prelude::*;

/// A wildcard host in a rule.
///
/// It receives the traffic of every name under it that nobody else serves. A wildcard in `tls` is fine.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WildcardHost {}

impl Rule for WildcardHost {
    const ABOUT: About = About {
        id: "wildcard-host",
        group: Group::Tenancy,
        baseline: Ignore,
        strict: Deny,
        example: Example {
            policy: "",
            fails: r#"spec.rules[0].host: "*.blog.example.com""#,
            passes: r#"spec.tls[0].hosts: ["*.example.com"]"#,
        },
    };
}

impl Check for WildcardHost {
    fn check(&self, cx: &Context, report: &mut Report) {
        for rule in cx.ingress.rules.iter().filter(|rule| rule.host.starts_with('*')) {
            let message = format!("{} is a wildcard", Quoted(rule.host));
            report.add(rule.field().then("host"), rule.host, message, "Write one rule for each host.");
        }
    }
}
