//! The settings that the members of a group share, and must not disagree on.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::Arc;

use super::breakages::STALLS;
use super::listeners::{self, Protocol};
use super::{CATALOGUE, backend_of, values};
use crate::controllers::Served;
use crate::controllers::annotations::{Annotation, List, json, scalar};
use crate::controllers::inspection::{Inspection, Remarks};
use crate::json::{Field, Json};
use crate::model::{Claimant, Membership, Proxy, Setting};
use crate::text::Plain;

/// AWS allows 50 listeners and 50 tags. Settings past this number are not compared.
const MOST_SETTINGS: usize = 512;
const REDIRECT: &str = "ssl-redirect";

struct Shared {
    /// Such as `ssl-policy on port 443`.
    what: String,
    setting: Setting,
    field: Field,
    /// It is of a listener that has no rules once any member redirects to HTTPS.
    is_moot_under_redirect: bool,
}

#[derive(Default)]
struct Settings(Vec<Shared>);

impl Settings {
    fn of(served: &Served) -> Settings {
        let mut settings = Settings::default();
        for annotation in &served.annotations {
            settings.add_for_the_balancer(served, annotation);
        }
        for (port, protocol) in listeners::of(served).into_iter().take(50) {
            settings.add_for_a_listener(served, port, protocol);
        }
        settings
    }

    fn add(&mut self, what: String, value: impl Hash, field: Field) {
        if self.0.len() < MOST_SETTINGS {
            self.0.push(Shared { setting: Setting::new(&what, value), what, field, is_moot_under_redirect: false });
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
            "shield-advanced-protection" | "enable-frontend-nlb" | "manage-backend-security-group-rules" => {
                self.add(name.into(), scalar::is_on(value), field());
            }
            "subnets" => self.add(name.into(), items(value).collect::<BTreeSet<_>>(), field()),
            // Their order counts.
            "security-groups" => self.add(name.into(), items(value).collect::<Vec<_>>(), field()),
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
                "listener-attributes.{name}" if backend_of(annotation) == listener => {
                    self.add_pairs(&format!("listener-attributes.{listener}"), annotation);
                }
                _ => {}
            }
        }
        if let Some(ingress) = served.object.ingress.as_ref().filter(|ingress| ingress.default_backend().is_some()) {
            // Only one member may have one, so no two agree.
            let what = format!("the default backend on port {port}");
            let setting = Setting::new(&what, (served.object.namespace, ingress.metadata.name()));
            self.0.push(Shared {
                what,
                setting,
                field: ingress.default_backend_field(),
                is_moot_under_redirect: !is_https,
            });
        }
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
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
fn needed_listener(served: &Served) -> Option<Setting> {
    Some(Setting::new(&protocol_of(served.value(&CATALOGUE, REDIRECT)?.parse().ok()?), Protocol::Https))
}

pub fn proxy(group: &str) -> Proxy {
    Proxy::named("alb group", group)
}

pub fn membership(served: &Served, group: &str) -> Option<Box<Membership>> {
    if served.object.metadata.is_terminating() {
        return None;
    }
    let mut settings: Vec<Setting> = Settings::of(served).0.iter().map(|shared| shared.setting).collect();
    settings.sort_unstable();
    Some(Box::new(Membership { group: proxy(group), settings: settings.into(), needs: needed_listener(served) }))
}

/// The other members of one group.
pub struct Others(Vec<Arc<Claimant>>);

impl Others {
    pub fn of(inspection: &Inspection) -> Others {
        let own = inspection.claimant.detail.membership.as_ref();
        Others(own.map(|own| inspection.neighbours.members_of(own.group)).unwrap_or_default())
    }

    fn find(&self, test: impl Fn(&Membership) -> bool) -> Option<&Claimant> {
        self.0.iter().map(|other| &**other).find(|other| other.detail.membership.as_deref().is_some_and(&test))
    }

    pub fn redirect_to_https(&self) -> bool {
        self.find(|other| other.needs.is_some()).is_some()
    }

    fn are_all_of(&self, namespace: &str) -> bool {
        self.0.iter().all(|other| other.namespace == namespace)
    }
}

/// Whether a finding is sure enough, and harms others enough, to refuse the write.
#[derive(Clone, Copy, PartialEq)]
enum Weight {
    Refuses,
    Warns,
}

pub fn find_disagreements(inspection: &Inspection, remarks: &mut Remarks) {
    find(inspection, Weight::Refuses, remarks);
    find_closed_listener(inspection, remarks);
}

pub fn find_doubts(inspection: &Inspection, remarks: &mut Remarks) {
    find(inspection, Weight::Warns, remarks);
}

fn find(inspection: &Inspection, wanted: Weight, remarks: &mut Remarks) {
    let others = Others::of(inspection);
    let redirect = inspection.find(&CATALOGUE, REDIRECT);
    if others.0.is_empty() && redirect.is_none() {
        return;
    }
    let settings = Settings::of(inspection.served).0;
    let is_redirected = redirect.is_some() || others.redirect_to_https();
    for shared in settings.iter().filter(|shared| !(shared.is_moot_under_redirect && is_redirected)) {
        let Setting { key, value } = shared.setting;
        let Some(other) = others.find(|other| other.value_of(key).is_some_and(|theirs| theirs != value)) else {
            continue;
        };
        // A team that has the group to itself changes a setting one member at a time.
        let is_a_change = inspection.old_membership().is_some_and(|old| old.value_of(key).is_some());
        let weight = if is_a_change && others.are_all_of(&inspection.claimant.namespace) {
            Weight::Warns
        } else {
            Weight::Refuses
        };
        if weight == wanted {
            let message =
                format!("{} in the same group differs on {}, and {STALLS}", inspection.name_of(other), shared.what);
            let help = "Agree with it, or leave the setting to it. To change a setting, let only one member have it.";
            remarks.add(shared.field.clone(), (key, inspection.served.value(&CATALOGUE, "group.name")), message, help);
        }
    }

    // With no other member known, the one that opens the port may just be out of sight, or come next.
    let weight = if others.0.is_empty() { Weight::Warns } else { Weight::Refuses };
    if let Some((redirect, needed)) = redirect.zip(needed_listener(inspection.served)).filter(|_| weight == wanted)
        && !settings.iter().any(|shared| shared.setting == needed)
        && others.find(|other| other.sets(needed)).is_none()
    {
        let message = format!("no known member of the group listens for HTTPS on this port, and {STALLS}");
        remarks.on(redirect, message, format!(r#"Add {{"HTTPS": {}}} to listen-ports."#, Plain(redirect.value)));
    }
}

/// An update that takes away the listener which another namespace's member redirects to.
fn find_closed_listener(inspection: &Inspection, remarks: &mut Remarks) {
    let Some(old) = inspection.old_membership().filter(|_| !inspection.ingress.metadata.is_terminating()) else {
        return;
    };
    let new = inspection.claimant.detail.membership.as_deref().filter(|new| new.group == old.group);
    let others = Others(inspection.neighbours.members_of(old.group));
    let is_closed = |needed| old.sets(needed) && !new.is_some_and(|new| new.sets(needed));
    let Some(other) = others.find(|other| other.needs.is_some_and(is_closed)) else { return };
    let needed = other.detail.membership.as_ref().and_then(|membership| membership.needs);
    if !others.are_all_of(&inspection.claimant.namespace)
        && others.find(|member| needed.is_some_and(|one| member.sets(one))).is_none()
    {
        let message =
            format!("this closes the HTTPS port that {} redirects to, and {STALLS}", inspection.name_of(other));
        remarks.add(Field::new("metadata.annotations"), needed, message, "Have another member open that port first.");
    }
}
