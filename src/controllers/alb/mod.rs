//! The AWS Load Balancer Controller, as read from the source of 3.5.

mod conditions;
mod values;

use std::collections::HashSet;
use std::sync::LazyLock;

use super::annotations::{Annotation, Catalogue, KeyCase};
use super::{Controller, Placement, Served};
use crate::model::{Mention, Place, Presence, Proxy, Rank, Reach, Reading, Role, Ties, names};
use conditions::Conditions;

const PREFIX: &str = "alb.ingress.kubernetes.io";
const CONDITIONS: &str = "conditions.{name}";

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
    runs_class: |name| matches!(name, "ingress.k8s.aws/alb" | "eks.amazonaws.com/alb"),
    usual_classes: &["alb"],
    prefixes: &[PREFIX],
    catalogue: Some(&CATALOGUE),
    supplies_tls: &["alb.ingress.kubernetes.io/certificate-arn"],
    claims,
    serves,
    ..Controller::PLAIN
};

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
        if has_pattern && served.value(&CATALOGUE, "group.name").is_some() {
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
    let Some(group) = served.value(&CATALOGUE, "group.name") else { return };
    let order: i32 = served.value(&CATALOGUE, "group.order").and_then(|order| order.parse().ok()).unwrap_or(0);
    let level = order.saturating_neg();
    let plain = Presence { ties: Ties::ByName, ..Presence::at(Proxy::named("alb group", group), level) };
    let rank = |path, is_broad: bool| Rank { path, presence: Presence { threat: is_broad.then_some(level), ..plain } };

    let with_hosts = backends_with_host_conditions(served);
    let (of_rules, others) = reading.mentions.split_at_mut(ingress.rules.len());
    for (mention, rule) in of_rules.iter_mut().zip(&ingress.rules) {
        for (index, path) in rule.paths.iter().enumerate() {
            let is_hostless = rule.host.is_empty() && !with_hosts.contains(path.backend.service().unwrap_or_default());
            mention.ranks.push(rank(Some(index), is_hostless || mention.is_wildcard()));
        }
    }
    for mention in others.iter_mut().filter(|mention| mention.role == Role::Alias) {
        mention.ranks.push(rank(None, mention.is_wildcard()));
    }
}

/// A path to one of these matches only the hosts of its conditions, even in a rule with no host.
fn backends_with_host_conditions<'a>(served: &Served<'a>) -> HashSet<&'a str> {
    let names_hosts =
        |annotation: &&Annotation| Conditions::parse(annotation.value).is_ok_and(|all| all.require_a_host());
    let backend = |annotation: &Annotation<'a>| Some(annotation.key.split_once("/conditions.")?.1);
    served.all(&CATALOGUE, CONDITIONS).filter(names_hosts).filter_map(backend).collect()
}
