use super::*;

#[test]
fn values_as_people_write_them_pass() {
    for (key, value) in [
        ("nginx/auth-cache-duration", "200 202 10m, 401 5m"),
        ("nginx/auth-cache-key", "$remote_user${http_authorization}"),
        ("nginx/auth-realm", "Authentication Required - Zürich (staff)"),
        ("nginx/auth-signin", "https://$host/oauth2/start?rd=$scheme://$host$escaped_request_uri"),
        ("nginx/auth-signin", "/login?rd=https%3A%2F%2Fexample.com"),
        ("nginx/auth-tls-error-page", "@denied"),
        ("nginx/auth-tls-match-cn", r"CN=(Jo Doe|node-\d{1,3}\.example\.com)$"),
        ("nginx/auth-url", "http://[2001:db8::1]:4180/auth?groups=a,b"),
        ("nginx/backend-protocol", "gRPC "),
        ("nginx/canary-by-header-pattern", "^Do[A-Z][a-z]+y$"),
        ("nginx/cors-allow-headers", "DNT, X-App_Id,"),
        ("nginx/cors-allow-origin", "https://*.example.com:4443,  ,tauri://localhost, null,"),
        ("nginx/cors-expose-headers", "*, X-Id"),
        ("nginx/custom-http-errors", "404, 503,"),
        ("nginx/mirror-target", "https://192.0.2.1$request_uri"),
        ("nginx/permanent-redirect", "$scheme://www.example.com$request_uri"),
        ("nginx/permanent-redirect", "/new"),
        ("nginx/proxy-body-size", "0"),
        ("nginx/proxy-body-size", "2G"),
        ("nginx/proxy-cookie-path", "/one/ /"),
        ("nginx/proxy-next-upstream", "error  timeout http_502"),
        ("nginx/proxy-redirect-from", "~^http://(a|b)/(.*)$"),
        ("nginx/rewrite-target", "$1/v2/$2"),
        ("nginx/server-alias", "www.example.com,\n*.example.org,\n"),
        ("nginx/ssl-ciphers", "ALL:!aNULL:RC4+RSA@STRENGTH:@SECLEVEL=0"),
        ("nginx/ssl-redirect", "False"),
        ("nginx/upstream-vhost", "$service_name.$namespace.svc.cluster.local:8080"),
        ("nginx/whitelist-source-range", "10.1.2.3/8,\n::/0, 192.0.2.1\n"),
        ("alb/actions.to.https", "{\"Type\": \"redirect\",\n \"RedirectConfig\": {\"StatusCode\": \"HTTP_301\"}}\n"),
        ("alb/conditions.web", r#"[{"field": "source-ip", "sourceIpConfig": {"values": ["10.0.0.0/8"]}}]"#),
        ("alb/group.order", "-1000"),
        ("alb/healthcheck-port", "traffic-port"),
        ("alb/listen-ports", r#"[{"HTTP": 80, "HTTPS": 443}]"#),
        ("alb/listener-attributes.HTTPS-443", r"allow.header_value=a\,b"),
        ("alb/subnets", "subnet-1, Public subnet B,\n"),
        ("alb/success-codes", "200,301-302"),
        ("alb/tags", "Team=Web shop,\nEmpty=,\n"),
        ("alb/wafv2-acl-arn", "none"),
        ("traefik/router.entryPoints", "web, websecure"),
        ("traefik/router.middlewares", "shop-auth@kubernetescrd,\ngzip@file\n"),
        ("traefik/router.tls.domains.12.sans", "*.example.com,example.org"),
    ] {
        entry(key).check(value).unwrap_or_else(|complaint| panic!("{key}: {value:?}: {complaint:?}"));
    }
}

#[test]
fn help_says_what_to_write() {
    assert_eq!(refusal("nginx/proxy-read-timeout", "60s").message, r#""60s" is not a whole number"#);
    for (key, value, expected) in [
        ("nginx/proxy-read-timeout", "60s", r#"Write the seconds alone: "60"."#),
        ("nginx/proxy-read-timeout", "5m", r#""300""#),
        ("nginx/proxy-read-timeout", "-1", "from 0 to"),
        ("nginx/proxy-read-timeout", "60\n", ">-"),
        ("nginx/proxy-buffering", "false", r#"Write "off"."#),
        ("nginx/ssl-redirect", "off", r#"Write "false"."#),
        ("nginx/proxy-body-size", "8MB", r#"Write "8m"."#),
        ("nginx/proxy-body-size", "8Mi", r#"Write "8m"."#),
        ("nginx/proxy-body-size", "1.5 g", r#"Write "1536m"."#),
        ("nginx/proxy-body-size", "99999999999999g", "k, m or g"),
        ("nginx/proxy-max-temp-file-size", "1g", r#"Write "1024m"."#),
        ("nginx/proxy-buffer-size", "0", "8k"),
        ("nginx/auth-method", "get", r#"Write "GET"."#),
        ("nginx/proxy-http-version", "2.0", r#"Write "1.0" or "1.1"."#),
        ("nginx/canary-weight", "10%", r#""10""#),
        ("nginx/proxy-next-upstream", "error,timeout", "spaces"),
        ("nginx/cors-allow-headers", "A,\nB", "one line"),
        ("nginx/cors-allow-origin", "https://example.com/", "SCHEME://HOST"),
        ("nginx/cors-allow-origin", "example.com", "SCHEME://HOST"),
        ("nginx/whitelist-source-range", "10.0.0.0/8,", "extra comma"),
        ("nginx/whitelist-source-range", "10.0.0.0/33", "10.0.0.0/8"),
        ("nginx/whitelist-source-range", "010.0.0.0/8", "10.0.0.0/8"),
        ("nginx/server-alias", r"~^.*\.example\.com$", "no regex"),
        ("nginx/server-alias", "www.*", "no regex"),
        ("nginx/server-alias", ".example.com", "no regex"),
        ("nginx/server-alias", "_", "no regex"),
        ("nginx/rewrite-target", "/$", "$1"),
        ("nginx/rewrite-target", "/$0", "$1"),
        ("nginx/proxy-cookie-path", "/", "OLD NEW"),
        ("nginx/proxy-redirect-from", "~(", "PCRE"),
        ("nginx/custom-http-errors", "404,499", "Leave 499 out"),
        ("nginx/auth-cache-duration", "10m 200", "then a time"),
        ("nginx/auth-secret", "a/b/c", "NAMESPACE/NAME"),
        ("nginx/app-root", "app", r#""/""#),
        ("alb/scheme", "internet_facing", r#"Write "internet-facing"."#),
        ("alb/group.order", "1001", "from -1000 to 1000"),
        ("alb/group.name", "Team_A", "lower-case"),
        ("alb/healthcheck-port", "70000", "65535"),
        ("alb/inbound-cidrs", "192.0.2.1", "/32"),
        ("alb/listen-ports", r#"[{"https": 443}]"#, r#"Write "HTTPS"."#),
        ("alb/listen-ports", r#"[{"HTTPS": "443"}]"#, "443}"),
        ("alb/actions.x", r#"{"type": "redirect"}"#, "redirectConfig"),
        ("alb/actions.x", r#"{"type": "proxy"}"#, "fixed-response"),
        ("alb/conditions.x", r#"{"field": "source-ip"}"#, "["),
        ("alb/success-codes", "2xx", "200-399"),
        ("alb/success-codes", "299-200", "200-399"),
        ("alb/tags", "a=b,c", "key=value"),
        ("traefik/router.Priority", "high", "whole number"),
        ("traefik/router.pathmatcher", "pathprefix", r#"Write "PathPrefix"."#),
        ("traefik/router.entrypoints", "web websecure", "Commas"),
    ] {
        let help = refusal(key, value).help;
        assert!(help.contains(expected), "{key}: {value:?}: {help}");
    }
}

#[test]
fn no_complaint_repeats_a_credential() {
    let values = [
        "https://jo:hunter2@example.com/ x",
        "ftp://example.com/hunter2",
        "/login?token=hunter2#",
        r#"{"type": "hunter2"}"#,
        r#"[{"HTTP": "hunter2"}]"#,
        r#"{"secret": hunter2}"#,
    ];
    for catalogue in catalogues() {
        for name in catalogue.current_keys() {
            let Lookup::Known(entry) = catalogue.lookup(name) else { panic!("{name} is not known") };
            for complaint in values.iter().filter_map(|value| entry.check(value).err()) {
                assert!(!format!("{complaint:?}").contains("hunter2"), "{name}: {complaint:?}");
            }
        }
    }
}

#[test]
fn long_and_deep_values_are_refused() {
    assert!(refusal("nginx/auth-url", &format!("https://a/{}", "b".repeat(4000))).message.contains("too long"));
    assert!(refusal("alb/tags", &"a=b,".repeat(70_000)).message.contains("256 KiB"));
    assert!(refusal("alb/conditions.x", &"[".repeat(100_000)).message.contains("deep"));
}
