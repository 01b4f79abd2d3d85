//! The kinds that name hosts in DNS, in certificates and for Istio.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::json::Json;
use crate::policy::testing::Scene;

const THEFT: &str = "host-ownership:deny";

/// `blog.example.com` is the shop's.
fn scene() -> Scene {
    let mut scene = Scene::new("kinds: [ingress, external-dns, cert-manager, istio]\nplatformNamespaces: [infra]");
    scene.store("shop", "web", "");
    scene
}

fn verdict(scene: &Scene, api_version: &str, kind: &str, metadata: Value, spec: Value) -> String {
    let object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec});
    scene.decide(&Json::from(&object), None).summary()
}

fn of_spec(api_version: &str, kind: &str, spec: Value) -> String {
    verdict(&scene(), api_version, kind, json!({"name": "x"}), spec)
}

#[test]
fn a_name_is_read_as_external_dns_spells_it() {
    for prefix in ["external-dns.alpha.kubernetes.io", "external-dns.kubernetes.io"] {
        for (value, expected) in [
            ("own.example.com, BLOG.example.com.", THEFT),
            ("bl og.example.com", THEFT),
            ("ｂlog。example.com", THEFT),
            ("_acme-challenge.blog.example.com", THEFT),
            ("own.example.com,,", ""),
        ] {
            let metadata = json!({"name": "x", "annotations": {format!("{prefix}/internal-hostname"): value}});
            assert_eq!(verdict(&scene(), "v1", "Service", metadata, json!({})), expected, "{value}");
        }
    }
}

#[test]
fn a_delegation_takes_all_that_is_under_it() {
    for (name, record_type, is_theft) in [
        ("example.com", "NS", true),
        ("com", "ns", true),
        ("example.com", "A", false),
        ("_domainkey.example.com", "NS", false),
        ("own.example.com", "NS", false),
    ] {
        let spec = json!({"endpoints": [{"dnsName": name, "recordType": record_type}]});
        let found = of_spec("externaldns.k8s.io/v1alpha1", "DNSEndpoint", spec);
        assert!(if is_theft { found.contains(THEFT) } else { found.is_empty() }, "{name} {record_type}: {found}");
    }
}

#[test]
fn a_record_cannot_reach_a_name_by_a_challenge_or_a_delegation() {
    let mut scene =
        Scene::new("kinds: [ingress, external-dns]\nhosts: [{names: [api.prod.example.org], namespaces: [shop]}]");
    scene.store("shop", "web", "spec.rules[0].host: '*.shop.example.com'");
    scene.store("shop", "apex", "spec.rules[0].host: example.com");
    let record = |name: &str, sort: &str| {
        let spec = json!({"endpoints": [{"dnsName": name, "recordType": sort}]});
        verdict(&scene, "externaldns.k8s.io/v1alpha1", "DNSEndpoint", json!({"name": "x"}), spec)
    };
    assert!(record("_acme-challenge.shop.example.com", "TXT").contains(THEFT));
    assert!(record("prod.example.org", "NS").contains("allowed-hosts:deny"));
    assert_eq!(record("_acme-challenge.blog.example.com", "TXT"), "");
    let published = "metadata.annotations[external-dns.kubernetes.io/hostname]: _acme-challenge.example.com";
    assert!(scene.create(published).summary().contains(THEFT));
}

#[test]
fn a_certificates_subject_counts_in_each_spelling() {
    for (spec, expected) in [
        (json!({"commonName": "Blog.example.com"}), THEFT),
        (json!({"literalSubject": "O=Blog, cn = blog.example.com"}), THEFT),
        (json!({"literalSubject": "O=Blog+2.5.4.3=blog.example.com"}), THEFT),
        (json!({"literalSubject": r"CN=\62log.example.com"}), THEFT),
        (json!({"literalSubject": r"\43N=blog.example.com"}), THEFT),
        (json!({"literalSubject": "2.5.4.03=blog.example.com"}), THEFT),
        (json!({"literalSubject": "CN=#0c0161"}), THEFT),
        (json!({"literalSubject": r"CN=Jos\C3\A9"}), ""),
        (json!({"literalSubject": r"CN=Blog\, Inc.,O=Blog"}), ""),
        (json!({"commonName": "Blog's own CA", "isCA": true}), ""),
    ] {
        assert_eq!(of_spec("cert-manager.io/v1", "Certificate", spec.clone()), expected, "{spec}");
    }
}

fn request_for(name: &str) -> String {
    let params = rcgen::CertificateParams::new([name.to_owned()]).unwrap();
    params.serialize_request(&rcgen::KeyPair::generate().unwrap()).unwrap().pem().unwrap()
}

#[test]
fn a_request_that_cannot_be_read_is_denied() {
    let own = request_for("own.example.com");
    for (pem, expected) in [
        (own.clone(), ""),
        (request_for("blog.example.com"), THEFT),
        (own.clone() + &request_for("blog.example.com"), THEFT),
        (own.replace("CERTIFICATE REQUEST-----", "A\n-----") + &request_for("blog.example.com"), THEFT),
        (own.replace('\n', "\r\n").replace("CERTIFICATE", "NEW CERTIFICATE"), ""),
        (own[..100].to_owned(), THEFT),
    ] {
        let spec = json!({"request": BASE64_STANDARD.encode(&pem)});
        assert_eq!(of_spec("cert-manager.io/v1", "CertificateRequest", spec), expected, "{pem}");
    }
}

#[test]
fn only_cert_manager_renews_what_is_now_anothers() {
    let (mut scene, spec) = (scene(), json!({"request": BASE64_STANDARD.encode(request_for("blog.example.com"))}));
    let metadata = json!({"name": "x-2", "ownerReferences": [{"kind": "Certificate", "name": "x"}]});
    let judge =
        |scene: &Scene| verdict(scene, "cert-manager.io/v1", "CertificateRequest", metadata.clone(), spec.clone());
    assert_eq!(judge(&scene), THEFT);
    scene.user = "system:serviceaccount:cert-manager:cert-manager";
    assert_eq!(judge(&scene), "host-ownership:warn");
}

#[test]
fn a_virtual_service_is_bound_in_each_way_that_istio_reads() {
    let hosts = json!(["blog.example.com"]);
    for (spec, expected) in [
        (json!({"hosts": hosts, "exportTo": ["."], "gateways": ["edge.infra.svc.cluster.local"]}), THEFT),
        (json!({"hosts": hosts, "exportTo": ["."], "http": [{"match": [{"gateways": ["infra/edge"]}]}]}), THEFT),
        (
            json!({"hosts": ["own.example.com"], "gateways": ["infra/edge"], "tls": [{"match": [{"sniHosts": hosts}]}]}),
            THEFT,
        ),
        (json!({"hosts": hosts, "exportTo": [".", "shop"]}), THEFT),
        (json!({"hosts": ["*.example.com"], "gateways": ["mesh", "own"]}), "host-ownership:deny wildcard-overlap:warn"),
        (json!({"hosts": ["*blog.example.com"]}), "hostless-route:deny"),
        (json!({"hosts": hosts, "exportTo": ["blog"], "gateways": ["mesh"]}), ""),
        (json!({"hosts": ["web", "web.blog.svc.cluster.local"]}), ""),
    ] {
        assert_eq!(of_spec("networking.istio.io/v1", "VirtualService", spec.clone()), expected, "{spec}");
    }
}
