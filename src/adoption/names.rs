//! The families that only name hosts: which of them a cluster uses, and where the platform uses them for its tenants.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;

use super::isolation::Platform;
use crate::controllers::Served;
use crate::hosts::Facts;
use crate::kinds::external_dns::SERVICE;
use crate::kinds::{Judged, Kind, Object, gateway, istio};
use crate::manifests::{Item, Listing, as_stored};
use crate::policy::Policy;
use crate::text::{Plain, count};
use crate::work::Allowance;

/// Whether the kind's CRD is installed, or any object has its annotations.
pub fn is_found(kind: &Kind, listing: &Listing, items: &[Item]) -> bool {
    let is_annotated = |item: &Item| item.text.contains("external-dns") && kind.concerns(&as_stored(item.text));
    match kind.annotations {
        _ if kind.judged == Judged::Whole => false,
        [] => listing.served.contains(&kind),
        _ => items.iter().any(is_annotated),
    }
}

/// Adds the namespaces whose objects name others' hosts as a proxy's would. `policy` has none of them yet.
pub fn propose_platform(items: &[Item], policy: &Policy, facts: &Facts, platform: &mut Platform) {
    let is_a_gateway = |item: &&Item| [&gateway::GATEWAY, &istio::GATEWAY].contains(&item.shape.kind);
    let with_gateways: BTreeSet<&str> = items.iter().filter(is_a_gateway).map(|item| &*item.namespace).collect();
    let (view, mut named) = (policy.view(facts), BTreeMap::<&str, BTreeSet<CompactString>>::new());
    for item in items.iter().filter(|item| item.shape.kind.judged != Judged::Whole) {
        let json = as_stored(item.text);
        let object = Object::read(item.shape, &json, &item.namespace);
        let (kind, own, name) = (object.kind, &*item.namespace, Plain(&item.name));
        if kind.is_route {
            let shared = istio::gateways(&object).into_iter().filter(|(other, _)| *other != own);
            for (other, gateway) in shared.filter(|(other, _)| with_gateways.contains(other)) {
                let reason = format!("The VirtualService {}/{name} uses its Gateway {}.", Plain(own), Plain(gateway));
                platform.entry(other.into()).or_insert(reason);
            }
            continue;
        }
        let routers = named.entry(own).or_default();
        for mention in Served::new(&object, policy.setup(&facts.classes)).read_names(Allowance::for_claims()).mentions {
            let routes =
                view.objects_on(&mention.name).filter(|one| Kind::named(&one.kind).is_some_and(|kind| kind.is_route));
            let routed_by: Vec<CompactString> = routes.map(|route| route.namespace.clone()).collect();
            // An owner or a sharer of a host names it for itself.
            if !routed_by.iter().any(|router| router == own) {
                routers.extend(routed_by);
            }
        }
        // With one victim and no proxy in sight, it is more likely a thief.
        let is_a_load_balancer = *kind == SERVICE && object.spec.get("type").text() == "LoadBalancer";
        let has_a_proxy = is_a_load_balancer || (with_gateways.contains(own) && *kind != istio::GATEWAY);
        if routers.len() >= if has_a_proxy { 1 } else { 2 } {
            let others = count(routers.len(), "other namespace");
            platform
                .entry(own.into())
                .or_insert(format!("Its {} {name} and the like name hosts of {others}.", kind.name));
        }
    }
}
