//! The IngressClasses say which controller serves an Ingress.

use serde_json::json;

use crate::harness::wait;
use crate::objects::Object;
use crate::support;

#[test]
fn a_class_that_arrives_later_changes_how_stored_ingresses_rank() {
    let release = support::install(json!({}));
    let cluster = &release.cluster;
    let public = |id, host, path| Object::route("Ingress", id, host, path).with("spec/ingressClassName", "public");
    cluster.store(&public("shop/web", "shop.example.com", "/")).ok();
    let rival = public("blog/web", "", "/a-path-that-is-longer-than-the-shops-rule");
    cluster.try_out(&rival).ok();

    let class = Object::new("IngressClass", "public", json!({"controller": "traefik.io/ingress-controller"}));
    cluster.store(&class).ok();
    release.on_each_replica(wait::PATIENCE, "the class", || cluster.try_out(&rival).denial("host-ownership"));
    cluster.remove(&class);
    release.on_each_replica(wait::PATIENCE, "the class to go", || cluster.try_out(&rival).success());
}
