//! Traefik, as run at 3.7.1. All its providers feed one router, in which the greatest priority wins.

mod breakages;
mod gateway;
mod ingress;
pub(super) mod numbers;
mod own_kinds;
mod parts;
mod references;
pub(super) mod rules;

use std::sync::LazyLock;

use super::annotations::{Annotation, Catalogue, KeyCase, List};
use super::ignored::Protection;
use super::inspection::{Answers, Inspection, Remarks};
use super::{Controller, Instances, Served};
use crate::model::{Proxy, Reading};

pub(super) const PROGRAM: &str = "traefik";
const PREFIX: &str = "traefik.ingress.kubernetes.io";

/// What it puts before the names of some routers and backends: the usual entry points, and one more.
pub(super) const NAME_PREFIXES: &[&str] = &["web-", "websecure-", "default-backend-"];

static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| Catalogue::parse("Traefik", PREFIX, KeyCase::Any, include_str!("annotations.tsv"), |_| None));

pub static TRAEFIK: Controller = Controller {
    id: "traefik",
    program: PROGRAM,
    runs_class: |name| name == "traefik.io/ingress-controller",
    usual_classes: &["traefik"],
    prefixes: &[PREFIX],
    takes_classless: true,
    instances: Instances::AllClasses,
    catalogue: Some(&CATALOGUE),
    supplies_tls: &["traefik.ingress.kubernetes.io/router.tls=true"],
    supplies_tls_to_any_class: true,
    protects: |name, _| {
        matches!(name, "router.middlewares" | "router.tls.options").then_some(Protection::PerhapsAccess)
    },
    pools_certificates: true,
    answers: Answers { ignores, fails_on: references::check, ..Answers::NONE },
    breaks_on_other_kinds: breakages::find,
    claims,
    serves: ingress::serves,
    reads_pattern: ingress::reads_pattern,
    middlewares,
    named_objects,
    name_prefixes: NAME_PREFIXES,
    ..Controller::PLAIN
};

fn claims<'a>(served: &Served<'a>, reading: &mut Reading<'a>) {
    match served.object.kind.family {
        "ingress" => ingress::refuse_raised_catch_alls(served, reading),
        // No Gateway is looked up, so any route may be Traefik's.
        "gateway-api" => gateway::serves(served, Proxy::named(PROGRAM, ""), reading),
        "traefik" | "traefik-parts" => own_kinds::serves(served, reading),
        _ => {}
    }
}

fn middlewares<'a>(annotation: &Annotation<'a>) -> Vec<&'a str> {
    if annotation.name_in(&CATALOGUE) != Some("router.middlewares") {
        return Vec::new();
    }
    List::Loose.items(annotation.value).collect()
}

fn named_objects<'a>(annotation: &Annotation<'a>) -> Vec<&'a str> {
    match annotation.name_in(&CATALOGUE) {
        Some("router.tls.options") => vec![annotation.value],
        _ => middlewares(annotation),
    }
}

fn ignores(inspection: &Inspection, remarks: &mut Remarks) {
    for annotation in &inspection.served.annotations {
        if annotation.name_in(&CATALOGUE).is_some_and(|name| name.starts_with("service.")) {
            remarks.on(annotation, "Traefik reads this only on a Service", "Move it to the backend's Service.");
        }
    }
}
