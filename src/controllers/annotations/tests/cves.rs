//! One test for each CVE in docs/cves.md that goes through an annotation.

use super::*;

#[track_caller]
fn refused_for(key: &str, payload: &str, reason: &str) {
    let message = refusal(key, payload).message;
    assert!(message.contains(reason), "{key}: {payload:?} gave {message}");
}

#[test]
fn cve_2021_25742_and_2023_5043_snippets() {
    for name in ["auth", "configuration", "modsecurity", "server", "stream"] {
        let key = format!("nginx/{name}-snippet");
        assert!(is_snippet(&full(&key), NGINX_PREFIX), "{key}");
        assert!(entry(&key).check("alias /var/run/secrets/;\n").is_ok(), "only one rule reports {key}");
    }
}

#[test]
fn cve_2021_25746_no_key_takes_configuration_syntax() {
    let samples = [
        "true",
        "1",
        "300",
        "404",
        "8m",
        "on",
        "a",
        "/a",
        "a b",
        "CN=a",
        "https://a",
        "10.0.0.1",
        "GET",
        "error",
        "1.1",
        "cookie",
        "sticky",
        "balanced",
        "basic",
        "auth-map",
        "http",
        "close",
        "ewma",
        "TLSv1.3",
        "any",
        "lax",
    ];
    for name in catalogues().next().unwrap().current_keys().filter(|name| !name.ends_with("-snippet")) {
        let entry = entry(&format!("nginx/{name}"));
        let good: Vec<_> = samples.iter().filter(|sample| entry.check(sample).is_ok()).collect();
        assert!(!good.is_empty(), "no sample fits {name}");
        for good in good {
            for syntax in [";", "\"", "'", "`", "#", "{", "}", "\r", "\0", "\u{85}", "\u{2028}", "\nalias /", "\tx y"] {
                for value in [format!("{good}{syntax}"), format!("{syntax}{good}"), format!("{good}{syntax}{good}")] {
                    assert!(entry.check(&value).is_err(), "{name}: {value:?} passed");
                }
            }
            assert!(entry.check(&format!("{good}\\")).is_err(), "{name} can escape its closing quote");
        }
    }
}

#[test]
fn cve_2026_3288_rewrite_target() {
    refused_for("nginx/rewrite-target", "/\" break; return 200 $secret; #", "a double quote");
    refused_for("nginx/rewrite-target", "/$1 redirect", "a space");
    refused_for("nginx/rewrite-target", "/${x}", "\"{\"");
}

#[test]
fn cve_2023_5044_redirects() {
    for key in ["nginx/permanent-redirect", "nginx/temporal-redirect"] {
        refused_for(key, "https://example.com/;}location /t {alias /var/run/secrets/;", "\";\"");
        refused_for(key, "https://a.example https://b.example", "a space");
        refused_for(key, "javascript:alert(1)", "http://");
    }
}

#[test]
fn cve_2024_7646_auth_tls_verify_client() {
    refused_for("nginx/auth-tls-verify-client", "on;\r\nalias /var/run/secrets/", "is not a value of this key");
    refused_for("nginx/auth-tls-verify-client", "on\r", "white space");
    refused_for("nginx/auth-tls-verify-client", "o n", "is not \"on\"");
}

#[test]
fn cve_2025_24514_auth_url() {
    refused_for("nginx/auth-url", "http://example.com/#;}}}\n\nssl_engine /tmp/x.so;\n\n", "\"#\"");
}

#[test]
fn cve_2025_1097_auth_tls_match_cn() {
    refused_for("nginx/auth-tls-match-cn", "CN=abc #(\n){}\n }}\nssl_engine /tmp/x.so;\n#", "\"#\"");
    refused_for("nginx/auth-tls-match-cn", "CN=(a ) { return 200 }", "brace");
    refused_for("nginx/auth-tls-match-cn", "CN=(a", "does not compile");
    refused_for("nginx/auth-tls-match-cn", "client", "CN=");
}

#[test]
fn cve_2025_1098_mirror() {
    refused_for("nginx/mirror-target", "http://a/;\n}\nssl_engine /tmp/x.so", "\";\"");
    refused_for("nginx/mirror-target", "http://a/${x}}", "brace");
    refused_for("nginx/mirror-host", "a.example;\nssl_engine /tmp/x.so", "not a DNS name");
}

#[test]
fn cve_2026_1580_auth_method() {
    refused_for("nginx/auth-method", "GET; return 200 $secret; proxy_method POST", "is not a value of this key");
    refused_for("nginx/auth-method", "G ET", "is not \"GET\"");
}

#[test]
fn cve_2026_42945_query_in_rewrite_target() {
    refused_for("nginx/rewrite-target", "/index.php?route=$1", "\"?\"");
}

#[test]
fn cve_2025_15566_and_2026_116472_are_risky_keys() {
    assert!(entry("nginx/auth-proxy-set-headers").risk().unwrap().contains("CVE-2025-15566"));
    assert!(entry("nginx/mirror-target").risk().unwrap().contains("CVE-2026-116472"));
}
