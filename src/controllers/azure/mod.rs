//! Azure's Application Gateway controller. How it ranks routes is not modelled.

use super::Controller;

pub static AZURE: Controller = Controller {
    id: "azure",
    program: "azure",
    runs_class: |name| name == "azure/application-gateway",
    usual_classes: &["azure-application-gateway", "azure/application-gateway"],
    prefixes: &["appgw.ingress.kubernetes.io"],
    supplies_tls: &["appgw.ingress.kubernetes.io/appgw-ssl-certificate"],
    ..Controller::PLAIN
};
