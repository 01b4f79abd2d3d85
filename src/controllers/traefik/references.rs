//! Names of middlewares and TLS options. Traefik drops a router that names one which does not exist.

use super::CATALOGUE;
use crate::controllers::annotations::{Checked, Complaint, List};
use crate::controllers::inspection::{Inspection, Remarks};
use crate::text::Plain;

const CRD: &str = "kubernetescrd";
/// The provider for Ingresses, in which a name with no `@` is looked up. It defines none.
const OWN: &str = "kubernetes";

pub fn check(inspection: &Inspection, remarks: &mut Remarks) {
    let can_exist = |name: &str| can_exist(name, inspection.served.object.namespace);
    for annotation in &inspection.served.annotations {
        let checked = match annotation.name_in(&CATALOGUE) {
            Some("router.middlewares") => List::Loose.check(annotation.value, can_exist),
            Some("router.tls.options") if !annotation.value.starts_with("default") => can_exist(annotation.value),
            _ => continue,
        };
        if let Err(complaint) = checked {
            remarks.complain(annotation, complaint);
        }
    }
}

fn can_exist(reference: &str, namespace: &str) -> Checked {
    let (name, provider) = reference.split_once('@').unwrap_or((reference, OWN));
    let is_misspelt = provider != CRD && provider.len() < 2 * CRD.len() && strsim::osa_distance(provider, CRD) <= 2;
    let problem = match provider {
        OWN | "" => "it names no provider that has such things",
        _ if is_misspelt => "its provider is misspelt",
        CRD if name.contains('/') => "a slash is no part of a name",
        CRD if !name.contains(['-', '_']) => "it lacks its namespace",
        _ => return Ok(()),
    };
    let help = format!("Write NAMESPACE-NAME@{CRD}, such as {}-NAME@{CRD}.", Plain(namespace));
    Err(Complaint::new(format!("Traefik cannot find {}, since {problem}", Plain(reference)), help))
}
