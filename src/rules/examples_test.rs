//! Runs every rule's example, and each CVE that goes through a path or a key.

use serde_json::json;

use super::{Mode, REGISTRY};
use crate::policy::testing::{Scene, changed};

#[test]
fn every_example_fails_and_passes() {
    for about in REGISTRY.iter().map(|rule| &rule.about) {
        let mut scene = Scene::new(&format!("preset: strict\n{}", about.example_policy));
        scene.store("shop", "shop", "spec.rules[0].host: shop.example.com");
        scene.store("blog", "main", "spec.rules[0].host: www.example.org");
        scene.store("blog-prod", "web", "spec.rules[0].host: prod.example.net");
        let service = json!({"metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}});
        std::sync::Arc::make_mut(&mut scene.facts.services).store("blog", &(&service).into());
        let breaks = |changes| scene.create(changes).findings.iter().any(|finding| finding.rule == about.id);
        assert!(breaks(about.fails), "{} missed its example", about.id);
        assert!(!breaks(about.passes), "{} refused its good example", about.id);
    }
}

#[test]
fn the_base_of_the_examples_breaks_no_rule() {
    assert_eq!(Scene::new("preset: strict").create("").summary(), "");
    assert_eq!(changed("").to_value()["metadata"], json!({"name": "web"}));
}

#[test]
fn each_cve_meets_its_rule() {
    let path = |path: &str| {
        format!(
            "spec.rules[0].http.paths[0].pathType: ImplementationSpecific\nspec.rules[0].http.paths[0].path: {}",
            json!(path)
        )
    };
    let nginx =
        |key: &str, value: &str| format!("metadata.annotations[nginx.ingress.kubernetes.io/{key}]: {}", json!(value));
    let values = "annotation-values";
    for (cve, changes, rule) in [
        ("2021-25742", nginx("server-snippet", "location /x { root /; }"), "snippets"),
        ("2023-5043", nginx("configuration-snippet", "content_by_lua_block {}"), "snippets"),
        ("2021-25745", path("/a{ alias /var/run/secrets/; }location ~* ^/b"), "safe-path"),
        ("2021-25748", path("/a\nalias\n/etc/"), "safe-path"),
        ("2022-4886", path("/a;log_format x"), "safe-path"),
        ("2026-24512", path("/a\" { return 200; } #"), "safe-path"),
        ("2026-4342", path("/a#b"), "safe-path"),
        ("2026-3288", path("/a\\"), "safe-path"),
        ("2026-3288", nginx("rewrite-target", "/a\" break; return 200 \""), values),
        ("2021-25746", nginx("proxy-body-size", "1m; root /"), values),
        ("2023-5044", nginx("permanent-redirect", "https://a.example.com;}location /x {root /"), values),
        ("2023-5044", nginx("temporal-redirect", "https://a.example.com; root /"), values),
        ("2024-7646", nginx("auth-tls-verify-client", "on;\rroot /"), values),
        ("2025-24514", nginx("auth-url", "http://a.example.com/#;\nssl_engine x"), values),
        ("2025-1097", nginx("auth-tls-match-cn", "CN=a #(\n){}\n }}\nssl_engine x;\n#"), values),
        ("2025-1098", nginx("mirror-target", "http://a.example.com/;ssl_engine x"), values),
        ("2025-1098", nginx("mirror-host", "a\";ssl_engine x"), values),
        ("2026-1580", nginx("auth-method", "GET; root /"), values),
        ("2026-42945", nginx("rewrite-target", "/a?b=$1"), values),
        ("2025-15566", nginx("auth-proxy-set-headers", "headers"), "risky-annotations"),
        ("2026-116472", nginx("mirror-target", "https://a.example.com/"), "risky-annotations"),
    ] {
        let policy = if rule == "risky-annotations" { "preset: strict" } else { "" };
        let decision = Scene::new(policy).create(&changes);
        assert!(
            decision.findings.iter().any(|finding| finding.rule == rule && finding.mode == Mode::Deny),
            "{cve}: {}",
            decision.summary()
        );
        assert!(include_str!("../../docs/cves.md").contains(cve), "{cve} is not in docs/cves.md");
    }
}
