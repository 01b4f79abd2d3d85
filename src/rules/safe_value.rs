use super::prelude::*;
use crate::model::Part;

/// A backtick or a control character in a route's header or query value, matched or set.
///
/// Some releases of Traefik put the value between backticks in a rule, where it can add any host. A line break in a
/// header makes Envoy refuse the routes of every tenant.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SafeValue {}

impl Rule for SafeValue {
    const ABOUT: About = About {
        id: "safe-value",
        group: Group::Safety,
        baseline: Deny,
        strict: Deny,
        example_policy: "kinds: [ingress, gateway-api]",
        fails: "kind: HTTPRoute\nspec.rules[0].matches: [{queryParams: [{name: q, value: a`b}]}]",
        passes: "kind: HTTPRoute\nspec.rules[0].matches: [{queryParams: [{name: q, value: a;b}]}]",
        ..About::PLAIN
    };
}

impl Check for SafeValue {
    fn check(&self, cx: &Context, report: &mut Report) {
        for (part, place) in cx.parts() {
            let Part::Value(value) = part else { continue };
            // The value may be a credential, so only the character is shown.
            if let Some(found) = value.chars().find(|c| *c == '`' || c.is_control()) {
                let message = format!("the value has the character {}", Quoted(found.encode_utf8(&mut [0; 4])));
                let help = "Remove it. In YAML, write >- for a long value with no line breaks.";
                report.add(place.field(), value, message, help);
            }
        }
    }
}
