//! One ownership across kinds, each with a watch of its own.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::http::Reply;
use crate::harness::link::{Fault, Traffic};
use crate::harness::process::free_address;
use crate::harness::release::{NAME, Release, Version};
use crate::harness::wait;
use crate::objects::{ALL_KINDS, Object, ROUTE_KINDS};
use crate::races::{Pair, exactly_one_wins, split_races};
use crate::support::{self, Ingress};

fn with_all_kinds() -> Release {
    let cluster = support::cluster();
    cluster.install_crds();
    Release::install(cluster, &json!({"policy": {"kinds": ALL_KINDS}}))
}

fn pair(kinds: [&str; 2], id: &str) -> Pair {
    let route = |kind, namespace| Object::route(kind, &format!("{namespace}/{id}"), &format!("{id}.example.com"), "/");
    [route(kinds[0], "shop"), route(kinds[1], "blog")]
}

/// 324 races.
fn race_every_pair(release: &Release) {
    for kinds in ROUTE_KINDS.into_iter().flat_map(|first| ROUTE_KINDS.map(|second| [first, second])) {
        let name = kinds.join("-").to_lowercase();
        split_races(release, &name, 9, |id| pair(kinds, id), exactly_one_wins("host-ownership"));
    }
    release.wait_for_metric("host_conflicts", 0.0);
}

#[test]
fn exactly_one_wins_each_race_of_every_pair_of_kinds() {
    race_every_pair(&with_all_kinds());
}

#[test]
fn so_it_does_beside_a_replica_of_the_last_release() {
    let mut release = with_all_kinds();
    release.replicas[1] = release.start_replica_of(&Version::past("last"));
    release.wait_until_ready(&release.replicas[1]);
    release.route_to_all();
    race_every_pair(&release);
}

/// A new replica is soon ready, and says what it could not look at.
fn goes_on_without_ingress_routes(release: &mut Release, cause: &str) {
    let began = Instant::now();
    release.replicas[0] = release.start_replica();
    let replica = &release.replicas[0];
    wait::within(Duration::from_secs(30), "readiness", || match replica.probe("readinessProbe") {
        200 => Ok(()),
        code => Err(format!("{code} after {:?}", began.elapsed())),
    });
    release.wait_until_ready(replica);
    release.route_to(0);
    assert_eq!(replica.metric("watch_unavailable", &[r#"kind="IngressRoute""#]), 1.0);

    let [route, ingress] = pair(["HTTPRoute", "Ingress"], "new");
    let reply = release.cluster.store(&route);
    reply.assert_warned("host-ownership");
    assert!(reply.warnings.concat().contains(&format!("{cause} IngressRoutes")), "{reply:?}");
    release.cluster.store(&ingress).assert_held_by("shop");
}

#[test]
fn a_kind_that_rbac_hides_is_named_in_a_warning_on_each_new_host() {
    let mut release = with_all_kinds();
    release.cluster.store(&Object::route("IngressRoute", "shop/old", "old.example.com", "/")).ok();
    let path = format!("/apis/rbac.authorization.k8s.io/v1/clusterroles/{NAME}");
    let rules = release.cluster.api.get(&path).ok()["rules"].to_string().replace(r#""ingressroutes""#, r#""others""#);
    release.cluster.api.patch(&path, &json!({"rules": rules.parse::<serde_json::Value>().unwrap()})).ok();
    goes_on_without_ingress_routes(&mut release, "RBAC does not let this replica list");
}

#[test]
fn so_is_one_whose_conversion_webhook_is_down() {
    let mut release = with_all_kinds();
    let (cluster, path) =
        (&release.cluster, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/ingressroutes.traefik.io");
    let lists = |version: &str| cluster.api.get(&format!("/apis/traefik.io/{version}/ingressroutes")).is_ok();
    // An object that is stored as another version needs converting.
    let mut versions = [(); 2].map(|()| cluster.api.get(path).ok()["spec"]["versions"][0].take());
    (versions[0]["storage"], versions[1]["name"]) = (false.into(), "v2".into());
    cluster.api.patch(path, &json!({"spec": {"versions": versions}})).ok();
    wait::until("the new version", || lists("v2"));
    cluster.store(&Object::route("IngressRoute", "shop/old", "old.example.com", "/")).ok();

    let config = json!({"url": format!("https://{}/convert", free_address())});
    let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": config});
    cluster.api.patch(path, &json!({"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}})).ok();
    wait::until("lists to fail", || !lists("v1alpha1"));
    goes_on_without_ingress_routes(&mut release, "the API server cannot list");
}

#[test]
fn crds_may_arrive_after_the_start_and_go_again() {
    let release = support::install(json!({"policy": {"kinds": ALL_KINDS}}));
    let cluster = &release.cluster;
    cluster.create(&Ingress::new("shop/before", &["before.example.com"])).ok();
    cluster.install_crds();
    race_every_pair(&release);

    let route = Object::route("IngressRoute", "shop/last", "last.example.com", "/");
    cluster.store(&route).ok();
    cluster.kubectl(&["delete", "crd", "ingressroutes.traefik.io"], "").ok();
    let heir = Ingress::new("blog/heir", &["last.example.com"]);
    release.on_each_replica(wait::PATIENCE, "the host to be free", || cluster.dry_run(&heir).success());
    let fresh = release.start_replica();
    release.wait_until_ready(&fresh);
    split_races(&release, "after", 10, |id| pair(["Ingress", "HTTPRoute"], id), exactly_one_wins("host-ownership"));
}

#[test]
fn no_race_has_two_winners_while_the_watch_of_one_kind_lags() {
    let release = with_all_kinds();
    let (cluster, lagging) = (&release.cluster, &release.replicas[1]);
    let losers_are_denied = |_: &Pair, replies: &[Reply; 2]| {
        replies.iter().filter(|reply| !reply.is_ok()).for_each(|reply| reply.assert_denied("host-ownership", ""));
    };
    lagging.link.impair(Traffic::HttpRouteWatch, Fault::Delay(Duration::from_millis(1500)));
    for rival in ROUTE_KINDS {
        split_races(&release, &rival.to_lowercase(), 5, |id| pair(["HTTPRoute", rival], id), losers_are_denied);
    }
    lagging.link.mend();

    // The shop gives a host up and the blog takes it. A replica that missed the first must not see joint holders.
    let [route, ingress] = pair(["HTTPRoute", "Ingress"], "handed");
    cluster.store(&route).ok();
    cluster.wait_until_nothing_is_reserved();
    release.on_each_replica(wait::PATIENCE, "the route", || cluster.try_out(&ingress).denial("host-ownership"));
    lagging.link.impair(Traffic::HttpRouteWatch, Fault::Hold);
    cluster.remove(&route);
    release.route_to(0);
    wait::within(wait::PATIENCE, "the host to be free", || cluster.store(&ingress).success());
    cluster.wait_until_nothing_is_reserved();
    release.route_to(1);
    cluster.store(&Object::route("Ingress", "shop/back", "handed.example.com", "/back")).assert_told_to_retry();
}

#[test]
fn an_upgrade_switches_kinds_on_and_off_with_no_restart() {
    let cluster = support::cluster();
    cluster.install_crds();
    let release = Release::install(cluster, &json!({}));
    let (cluster, [route, ingress]) = (&release.cluster, pair(["HTTPRoute", "Ingress"], "web"));
    cluster.store(&route).ok();
    cluster.try_out(&ingress).ok();

    release.upgrade(&json!({"policy": {"kinds": ALL_KINDS}}));
    release.on_each_replica(wait::PATIENCE, "the route to count", || {
        let reply = cluster.try_out(&ingress);
        if reply.text.contains("namespace shop") { reply.denial("host-ownership") } else { Err(reply.text) }
    });
    release.upgrade(&json!({}));
    release.on_each_replica(wait::PATIENCE, "the route to count no more", || cluster.try_out(&ingress).success());
}
