use super::prelude::*;
use crate::kinds::ingress::CLASS_ANNOTATION;

/// `spec.ingressClassName` and the class annotation disagree.
///
/// Some controllers prefer one and some the other, so two may serve the Ingress. The API server checks this on
/// create only.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClassMismatch {}

impl Rule for ClassMismatch {
    const ABOUT: About = About {
        id: "class-mismatch",
        group: Group::Safety,
        baseline: Deny,
        strict: Deny,
        fails: "metadata.annotations[kubernetes.io/ingress.class]: internal",
        passes: "metadata.annotations[kubernetes.io/ingress.class]: nginx",
        ..About::PLAIN
    };
}

impl Check for ClassMismatch {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        if let Some([field, annotation]) = cx.ingress.classes()
            && field != annotation
        {
            let message = format!("{} differs from spec.ingressClassName, {}", Quoted(annotation), Quoted(field));
            report.add(Field::annotation(CLASS_ANNOTATION), (field, annotation), message, "Remove the annotation.");
        }
    }
}
