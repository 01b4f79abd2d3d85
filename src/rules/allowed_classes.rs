use super::prelude::*;
use crate::kinds::ingress::CLASS_ANNOTATION;
use crate::model::Part;

/// A class outside the list, in the field or in the annotation, or no class at all.
///
/// The class decides which controller serves an Ingress, and so whether it is public.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AllowedClasses {
    /// The allowed classes of Ingress, as globs.
    classes: Globs,
    /// The allowed values of a Gateway's `gatewayClassName`, as globs. One of the two options is required.
    gateway_classes: Globs,
}

impl Rule for AllowedClasses {
    const ABOUT: About = About {
        id: "allowed-classes",
        group: Group::Tenancy,
        baseline: Ignore,
        strict: Ignore,
        example_policy: "rules: {allowed-classes: {classes: [nginx, internal]}}",
        fails: "spec.ingressClassName: public",
        passes: "spec.ingressClassName: internal",
        ..About::PLAIN
    };
}

impl Check for AllowedClasses {
    fn check(&self, cx: &Context, report: &mut Report) {
        for (part, place) in cx.parts().iter().filter(|_| !self.gateway_classes.is_empty()) {
            if let Part::GatewayClass(class) = part
                && !self.gateway_classes.matches(class)
            {
                let help =
                    format!("Set spec.gatewayClassName to {}.", text::list(self.gateway_classes.patterns(), "or"));
                report.add(place.field(), class, format!("the class {} is not allowed", Quoted(class)), help);
            }
        }
    }

    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        if self.classes.is_empty() {
            return;
        }
        let help = || format!("Set spec.ingressClassName to {}.", text::list(self.classes.patterns(), "or"));
        let field = || Field::new("spec.ingressClassName");
        let mut refuse = |field, class: &str| {
            report.add(field, class, format!("the class {} is not allowed", Quoted(class)), help());
        };
        if let Some(class) = cx.ingress.class_field().filter(|class| !self.classes.matches(class)) {
            refuse(field(), class);
        }
        if let Some(class) = cx.ingress.class_annotation().filter(|class| !self.classes.matches(class)) {
            refuse(Field::annotation(CLASS_ANNOTATION), class);
        }
        if cx.ingress.class().is_none() {
            report.add(field(), (), "the Ingress has no class", help());
        }
    }

    fn missing_option(&self) -> Option<&'static str> {
        (self.classes.is_empty() && self.gateway_classes.is_empty()).then_some("classes or gatewayClasses")
    }
}
