//! What the chart grants and needs in a live cluster.

use serde_json::json;

use crate::harness::http::Client;
use crate::harness::pki::Identity;
use crate::harness::release::{self, NAME, NAMESPACE, Release};
use crate::harness::wait::{self, PATIENCE};
use crate::support::{self, Ingress, SNIPPET, ingresses};

#[test]
fn the_default_install_is_restricted_least_privileged_and_fails_closed() {
    let release = support::install(json!({}));
    let cluster = &release.cluster;
    assert_eq!(release.replicas.len(), 2);
    assert!(!release.mutates(), "the policy has no defaults");

    let label = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    cluster.api.patch(&format!("/api/v1/namespaces/{NAMESPACE}"), &label).ok();
    let pods = format!("/api/v1/namespaces/{NAMESPACE}/pods?dryRun=All");
    let mut pod = release::pod_template(cluster);
    pod["metadata"]["name"] = NAME.into();
    let mut lax = pod.clone();
    lax["spec"]["containers"][0]["securityContext"] = json!({});
    wait::until("Pod Security to be enforced", || cluster.api.post(&pods, &lax).text.contains("violates PodSecurity"));
    cluster.api.post(&pods, &pod).ok();

    let token = cluster.token(NAMESPACE, NAME);
    let account = Client::tls(cluster.address, "127.0.0.1", &cluster.identity.ca).with_token(&token);
    let own = |rest: &str| format!("/api/v1/namespaces/{NAMESPACE}/{rest}");
    let web = Ingress::new("shop/web", &["shop.example.com"]);
    cluster.create(&web).ok();
    account.get(&own("secrets/ingress-guard-ca")).ok();
    let label = json!({"metadata": {"labels": {"a": "b"}}});
    for reply in [
        account.get("/api/v1/secrets"),
        account.get(&own("secrets")),
        account.get(&own("secrets/sh.helm.release.v1.ingress-guard.v1")),
        account.get("/api/v1/namespaces/shop/secrets/ingress-guard-ca"),
        account.post(&own("secrets"), &json!({"metadata": {"name": "other"}})),
        account.patch(&own("configmaps/ingress-guard-policy"), &label),
        account.patch("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/other", &label),
        account.patch("/api/v1/namespaces/shop", &label),
        account.post(&ingresses("shop"), &web.0),
        account.patch(&web.path(), &label),
        account.delete(&web.path()),
    ] {
        assert!(reply.code == 403 && reply.text.contains("is forbidden: User"), "{reply:?}");
    }

    // Namespaces that the webhook leaves out are not judged, and still hold their hosts.
    cluster.create(&Ingress::new("kube-system/ui", &["ui.example.com"]).annotated(SNIPPET, "deny all;")).ok();
    release.wait_for_metric("index_ingresses", 2.0);
    cluster.create(&Ingress::new("blog/ui", &["ui.example.com"])).assert_held_by("kube-system");

    release.replicas.iter().for_each(|replica| replica.process.kill());
    let refused = cluster.create(&Ingress::new("blog/web", &["blog.example.com"]));
    assert!(refused.code == 500 && refused.text.contains("failed calling webhook"), "{refused:?}");
    cluster.create(&Ingress::new("guard/web", &["guard.example.com"])).ok();
    cluster.delete(&web);
}

#[test]
fn an_existing_secret_is_served_and_reloaded() {
    let name = format!("{NAME}.{NAMESPACE}.svc");
    let (first, second) = (Identity::new(&name), Identity::new(&name));
    let secret = |cert: &str, key: &str| json!({"metadata": {"name": "own"}, "type": "kubernetes.io/tls", "stringData": {"tls.crt": cert, "tls.key": key}});
    let secrets = format!("/api/v1/namespaces/{NAMESPACE}/secrets");
    let cluster = support::cluster();
    cluster.create_namespaces(&[NAMESPACE]);
    cluster.api.post(&secrets, &secret(&first.cert, &first.key)).ok();
    let existing = json!({"name": "own", "caBundle": format!("{}{}", first.ca, second.ca)});
    let release = Release::install(cluster, &json!({"tls": {"mode": "existingSecret", "existingSecret": existing}}));
    let cluster = &release.cluster;

    let bad = Ingress::new("shop/bad", &["shop.example.com"]).annotated(SNIPPET, "deny all;");
    cluster.create(&bad).assert_denied("snippets", SNIPPET);
    cluster.create(&Ingress::new("shop/web", &["shop.example.com"])).ok();
    assert_eq!(cluster.api.get(&format!("{secrets}/ingress-guard-ca")).code, 404);

    // A key that does not fit its certificate keeps the last good pair.
    cluster.api.patch(&format!("{secrets}/own"), &secret(&second.cert, &first.key)).ok();
    release.sync_volumes();
    for replica in &release.replicas {
        wait::until("the bad pair to be noticed", || replica.metric("certificate_failures_total", &[]) > 0.0);
    }
    release.route_to_all();
    cluster.create(&bad).assert_denied("snippets", SNIPPET);

    cluster.api.patch(&format!("{secrets}/own"), &secret(&second.cert, &second.key)).ok();
    release.sync_volumes();
    for replica in &release.replicas {
        wait::within(PATIENCE, "the new certificate", || {
            match Client::tls(replica.address, &name, &second.ca).get("/") {
                reply if reply.code == 0 => Err(reply.text),
                _ => Ok(()),
            }
        });
    }
    release.route_to_all();
    cluster.create(&bad).assert_denied("snippets", SNIPPET);
}
