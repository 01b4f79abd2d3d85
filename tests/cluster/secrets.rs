//! What `scan` finds in Secrets and Services, which the webhook never reads.

use serde_json::{Value, json};

use crate::harness::pki::Identity;
use crate::objects::Object;
use crate::scan::{findings, report, scan, write_kubeconfig};
use crate::support;

#[test]
fn certificates_and_backends_are_judged_where_they_may_be_read() {
    let cluster = support::cluster();
    cluster.create_namespaces(&["legacy"]);
    let secret = |id, identity: &Identity| {
        Object::new("Secret", id, Value::Null)
            .with("stringData", json!({"tls.crt": identity.cert, "tls.key": identity.key}))
    };
    let ingress = |id: &str, secret| {
        let host = format!("{}.example.com", id.replace('/', "-"));
        Object::route("Ingress", id, &host, "/").with("spec/ingressClassName", "traefik").with_tls(&host, secret)
    };
    let (own, forged) = (Identity::new("shop-web.example.com"), Identity::new("SHOP-web.example.com"));
    let objects = [
        secret("shop/tls", &own),
        secret("blog/forged", &forged),
        secret("blog/copy", &own),
        secret("blog/unused", &forged),
        Object::new("Secret", "blog/garbled", Value::Null).with("stringData", json!({"tls.crt": forged.key})),
        ingress("shop/web", "tls"),
        ingress("blog/forged", "forged"),
        ingress("blog/copy", "copy"),
        ingress("blog/garbled", "garbled"),
        ingress("blog/pending", "not-issued-yet"),
        ingress("shop/typo", "tls").with_backend("wbe"),
        ingress("shop/port", "tls").with("spec/rules/0/http/paths/0/backend/service/port/number", 81),
    ];
    let backends = [Object::backend("shop/web", 1), Object::backend("blog/web", 1)].concat();
    objects.iter().chain(&backends).for_each(|object| _ = cluster.store(object).ok());
    write_kubeconfig(&cluster);

    // This user may list neither, and is told so.
    let blind = report(&cluster, "-A --secrets", 0);
    assert_eq!(findings(&blind), [""; 0]);
    for words in ["Services", "you may not read 5 Secrets"] {
        assert!(blind["notes"].to_string().contains(words), "{blind}");
    }

    let missing = ["shop/port backend-exists warn", "shop/typo backend-exists warn"];
    let as_admin = "-A --kubeconfig=kubeconfig";
    assert_eq!(findings(&report(&cluster, as_admin, 0)), missing);
    let with_secrets = report(&cluster, &format!("{as_admin} --secrets"), 1);
    assert_eq!(findings(&with_secrets), [&["blog/forged host-ownership deny"][..], &missing].concat());
    assert!(with_secrets["notes"].to_string().contains("blog/garbled holds no certificate"), "{with_secrets}");

    let text = scan(&cluster, &format!("{as_admin} --secrets"));
    assert!(text.stdout.contains("belongs to namespace shop"), "{text:?}");
    let printed = format!("{with_secrets}{}{}", text.stdout, text.stderr);
    assert!(forged.key.lines().all(|line| !printed.contains(line)));
}
