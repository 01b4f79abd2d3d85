//! Which controller serves each class in use, and what is promised of it.

use std::collections::BTreeSet;

use super::{Doctor, Outcome, Status};
use crate::kinds::Object;
use crate::manifests::as_stored;
use crate::text::Plain;

impl Doctor<'_> {
    /// Those of the IngressClasses, and those that stored Ingresses name.
    pub(super) fn classes_in_use(&self) -> BTreeSet<String> {
        let mut classes: BTreeSet<String> = self.facts.classes.names().map(Into::into).collect();
        for (shape, text) in &self.listing.objects {
            let json = as_stored(text);
            let named = Object::read(*shape, &json, "").ingress.and_then(|ingress| ingress.classes());
            classes.extend(named.into_iter().flatten().map(Into::into));
        }
        classes
    }

    pub(super) fn classes(&self) -> Outcome {
        let (setup, isolates) = (self.policy.setup(&self.facts.classes), self.policy.assignments().isolates);
        let mut notes = vec![match isolates {
            true => "The promise of isolated applies to every class: no other tenant answers for a host.".into(),
            false => "The promise of baseline and strict applies: each host has one holder, and only the known takeovers of a known controller are denied.".into(),
        }];
        let mut status = Status::Holds;
        for class in self.classes_in_use() {
            let (controller, class) = (setup.known_controller(&class), Plain(&class));
            status = status.max(if controller.is_some() { Status::Holds } else { Status::Advice });
            notes.push(match controller {
                Some(controller) => format!("The class {class} is served by {}.", controller.id),
                None => {
                    format!("The controller of the class {class} is only guessed. Name it in the policy's controllers.")
                }
            });
        }
        Outcome(status, notes)
    }
}
