//! What one Ingress sets for its whole group.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use super::listeners::{self, Protocol};
use super::{CATALOGUE, backend_of, group_of, values};
use crate::controllers::Served;
use crate::controllers::annotations::{Annotation, List, json, scalar};
use crate::json::{Field, Json};
use crate::model::Mark;
use crate::text::Plain;

/// AWS allows 50 listeners and 50 tags. Settings past this number are not compared.
const MOST_SETTINGS: usize = 512;
pub const REDIRECT: &str = "ssl-redirect";
const FRONT_BALANCER: &str = "enable-frontend-nlb";

pub struct Shared {
    /// Such as `ssl-policy on port 443`.
    pub what: String,
    pub mark: Mark,
    pub field: Field,
    pub counts: Counts,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Counts {
    Always,
    /// It is of a listener that has no rules once any member redirects to HTTPS.
    WithoutRedirect,
    WithFrontBalancer,
}

struct Settings<'a> {
    group: &'a str,
    all: Vec<Shared>,
}

pub fn of(served: &Served) -> Vec<Shared> {
    let mut settings = Settings { group: group_of(served).unwrap_or_default(), all: Vec::new() };
    for annotation in &served.annotations {
        settings.add_for_the_balancer(served, annotation);
    }
    for (port, protocol) in listeners::of(served).into_iter().take(50) {
        settings.add_for_a_listener(served, port, protocol);
    }
    settings.all
}

/// Of a member that asks for a network load balancer in front of the group.
pub fn front_balancer_in(group: &str) -> Mark {
    Mark::new((group, FRONT_BALANCER), true)
}

impl Settings<'_> {
    fn add(&mut self, what: String, value: impl Hash, field: Field) {
        if self.all.len() < MOST_SETTINGS {
            let counts = if what.starts_with("frontend-nlb-") { Counts::WithFrontBalancer } else { Counts::Always };
            self.all.push(Shared { mark: Mark::new((self.group, &what), value), what, field, counts });
        }
    }

    fn add_pairs(&mut self, name: &str, annotation: &Annotation) {
        // Of a key that is written twice, the last counts.
        let pairs: BTreeMap<_, _> = values::pairs(annotation.value).flatten().take(MOST_SETTINGS).collect();
        for (key, value) in pairs {
            self.add(format!("{} in {name}", Plain(key)), value, Field::annotation(annotation.key));
        }
    }

    fn add_for_the_balancer(&mut self, served: &Served, annotation: &Annotation) {
        let Some(name) = annotation.name_in(&CATALOGUE) else { return };
        let (value, field) = (annotation.value, || Field::annotation(annotation.key));
        match name {
            "scheme"
            | "frontend-nlb-scheme"
            | "ip-address-type"
            | "load-balancer-name"
            | "customer-owned-ipv4-pool"
            | "ipam-ipv4-pool-id"
            | "wafv2-acl-arn"
            | "wafv2-acl-name" => self.add(name.into(), value, field()),
            "web-acl-id" if served.value(&CATALOGUE, "waf-acl-id").is_some() => {}
            "waf-acl-id" | "web-acl-id" => self.add("waf-acl-id".into(), value, field()),
            REDIRECT => self.add(name.into(), value.parse::<u16>().ok(), field()),
            "manage-backend-security-group-rules" if served.value(&CATALOGUE, "security-groups").is_none() => {}
            "shield-advanced-protection" | FRONT_BALANCER | "manage-backend-security-group-rules" => {
                self.add(name.into(), scalar::is_on(value), field());
            }
            "frontend-nlb-attributes" | "frontend-nlb-tags" => {
                self.add(name.into(), values::pairs(value).flatten().collect::<BTreeMap<_, _>>(), field());
            }
            "subnets" | "frontend-nlb-subnets" | "frontend-nlb-eip-allocations" => {
                self.add(name.into(), items(value).collect::<BTreeSet<_>>(), field())
            }
            // Their order counts.
            "security-groups" | "frontend-nlb-security-groups" => {
                self.add(name.into(), items(value).collect::<Vec<_>>(), field())
            }
            "tags" | "load-balancer-attributes" | "minimum-load-balancer-capacity" => self.add_pairs(name, annotation),
            _ => {}
        }
    }

    fn add_for_a_listener(&mut self, served: &Served, port: u16, protocol: Protocol) {
        let find = |name| served.all(&CATALOGUE, name).next();
        let ports = find("listen-ports").or(find("certificate-arn")).or(find("group.name"));
        self.add(protocol_of(port), protocol, Field::annotation(ports.map_or("", |annotation| annotation.key)));

        let is_https = protocol == Protocol::Https;
        let listener = format!("{}-{port}", if is_https { "HTTPS" } else { "HTTP" });
        for annotation in &served.annotations {
            let Some(name) = annotation.name_in(&CATALOGUE) else { continue };
            let (what, field) = (|| format!("{name} on port {port}"), || Field::annotation(annotation.key));
            match name {
                "inbound-cidrs" | "security-group-prefix-lists" => {
                    self.add(what(), items(annotation.value).collect::<BTreeSet<_>>(), field());
                }
                "ssl-policy" if is_https => self.add(what(), annotation.value, field()),
                "mutual-authentication" if is_https => {
                    if let Some(mode) = mutual_authentication(annotation.value, port) {
                        self.add(what(), mode, field());
                    }
                }
                // A mapping may put this port behind another listener.
                _ if name.starts_with("frontend-nlb-healthcheck-")
                    && find("frontend-nlb-listener-port-mapping").is_none() =>
                {
                    self.add(what(), annotation.value, field());
                }
                "listener-attributes.{name}" if backend_of(annotation) == listener => {
                    self.add_pairs(&format!("listener-attributes.{listener}"), annotation);
                }
                _ => {}
            }
        }
        if let Some(ingress) = served.object.ingress.as_ref().filter(|ingress| ingress.default_backend().is_some()) {
            // Only one member may have one, so no two agree.
            let what = format!("the default backend on port {port}");
            let mark = Mark::new((self.group, &what), (served.object.namespace, ingress.metadata.name()));
            self.all.push(Shared {
                what,
                mark,
                field: ingress.default_backend_field(),
                counts: if is_https { Counts::Always } else { Counts::WithoutRedirect },
            });
        }
    }
}

pub fn items(list: &str) -> impl Iterator<Item = &str> {
    List::Loose.items(list).filter(|item| !item.is_empty())
}

fn protocol_of(port: u16) -> String {
    format!("the protocol of port {port}")
}

/// A trust store has a name and an ARN, so only the mode can be compared.
fn mutual_authentication(value: &str, port: u16) -> Option<String> {
    let all = json::parse(value).ok()?;
    let entry =
        all.items().iter().rfind(|entry| json::member(entry, "port").and_then(Json::as_i64) == Some(port.into()))?;
    Some(json::member(entry, "mode")?.text().to_owned())
}

/// The listener that `ssl-redirect` leads to.
pub fn needed_listener(served: &Served) -> Option<Mark> {
    let port = served.value(&CATALOGUE, REDIRECT)?.parse().ok()?;
    Some(Mark::new((group_of(served).unwrap_or_default(), &protocol_of(port)), Protocol::Https))
}
