//! Which controller serves an Ingress. The policy answers first, then the IngressClass, and last a guess.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::other::OTHER;
use super::{CONTROLLERS, Controller, Instances};
use crate::glob::Globs;
use crate::kinds::Families;
use crate::kinds::ingress::Ingress;
use crate::model::{Classes, Proxy, names};
use crate::text::Plain;

/// What the policy says of the cluster. Stored objects are read again when it changes.
#[derive(Clone, PartialEq)]
pub struct Assignments {
    pub controllers: ControllerIds,
    pub families: Families,
    pub nginx_prefix: String,
    /// Classes that have a proxy to themselves.
    pub separate_classes: Globs,
    /// Prefixes match whole segments, also on a controller that by default compares characters.
    pub strict_prefixes: bool,
    /// The namespaces that are no tenant's.
    pub platform: Globs,
    /// A tenant's wildcard stands for every name under it.
    pub isolates: bool,
}

/// The controller of each class.
#[derive(Clone, Default, PartialEq, Deserialize)]
pub struct ControllerIds(BTreeMap<String, String>);

impl ControllerIds {
    /// The same before the move that these describe, with each move as `CLASS from A to B`. There is none where no
    /// class has another controller than its name or its annotations were made for.
    pub fn before_the_move(&self) -> (ControllerIds, Vec<String>) {
        let (mut before, mut moves) = (self.clone(), Vec::new());
        for (class, id) in &mut before.0 {
            let mut controllers = CONTROLLERS.iter().copied();
            let succeeded = controllers.clone().find(|one| one.id == id).and_then(|one| one.succeeds);
            let former = succeeded.or_else(|| controllers.find(|one| one.usual_classes.contains(&class.as_str())));
            if let Some(former) = former.filter(|former| former.id != id && id != OTHER.id) {
                moves.push(format!("class {} from {} to {id}", Plain(class), former.id));
                *id = former.id.to_owned();
            }
        }
        (before, moves)
    }
}

impl JsonSchema for ControllerIds {
    fn schema_name() -> Cow<'static, str> {
        "ControllerIds".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let ids: Vec<&str> = CONTROLLERS.iter().map(|controller| controller.id).collect();
        json_schema!({"type": "object", "additionalProperties": {"enum": ids}})
    }
}

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub assignments: &'a Assignments,
    pub classes: &'a Classes,
}

/// One controller that serves an Ingress.
#[derive(Clone, Copy)]
pub struct Placement {
    /// `None` where nothing is known of the class.
    pub controller: Option<&'static Controller>,
    /// A guess is steered by the tenant, so it may add findings but never remove one.
    pub is_guess: bool,
    pub proxy: Proxy,
}

impl<'a> Setup<'a> {
    pub(super) fn placements(&self, ingress: &Ingress) -> Vec<Placement> {
        match ingress.classes() {
            Some([field, annotation]) if field == annotation => vec![self.of_class(field)],
            Some(both) => both.map(|class| self.of_class(class)).into(),
            None => self.of_classless(ingress),
        }
    }

    fn of_class(&self, class: &str) -> Placement {
        let usual = || CONTROLLERS.iter().copied().find(|controller| controller.usual_classes.contains(&class));
        match self.known_controller(class) {
            Some(controller) => self.placement(Some(controller), class, false),
            None => self.placement(usual(), class, true),
        }
    }

    fn of_classless(&self, ingress: &Ingress) -> Vec<Placement> {
        let mut placements: Vec<Placement> = self.classes.defaults().map(|class| self.of_class(class)).collect();
        let has_default = !placements.is_empty();
        for (class, controller) in self.known_classes().filter(|(_, controller)| controller.takes_classless) {
            placements.push(self.placement(Some(controller), class, false));
        }
        if !has_default {
            let prefixes = || ingress.metadata.annotations().filter_map(|(key, _)| names::split_at(key, b'/'));
            let is_pointed_to = |controller: &&Controller| {
                prefixes().any(|(prefix, _)| controller.prefixes.contains(&self.usual_prefix(prefix)))
            };
            for controller in CONTROLLERS.iter().copied().filter(is_pointed_to) {
                let class = controller.usual_classes.first().copied().unwrap_or_default();
                placements.push(self.placement(Some(controller), class, true));
            }
            // Any other controller may have been told to take such Ingresses.
            if self.known_classes().any(|(_, controller)| !controller.takes_classless) {
                placements.push(self.placement(None, "", true));
            }
        }
        let mut distinct: Vec<Placement> = Vec::new();
        for placement in placements {
            if !distinct.iter().any(|kept| (kept.controller, kept.proxy) == (placement.controller, placement.proxy)) {
                distinct.push(placement);
            }
        }
        distinct
    }

    fn usual_prefix<'p>(&self, prefix: &'p str) -> &'p str {
        if prefix == self.assignments.nginx_prefix { super::annotations::NGINX_PREFIX } else { prefix }
    }

    pub fn known_controller(&self, class: &str) -> Option<&'static Controller> {
        let mut controllers = CONTROLLERS.iter().copied();
        if let Some(id) = self.assignments.controllers.0.get(class) {
            return controllers.find(|controller| controller.id == id);
        }
        let name = self.classes.controller(class)?;
        Some(controllers.find(|controller| (controller.runs_class)(name)).unwrap_or(&OTHER))
    }

    fn known_classes(&self) -> impl Iterator<Item = (&'a str, &'static Controller)> {
        let names = self.assignments.controllers.0.keys().map(String::as_str).chain(self.classes.names());
        names.filter_map(|class| Some((class, self.known_controller(class)?)))
    }

    /// Whether any class is known to be served by `program`.
    pub(super) fn runs(&self, program: &str) -> bool {
        self.known_classes().any(|(_, controller)| controller.program == program)
    }

    fn placement(&self, controller: Option<&'static Controller>, class: &str, is_guess: bool) -> Placement {
        let Controller { program, instances, usual_classes, .. } = controller.unwrap_or(&OTHER);
        let instance = match instances {
            _ if self.assignments.separate_classes.matches(class) => class,
            Instances::AllClasses => "",
            Instances::ByControllerName(usual) => {
                self.classes.controller(class).unwrap_or(if usual_classes.contains(&class) { usual } else { class })
            }
            Instances::OneClass => class,
        };
        Placement { controller, is_guess, proxy: Proxy::named(program, instance) }
    }
}
