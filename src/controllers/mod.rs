//! What each controller makes of an object: the annotations that it reads, the names that those claim, and how it
//! ranks routes. A new controller is a folder and a line in [`CONTROLLERS`].

pub mod annotations;
mod ignored;
mod inspection;
pub mod path_syntax;
mod reader;
mod setup;

mod alb;
mod azure;
mod cert_manager;
mod external_dns;
mod gce;
mod ingress_nginx;
mod other;
mod traefik;
mod traefik_nginx;

use std::sync::LazyLock;

use crate::kinds::Object;
use crate::model::Reading;
use annotations::{Annotation, Catalogue};
use ignored::Protection;
use inspection::{Answers, Remarks};

pub use external_dns::overlong_label;
pub use inspection::{Configured, Inquiry, Inspection, Loss, Remark, breakages_in};
pub use other::is_for_an_unknown_proxy;
pub use reader::Served;
pub use setup::{Assignments, ControllerIds, Placement, Setup};
pub use traefik::numbers::each_bounded_number;

/// Where two answer to one class or prefix, the first is meant.
pub static CONTROLLERS: &[&Controller] = &[
    &ingress_nginx::INGRESS_NGINX,
    &traefik::TRAEFIK,
    &traefik_nginx::TRAEFIK_NGINX,
    &alb::ALB,
    &alb::EKS_AUTO_MODE,
    &gce::GCE,
    &azure::AZURE,
    &other::OTHER,
];

static COMPANIONS: &[Companion] = &[cert_manager::CERT_MANAGER, external_dns::EXTERNAL_DNS];

/// A program that serves no requests, but acts on an object whichever controller serves it.
#[derive(Clone, Copy)]
struct Companion {
    claims: Step,
    claims_by: &'static [&'static str],
    answers: Answers,
}

type Step = for<'a> fn(&Served<'a>, &mut Reading<'a>);

pub struct Controller {
    /// Its name in the policy's `controllers`.
    pub id: &'static str,
    /// Controllers of one program can share a process, and so compete for requests.
    program: &'static str,
    /// Whether an IngressClass with this `spec.controller` is its own.
    runs_class: fn(&str) -> bool,
    usual_classes: &'static [&'static str],
    /// Annotation prefixes that point to it, on an Ingress with no class.
    prefixes: &'static [&'static str],
    /// By default, it also serves Ingresses with no class.
    takes_classless: bool,
    instances: Instances,
    /// The annotations that it reads.
    catalogue: Option<&'static LazyLock<Catalogue>>,
    /// Whether a key, as prefix and name, holds raw configuration.
    is_snippet: fn(&str, &str) -> bool,
    /// Annotations that give a host TLS with no `spec.tls`, each `KEY` or `KEY=VALUE`.
    supplies_tls: &'static [&'static str],
    /// Those count even on an Ingress that another controller serves.
    supplies_tls_to_any_class: bool,
    /// It picks a certificate by the names inside it, from those of all namespaces.
    pools_certificates: bool,
    /// What one of its annotations protects, by its name and value.
    protects: fn(&str, &str) -> Option<Protection>,
    /// The controller whose Ingresses it is made to take over.
    succeeds: Option<&'static Controller>,
    /// Port names that make a backend something other than a Service.
    pub virtual_ports: &'static [&'static str],
    answers: Answers,
    /// What would stop it in an object that is no Ingress.
    breaks_on_other_kinds: fn(&Object, &mut Remarks),
    /// Where it has PCRE 1, why that would refuse a path which PCRE2 takes.
    pub refuses_regex: fn(&str) -> Option<&'static str>,
    /// Adds what its annotations claim. It runs for every object, since any class may be its own.
    claims: Step,
    /// The start of the key, or of the key from its slash, of each annotation that `claims` reads to find hosts.
    claims_by: &'static [&'static str],
    /// Adds how it serves an Ingress of its own: ranks, internal names, and the meaning of paths and wildcards.
    serves: for<'a> fn(&Served<'a>, &Placement, &mut Reading<'a>),
    /// Whether, for this Ingress, braces in this path are a pattern that it reads safely.
    reads_pattern: fn(&Served, &str) -> bool,
    /// The middlewares that an annotation names.
    pub middlewares: for<'a> fn(&Annotation<'a>) -> Vec<&'a str>,
    /// All that an annotation names and that it joins to a namespace, each `NAME` or `NAME@PROVIDER`.
    pub named_objects: for<'a> fn(&Annotation<'a>) -> Vec<&'a str>,
    /// What it may put before a joined name.
    name_prefixes: &'static [&'static str],
}

/// Which of a controller's classes one process serves, by default.
#[derive(Clone, Copy)]
enum Instances {
    AllClasses,
    /// Those with the same `spec.controller`. This is the usual one.
    ByControllerName(&'static str),
    OneClass,
}

impl Controller {
    /// One of which nothing is known.
    const PLAIN: Controller = Controller {
        id: "",
        program: "",
        runs_class: |_| false,
        usual_classes: &[],
        prefixes: &[],
        takes_classless: false,
        instances: Instances::OneClass,
        catalogue: None,
        is_snippet: |_, _| false,
        supplies_tls: &[],
        supplies_tls_to_any_class: false,
        pools_certificates: false,
        protects: |_, _| None,
        succeeds: None,
        virtual_ports: &[],
        answers: Answers::NONE,
        breaks_on_other_kinds: |_, _| {},
        refuses_regex: |_| None,
        claims: |_, _| {},
        claims_by: &[],
        serves: |_, _, _| {},
        reads_pattern: |_, _| false,
        middlewares: |_| Vec::new(),
        named_objects: |_| Vec::new(),
        name_prefixes: &[],
    };

    fn reads(&self, catalogue: &Catalogue) -> bool {
        self.catalogue.is_some_and(|own| std::ptr::eq(&**own, catalogue))
    }
}

impl PartialEq for Controller {
    fn eq(&self, other: &Controller) -> bool {
        self.id == other.id
    }
}

/// The middlewares and TLS options that annotations name, each after its annotation's key.
pub fn named_objects<'a>(annotations: &[Annotation<'a>]) -> impl Iterator<Item = (&'a str, &'a str)> {
    annotations.iter().filter(|annotation| annotation.catalogue.is_some()).flat_map(|annotation| {
        let names = CONTROLLERS.iter().flat_map(|controller| (controller.named_objects)(annotation));
        names.map(|name| (annotation.key, name))
    })
}

/// Whether an edit of this annotation can change which hosts an object claims.
pub fn bears_on_hosts(key: &str) -> bool {
    let parts = CONTROLLERS.iter().map(|one| one.claims_by).chain(COMPANIONS.iter().map(|one| one.claims_by));
    let from_slash = &key[key.find('/').unwrap_or(0)..];
    key == crate::kinds::ingress::CLASS_ANNOTATION
        || parts.flatten().any(|part| key.starts_with(part) || from_slash.starts_with(part))
}
