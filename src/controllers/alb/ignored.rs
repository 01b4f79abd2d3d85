//! Annotations that the controller passes over.

use std::collections::{HashMap, HashSet};

use super::listeners::{self, Protocol};
use super::{ACTIONS, CATALOGUE, CONDITIONS, PREFIX, USE_ANNOTATION, backend_of, backends, group, group_of};
use crate::controllers::annotations::Annotation;
use crate::controllers::ignored::Protection;
use crate::controllers::inspection::{Inspection, Loss, Remarks};
use crate::model::Port;
use crate::text::Plain;

pub fn protects(name: &str, value: &str) -> Option<Protection> {
    match name {
        _ if value == "none" => None,
        "auth-type" | "auth-idp-cognito" | "auth-idp-oidc" | "jwt-validation" => Some(Protection::Access),
        "inbound-cidrs" | "security-groups" | "security-group-prefix-lists" | "mutual-authentication" => {
            Some(Protection::Access)
        }
        "scheme" if value == "internal" => Some(Protection::PerhapsAccess),
        "ssl-policy" | "waf-acl-id" | "web-acl-id" | "wafv2-acl-arn" | "wafv2-acl-name" => Some(Protection::Other),
        _ => None,
    }
}

pub fn find(inspection: &Inspection, remarks: &mut Remarks) {
    missing_actions(inspection, remarks);
    let (backends, listeners) = (backends(inspection), listeners::of(inspection.served));
    let protocols: Vec<Protocol> = listeners.into_values().collect();
    for annotation in &inspection.served.annotations {
        if let Some((condition, help)) = unmet_condition(inspection, annotation, &backends, &protocols) {
            remarks.ignored(annotation, format!("this is ignored {condition}"), help);
        }
    }
    if protocols.contains(&Protocol::Https) {
        missing_provider(inspection, remarks);
    }
    group::find_doubts(inspection, remarks);
}

/// It is only a warning, since the backend's Service may have the annotation.
fn missing_provider(inspection: &Inspection, remarks: &mut Remarks) {
    let Some(annotation) = inspection.find(&CATALOGUE, "auth-type") else { return };
    let needed = match annotation.value {
        "cognito" => "auth-idp-cognito",
        "oidc" => "auth-idp-oidc",
        _ => return,
    };
    if inspection.find(&CATALOGUE, needed).is_none() {
        let message =
            format!("unless each backend's Service has {needed}, the controller stops updating the load balancer");
        remarks.on(annotation, message, format!("Add {needed}."));
    }
}

fn missing_actions(inspection: &Inspection, remarks: &mut Remarks) {
    let actions: HashSet<&str> = inspection.served.all(&CATALOGUE, ACTIONS).map(backend_of).collect();
    for (backend, place) in inspection.ingress.backends() {
        if let Some(name) = backend.service().filter(|name| !actions.contains(name))
            && backend.ports().any(|port| port == Port::Name(USE_ANNOTATION))
        {
            let message = format!("there is no action {}, so the load balancer answers 503", Plain(name));
            let help = format!("Add the annotation {PREFIX}/actions.{}.", Plain(name));
            remarks.add(backend.service_field(place.field()), name, message, help).loss = Loss::Route;
        }
    }
}

fn unmet_condition(
    inspection: &Inspection,
    annotation: &Annotation,
    backends: &HashMap<&str, bool>,
    protocols: &[Protocol],
) -> Option<(&'static str, &'static str)> {
    let value_of = |name| inspection.served.value(&CATALOGUE, name);
    let has_open_http = || {
        protocols.contains(&Protocol::Http)
            && value_of("ssl-redirect").is_none()
            && !group::another_member_redirects(inspection)
    };
    let lacks_https = !protocols.is_empty() && !protocols.contains(&Protocol::Https);
    Some(match annotation.name_in(&CATALOGUE)? {
        ACTIONS if backends.get(backend_of(annotation)) != Some(&true) => {
            ("unless a backend has its name and the port use-annotation", "Add such a backend, or remove this.")
        }
        CONDITIONS | "transforms.{name}" if !backends.contains_key(backend_of(annotation)) => {
            ("unless a backend has its name", "End the key with the name of a backend's Service.")
        }
        "group.name" if group_of(inspection.served).is_none() => {
            ("by EKS Auto Mode", "Name the group in the class's IngressClassParams.")
        }
        "auth-type" if annotation.value == "none" => return None,
        "auth-type" | "jwt-validation" | "mutual-authentication" | "ssl-policy" | "certificate-arn" if lacks_https => {
            ("without an HTTPS listener", "Add one to listen-ports, with a certificate.")
        }
        "auth-type" | "jwt-validation" if has_open_http() => ("on the HTTP listener", "Add ssl-redirect."),
        "auth-idp-cognito" if value_of("auth-type") != Some("cognito") => {
            ("unless auth-type is cognito", "Set auth-type.")
        }
        "auth-idp-oidc" if value_of("auth-type") != Some("oidc") => ("unless auth-type is oidc", "Set auth-type."),
        "inbound-cidrs" | "security-group-prefix-lists" if value_of("security-groups").is_some() => {
            ("beside security-groups", "Put these sources into those security groups, and remove this.")
        }
        _ => return None,
    })
}
