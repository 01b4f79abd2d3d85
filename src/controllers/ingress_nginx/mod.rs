//! ingress-nginx, as read from the source of 1.15.1.

mod aliases;
mod breakages;
mod canaries;
mod captures;
mod ciphers;
pub(super) mod ignored;
mod locations;
mod values;
mod variables;

use std::sync::LazyLock;

use super::annotations::{Catalogue, KeyCase, pcre1, scalar};
use super::inspection::Answers;
use super::{Controller, Instances, Placement, Served};
use crate::model::{Mention, Place, Presence, Rank, Reach, Reading, Role};

pub const PREFIX: &str = "nginx.ingress.kubernetes.io";

pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    Catalogue::parse("ingress-nginx", PREFIX, KeyCase::Exact, include_str!("annotations.tsv"), values::kind)
});

pub static INGRESS_NGINX: Controller = Controller {
    id: "ingress-nginx",
    program: "ingress-nginx",
    // A second installation needs a name of its own, such as `k8s.io/internal-ingress-nginx`.
    runs_class: |name| name.contains("ingress-nginx") || (name.starts_with("k8s.io/") && name.contains("nginx")),
    usual_classes: &["nginx"],
    prefixes: &[PREFIX],
    instances: Instances::ByControllerName("k8s.io/ingress-nginx"),
    catalogue: Some(&CATALOGUE),
    is_snippet: |prefix, name| prefix == PREFIX && name.ends_with("-snippet"),
    protects: ignored::protects,
    answers: Answers { breaks: breakages::find, ignores: ignored::find, fails_on: variables::check },
    refuses_regex: pcre1::refusal,
    claims,
    claims_by: &["/server-alias", "/from-to-www-redirect"],
    serves,
    ..Controller::PLAIN
};

/// nginx tries exact names, then wildcard aliases, and last the regexes that wildcard rules become.
const WILDCARD_RULE: i32 = 0;
const WILDCARD_ALIAS: i32 = 1;

pub(super) fn is_on(served: &Served, name: &'static str) -> bool {
    served.all(&CATALOGUE, name).any(|annotation| scalar::is_on(annotation.value))
}

pub(super) fn makes_regexes(served: &Served) -> bool {
    is_on(served, "use-regex") || served.value(&CATALOGUE, "rewrite-target").is_some()
}

fn claims<'a>(served: &Served<'a>, reading: &mut Reading<'a>) {
    let Some(ingress) = &served.object.ingress else { return };
    canaries::allow_repeats(ingress, reading);
    aliases::claim(served, reading);
    if served.is_known_to_ignore(&CATALOGUE) {
        return;
    }
    if is_on(served, "canary") {
        canaries::divert(reading);
    }
    reading.makes_regexes = makes_regexes(served);
    let Some(redirect) = served.all(&CATALOGUE, "from-to-www-redirect").find(|one| scalar::is_on(one.value)) else {
        return;
    };
    for host in ingress.rules.iter().map(|rule| rule.host).filter(|host| !host.is_empty() && !host.starts_with('*')) {
        let other_side = host.strip_prefix("www.").map_or_else(|| format!("www.{host}"), str::to_owned);
        reading.add([Mention::made(&other_side, Place::Annotation(redirect.key), Role::Redirect)]);
    }
}

fn serves<'a>(served: &Served<'a>, placement: &Placement, reading: &mut Reading<'a>) {
    let (Some(ingress), proxy, namespace) = (&served.object.ingress, placement.proxy, served.object.namespace) else {
        return;
    };
    reading.rules().flat_map(|rule| &mut rule.paths).for_each(|path| path.may_be_regex = true);
    for rule in &ingress.rules {
        reading.marks.extend(rule.paths.iter().filter_map(|path| locations::final_slash_mark(rule.host, path)));
        reading.marks.extend(locations::regexes_mark(served, rule));
    }
    for mention in reading.mentions.iter_mut().filter(|mention| mention.is_wildcard()) {
        let presence = match mention.role {
            Role::Rule => Presence::at(proxy, WILDCARD_RULE),
            Role::Alias => {
                mention.reach = Reach::AnyDepth;
                // Of two such aliases the longer wins, so neither outranks the other.
                Presence { threat: Some(WILDCARD_ALIAS), ..Presence::at(proxy, WILDCARD_ALIAS + 1) }
            }
            _ => continue,
        };
        mention.ranks.push(Rank { path: None, presence, help: None });
    }

    for service in ingress.services() {
        reading.join((proxy, "backend"), [namespace, service.name, &service.port].join("-"), namespace, service.place);
    }
    for annotation in &served.annotations {
        let (place, value) = (Place::Annotation(annotation.key), annotation.value.trim());
        match annotation.name_in(&CATALOGUE) {
            Some("default-backend") => {
                reading.join(
                    (proxy, "backend"),
                    format!("custom-default-backend-{namespace}-{value}"),
                    namespace,
                    place,
                );
            }
            // Their CAs and keys go into files that are named after the Secret.
            Some("auth-tls-secret" | "proxy-ssl-secret") => {
                let (source, secret) = value.split_once('/').unwrap_or((namespace, value));
                reading.join((proxy, "certificate file"), format!("{source}-{secret}"), source, place);
            }
            _ => {}
        }
    }
}

/// The Service of its error pages.
pub(super) fn named_objects<'a>(annotation: &super::annotations::Annotation<'a>) -> Vec<&'a str> {
    (annotation.name_in(&CATALOGUE) == Some("default-backend")).then(|| annotation.value.trim()).into_iter().collect()
}
