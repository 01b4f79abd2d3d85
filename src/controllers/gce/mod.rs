//! GKE's controller. Each Ingress gets a load balancer of its own, so none outranks another.

use super::Controller;

pub static GCE: Controller = Controller {
    id: "gce",
    program: "gce",
    runs_class: |name| name.contains("ingress-gce") || name.contains("gke.io/"),
    usual_classes: &["gce", "gce-internal"],
    prefixes: &["networking.gke.io", "ingress.gcp.kubernetes.io"],
    takes_classless: true,
    ..Controller::PLAIN
};
