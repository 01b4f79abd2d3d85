//! The AWS Load Balancer Controller, as read from the source of 3.5.

mod actions;
mod breakages;
mod conditions;
mod group;
mod group_settings;
mod ignored;
mod listeners;
mod values;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::annotations::{Annotation, Catalogue, KeyCase, Lookup};
use super::inspection::{Answers, Inspection, Remarks};
use super::{Controller, Placement, Served};
use crate::kinds::ingress::Ingress;
use crate::model::{Mention, Place, Port, Presence, Proxy, Rank, Reach, Reading, Role, Ties, names};
use conditions::Conditions;

const PREFIX: &str = "alb.ingress.kubernetes.io";
const ACTIONS: &str = "actions.{name}";
const CONDITIONS: &str = "conditions.{name}";
/// As a backend's port, it means that the backend is the action of that name.
const USE_ANNOTATION: &str = "use-annotation";

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    Catalogue::parse(
        "AWS Load Balancer Controller",
        PREFIX,
        KeyCase::Exact,
        include_str!("annotations.tsv"),
        values::kind,
    )
});

pub static ALB: Controller = Controller {
    id: "alb",
    program: "alb",
    runs_class: |name| name == "ingress.k8s.aws/alb",
    usual_classes: &["alb"],
    prefixes: &[PREFIX],
    ..EITHER
};

/// It reads the same annotations, but for `group.name`.
pub static EKS_AUTO_MODE: Controller = Controller {
    id: "eks-auto-mode",
    program: "eks-auto-mode",
    runs_class: |name| name == "eks.amazonaws.com/alb",
    succeeds: Some(&ALB),
    // Those of `ALB` run for every object.
    claims: |_, _| {},
    ..EITHER
};

const EITHER: Controller = Controller {
    catalogue: Some(&CATALOGUE),
    supplies_tls: &["alb.ingress.kubernetes.io/certificate-arn"],
    supplies_tls_to_any_class: true,
    protects: ignored::protects,
    virtual_ports: &[USE_ANNOTATION],
    answers: Answers { breaks: breakages::find, ignores: ignored::find, fails_on },
    claims,
    claims_by: &["/conditions."],
    serves,
    ..Controller::PLAIN
};

/// The group that its annotation puts it in.
fn group_of<'a>(served: &Served<'a>) -> Option<&'a str> {
    served.value(&CATALOGUE, "group.name").filter(|_| !served.is_known_that(|controller| *controller == EKS_AUTO_MODE))
}

/// A class's parameters can put all of its Ingresses in one group.
fn may_share_its_balancer(served: &Served) -> bool {
    let classes = served.setup.classes;
    let has_parameters = match served.object.ingress.as_ref().and_then(Ingress::classes) {
        Some(named) => named.into_iter().any(|class| classes.has_parameters(class)),
        None => classes.defaults().any(|class| classes.has_parameters(class)),
    };
    group_of(served).is_some() || (has_parameters && !served.is_known_to_ignore(&CATALOGUE))
}

fn claims<'a>(served: &Served<'a>, reading: &mut Reading<'a>) {
    for &Annotation { key, value, .. } in served.all(&CATALOGUE, CONDITIONS).filter(|_| served.object.kind.is_ingress())
    {
        let Ok(conditions) = Conditions::parse(value) else {
            let message = "the conditions cannot be read, so it cannot be told whose hosts they match";
            reading.fault(Place::Annotation(key), value, message, "Write JSON that is at most 64 levels deep.");
            continue;
        };
        let hosts = conditions.hosts().map(|host| Mention::made(host.trim(), Place::Annotation(key), Role::Alias));
        reading.add(hosts.filter(|mention| !mention.name.is_empty()));

        let is_glob = |host: &str| names::wildcard_base(host).unwrap_or(host).contains(['*', '?']);
        let has_pattern = conditions.hosts().any(is_glob) || conditions.host_regexes().next().is_some();
        if has_pattern && may_share_its_balancer(served) {
            let message = "on a shared load balancer, a host pattern can match other namespaces' hosts";
            reading.fault(Place::Annotation(key), value, message, "List the hosts by name, or as *.example.com.");
        }
    }
}

/// A group's rules are tried by `group.order`, lowest first, and the first that matches wins.
fn serves<'a>(served: &Served<'a>, _: &Placement, reading: &mut Reading<'a>) {
    let Some(ingress) = &served.object.ingress else { return };
    for mention in reading.mentions.iter_mut().filter(|mention| mention.role.gets_requests() && mention.is_wildcard()) {
        mention.reach = Reach::AnyDepth;
    }
    let Some(group) = group_of(served) else { return };
    reading.marks.extend(group::marks(served));
    let order: i32 = served.value(&CATALOGUE, "group.order").and_then(|order| order.parse().ok()).unwrap_or(0);
    let level = order.saturating_neg();
    let plain = Presence { ties: Ties::ByName, ..Presence::at(Proxy::named("alb group", group), level) };
    let rank = |path, is_broad: bool| Rank {
        path,
        presence: Presence { threat: is_broad.then_some(level), ..plain },
        help: None,
    };

    let with_hosts = backends_with_host_conditions(served);
    for rule in reading.rules() {
        for (index, path) in rule.paths.iter().enumerate() {
            let backend = ingress.backend_of(path).service().unwrap_or_default();
            let is_hostless = rule.name.is_empty() && !with_hosts.contains(backend);
            let is_broad = is_hostless || rule.is_wildcard();
            rule.ranks.push(rank(Some(index), is_broad));
        }
    }
    for alias in reading.mentions.iter_mut().filter(|mention| mention.role == Role::Alias) {
        alias.ranks.push(rank(None, alias.is_wildcard()));
    }
}

/// A path to one of these matches only the hosts of its conditions, even in a rule with no host.
fn backends_with_host_conditions<'a>(served: &Served<'a>) -> HashSet<&'a str> {
    let names_hosts =
        |annotation: &&Annotation| Conditions::parse(annotation.value).is_ok_and(|all| all.require_a_host());
    served.all(&CATALOGUE, CONDITIONS).filter(names_hosts).map(backend_of).collect()
}

/// `web`, for `conditions.web`.
fn backend_of<'a>(annotation: &Annotation<'a>) -> &'a str {
    annotation.key[PREFIX.len()..].split_once('.').map_or("", |(_, backend)| backend)
}

/// By the name of each backend, whether it is an action.
fn backends<'i>(inspection: &Inspection<'i>) -> HashMap<&'i str, bool> {
    let mut backends = HashMap::new();
    for (backend, _) in inspection.ingress.backends() {
        let is_action = backend.ports().any(|port| port == Port::Name(USE_ANNOTATION));
        *backends.entry(backend.service().unwrap_or_default()).or_default() |= is_action;
    }
    backends
}

/// The controller parses an action or a condition only if a backend has its name.
fn fails_on(inspection: &Inspection, remarks: &mut Remarks) {
    let backends = backends(inspection);
    let is_used = |annotation: &Annotation| match annotation.name_in(&CATALOGUE) {
        Some(ACTIONS) => backends.get(backend_of(annotation)) == Some(&true),
        Some(CONDITIONS | "transforms.{name}") => backends.contains_key(backend_of(annotation)),
        name => name.is_some(),
    };
    for annotation in inspection.served.annotations.iter().filter(|annotation| is_used(annotation)) {
        let checked = match annotation.name_in(&CATALOGUE) {
            Some(ACTIONS) => actions::check(annotation.value),
            Some(CONDITIONS) => Conditions::parse(annotation.value).map_or(Ok(()), |all| all.check_values()),
            _ => continue,
        };
        if let Err(complaint) = checked {
            remarks.complain(annotation, complaint);
        }
    }
    for (key, _) in
        inspection.ingress.metadata.get("annotations").members().iter().filter(|(_, value)| value.text().is_empty())
    {
        let annotation = Annotation::new(key, "", super::annotations::NGINX_PREFIX);
        if let Lookup::Known(entry) = annotation.lookup
            && is_used(&annotation)
            && (entry.is_parsed()
                || matches!(entry.name, "group.name" | "listen-ports" | "customer-owned-ipv4-pool" | CONDITIONS))
        {
            remarks.on(
                &annotation,
                "the controller does not take an empty value for an absent one",
                "Remove the annotation.",
            );
        }
    }
}
