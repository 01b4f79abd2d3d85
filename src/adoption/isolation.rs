//! What a draft needs under the preset `isolated`: the platform's namespaces, and grants for the wildcards in use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use compact_str::CompactString;

use crate::controllers::annotations::{Annotation, NGINX_PREFIX};
use crate::controllers::named_objects;
use crate::hosts::{Namespaces, View};
use crate::kinds::{Judged, Object, Target, each, gateway, traefik};
use crate::manifests::{Item, as_stored};
use crate::model::names;
use crate::text::Plain;

/// Each namespace with the first reason that was found, as a sentence.
pub type Platform = BTreeMap<String, String>;

pub fn propose_platform(items: &[Item], namespaces: &Namespaces) -> Platform {
    let mut platform = Platform::new();
    let in_use: BTreeSet<&str> = items.iter().map(|item| &*item.namespace).collect();
    let exists = |namespace: &str| in_use.contains(namespace) || namespaces.contains(namespace);
    for item in items.iter().filter(|item| item.shape.kind.judged == Judged::Whole) {
        let json = as_stored(item.text);
        let object = Object::read(item.shape, &json, &item.namespace);
        let (kind, name, own) = (object.kind.name, Plain(&item.name), &*item.namespace);
        let mut propose = |namespace: &str, reason: String| {
            // Whoever created a missing one would be trusted.
            if names::is_dns_label(namespace) && exists(namespace) {
                platform.entry(namespace.into()).or_insert(reason);
            }
        };
        if is_open_gateway(&object) {
            propose(own, format!("Its Gateway {name} is open to other namespaces."));
        }
        if [&traefik::TLS_OPTION, &traefik::TLS_STORE].contains(&object.kind) && item.name == "default" {
            propose(own, format!("Its {kind} default applies to every host."));
        }
        let mut note_use = |namespace: &str, what: &str, used: &str| {
            if namespace != own {
                propose(namespace, format!("The {kind} {}/{name} uses its {what} {}.", Plain(own), Plain(used)));
            }
        };
        let annotation = |(key, value)| Annotation::new(key, value, NGINX_PREFIX);
        let annotations: Vec<_> = object.metadata.annotations().map(annotation).collect();
        let mut qualified: Vec<&str> = named_objects(&annotations).map(|(_, name)| name).collect();
        object.each_reference(|_, reference| match reference.target {
            _ if reference.name.contains('@') => qualified.push(reference.name),
            // A route between Services is attached to one.
            Target::Parent if reference.group_and_kind().1 == "Service" => {}
            target => note_use(reference.namespace, noun(target), reference.name),
        });
        for joined in qualified.iter().filter_map(|name| name.strip_suffix("@kubernetescrd")) {
            if let Some((dash, _)) = joined.rmatch_indices('-').find(|(dash, _)| exists(&joined[..*dash])) {
                note_use(&joined[..dash], "middleware or TLS option", &joined[dash + 1..]);
            }
        }
    }
    platform
}

fn is_open_gateway(object: &Object) -> bool {
    let of_listeners = each(object.spec, "listeners").map(|(_, listener)| listener.get("allowedRoutes"));
    *object.kind == gateway::GATEWAY
        && of_listeners.chain([object.spec.get("allowedListeners")]).any(gateway::admits_others)
}

fn noun(target: Target) -> &'static str {
    match target {
        Target::Backend => "backend",
        Target::Filter => "middleware",
        Target::Parent => "Gateway or parent route",
        Target::Setting => "TLS setting",
    }
}

#[derive(Default)]
pub struct Wildcards {
    /// Those under which only their own namespace has names.
    pub granted: BTreeMap<CompactString, Vec<Arc<str>>>,
    /// A sentence on each of the tenants' others.
    pub contested: Vec<String>,
}

impl Wildcards {
    pub fn of(view: &View) -> Wildcards {
        let stored: Vec<_> = view.stored_hosts().into_iter().map(|host| view.tenancy(host)).collect();
        // For each domain, who has a name under it.
        let mut under: BTreeMap<&str, BTreeSet<&CompactString>> = BTreeMap::new();
        for tenancy in &stored {
            names::domains(&tenancy.host).for_each(|domain| under.entry(domain).or_default().extend(&tenancy.holders));
        }
        let mut wildcards = Wildcards::default();
        for tenancy in stored.iter().filter(|tenancy| names::is_subdomain_or_wildcard(&tenancy.host)) {
            let Some(domain) = names::wildcard_base(&tenancy.host) else { continue };
            for holder in tenancy.holders.iter().filter(|holder| !view.table.platform.matches(holder)) {
                match under[domain].iter().find(|other| **other != holder) {
                    None => wildcards.granted.entry(holder.clone()).or_default().push(tenancy.host.clone()),
                    Some(other) => wildcards.contested.push(format!(
                        "{} of {} covers a name of {}, so it is not granted. List its hosts by name.",
                        tenancy.host,
                        Plain(holder),
                        Plain(other)
                    )),
                }
            }
        }
        wildcards
    }
}
