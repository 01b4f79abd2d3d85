use super::prelude::*;
use crate::model::Role;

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
        fails: r#"spec.rules[0].host: "*.blog.example.com""#,
        passes: r#"spec.tls[0].hosts: ["*.example.com"]"#,
        ..About::PLAIN
    };
}

impl Check for WildcardHost {
    fn check(&self, cx: &Context, report: &mut Report) {
        for rule in cx.reading.mentions.iter().filter(|one| one.role == Role::Rule && one.name.starts_with('*')) {
            let message = format_args!("{} is a wildcard", Quoted(&rule.name));
            report.add_on(&rule.name, rule.place.field(), (), message, "Write one rule for each host.");
        }
    }
}
