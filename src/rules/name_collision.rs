use std::collections::HashMap;

use super::IF_IT_FAILS;
use super::prelude::*;
use crate::hosts::{ConflictKind, Tenure};

/// A name that a controller joins with dashes, equal to another namespace's.
///
/// The Service `prod-web` in `blog` and the Service `web` in `blog-prod` both become `blog-prod-web-80`, and the
/// proxy keeps only one of them. The same holds for its routers, canaries and certificates. This is judged only
/// where the controller is known or can be guessed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NameCollision {}

impl Rule for NameCollision {
    const ABOUT: About = About {
        id: "name-collision",
        group: Group::Tenancy,
        baseline: Deny,
        strict: Deny,
        fails: "spec.rules[0].http.paths[0].backend.service.name: prod-web",
        passes: "spec.rules[0].http.paths[0].backend.service.name: prod-api",
        guards: Some(Guard::Names),
        reads_the_index: true,
        words_the_answer: true,
        ..About::PLAIN
    };
}

impl Check for NameCollision {
    fn check(&self, cx: &Context, report: &mut Report) {
        let mut taken = HashMap::new();
        for conflict in &cx.answer.conflicts {
            if let ConflictKind::Name(name) = conflict.kind {
                taken.insert(name, conflict);
            }
        }
        if taken.is_empty() {
            return;
        }
        for joined in &cx.reading.joined {
            let Some(conflict) = taken.remove(&joined.id) else { continue };
            report.add_conflict(conflict, joined.place.field(), || {
                let advice = if conflict.tenure == Tenure::Pending { IF_IT_FAILS } else { "" };
                let is_of_a_gateway = joined.what.ends_with("route backend");
                let since = if is_of_a_gateway { " Only Traefik before 3.7.6 needs that." } else { "" };
                let help = format!(
                    "Rename it, so that the namespace and the name give another text when joined.{since} {advice}"
                );
                let message =
                    format!("inside the proxy this is named {}, which {}", Quoted(&joined.name), conflict.whose());
                (message, help.trim_end().into())
            });
        }
    }
}
