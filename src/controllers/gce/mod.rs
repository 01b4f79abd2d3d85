//! GKE's controller. Each Ingress gets a load balancer of its own, so none outranks another.

use super::Controller;
use super::inspection::{Answers, Inspection, Loss, Remarks};
use crate::json::Field;
use crate::kinds::ingress::CLASS_ANNOTATION;

pub static GCE: Controller = Controller {
    id: "gce",
    program: "gce",
    runs_class: |name| name.contains("ingress-gce") || name.contains("gke.io/"),
    usual_classes: &["gce", "gce-internal"],
    prefixes: &["networking.gke.io", "ingress.gcp.kubernetes.io"],
    takes_classless: true,
    supplies_tls: &["networking.gke.io/managed-certificates", "ingress.gcp.kubernetes.io/pre-shared-cert"],
    answers: Answers { ignores, ..Answers::NONE },
    ..Controller::PLAIN
};

fn ignores(inspection: &Inspection, remarks: &mut Remarks) {
    let ingress = inspection.ingress;
    if let Some(class) = ingress.class_field().filter(|class| GCE.usual_classes.contains(class))
        && ingress.class_annotation().is_none()
    {
        let message = "GKE reads the class only from the annotation, so it makes no load balancer for this Ingress";
        let help = format!("Write the annotation {CLASS_ANNOTATION}: {class} in its place.");
        remarks.add(Field::new("spec.ingressClassName"), class, message, help).loss = Loss::Route;
    }
}
