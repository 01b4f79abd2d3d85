//! What the migration report calls lost or kept, seen in requests through Traefik's NGINX provider.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use regex::bytes::Regex;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::check;
use crate::harness::http::Task;
use crate::harness::pki::Identity;
use crate::harness::traefik::Traefik;
use crate::harness::{tools, wait};
use crate::objects::Object;
use crate::support;

#[test]
fn the_keys_that_traefik_parses_are_those_in_our_list() {
    let binary = std::fs::read(tools::command("traefik").get_program()).unwrap();
    // Go keeps the tags of a struct's fields in the binary.
    let tag = Regex::new(r#"annotation:"nginx\.ingress\.kubernetes\.io/([a-z0-9-]+)""#).unwrap();
    let theirs: BTreeSet<&str> =
        tag.captures_iter(&binary).map(|found| str::from_utf8(found.extract::<1>().1[0]).unwrap()).collect();
    let lines = include_str!("../../../src/controllers/traefik_nginx/honoured.txt").lines();
    let ours = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|key| key.trim_start_matches('-'));
    assert_eq!(theirs, ours.collect());
}

/// A visitor whom ingress-nginx would keep from the backend.
#[derive(Clone, Copy)]
enum Visitor {
    /// On loopback, with no password.
    Plain,
    /// Over TLS, with no certificate of their own.
    Secure,
    /// With a query that the OWASP rules refuse.
    Injecting,
    Uploading,
    /// With more requests at once than any limit here allows.
    Hasty,
}

impl Visitor {
    fn gets_through(self, traefik: &Traefik, host: &str) -> bool {
        let is_served = |is_secure, path| traefik.visit(is_secure, host, path).header("backend") == "yes";
        match self {
            Visitor::Plain => is_served(false, "/"),
            Visitor::Secure => is_served(true, "/"),
            Visitor::Injecting => is_served(false, "/?id=1%27%20OR%20%271%27=%271"),
            Visitor::Uploading => traefik.upload(host, &"x".repeat(2000)).header("backend") == "yes",
            Visitor::Hasty => thread::scope(|scope| {
                let visits: Vec<_> = (0..20).map(|_| scope.spawn(|| is_served(false, "/slow"))).collect();
                visits.into_iter().all(|visit| visit.join().unwrap())
            }),
        }
    }
}

/// `auth` is a server that refuses everyone. `service` is `web`, or `tls`, whose certificate nobody trusts.
fn cases(auth: &str) -> Vec<(Visitor, &'static str, Value)> {
    use Visitor::*;
    let distrusting =
        |more: &str| json!({"backend-protocol": "HTTPS", "proxy-ssl-secret": "shop/tls", "proxy-ssl-verify": more});
    vec![
        (Plain, "web", json!({"allowlist-source-range": "192.0.2.0/24"})),
        (Plain, "web", json!({"whitelist-source-range": "192.0.2.0/24"})),
        (Plain, "web", json!({"denylist-source-range": "127.0.0.0/8"})),
        (Plain, "web", json!({"auth-type": "basic", "auth-secret": "users"})),
        (Plain, "web", json!({"auth-type": "basic", "auth-secret": "shop/users"})),
        (Plain, "web", json!({"auth-type": "basic", "auth-secret": "blog/users"})),
        (Plain, "web", json!({"auth-type": "basic ", "auth-secret": "users"})),
        (Plain, "web", json!({"auth-type": "basic"})),
        (Plain, "web", json!({"auth-type": "basic", "auth-secret": "users", "auth-secret-type": "auth-map"})),
        (Plain, "web", json!({"auth-type": "digest", "auth-secret": "digests"})),
        (Plain, "web", json!({"auth-url": auth})),
        (Plain, "web", json!({"auth-url": auth, "auth-signin": "https://login.invalid/"})),
        (Plain, "web", json!({"force-ssl-redirect": "true"})),
        (Plain, "web", json!({"force-ssl-redirect": "1"})),
        (Secure, "web", json!({"auth-tls-secret": "shop/tls", "auth-tls-verify-client": "on"})),
        (
            Secure,
            "web",
            json!({"auth-tls-secret": "shop/tls", "auth-tls-verify-client": "optional", "auth-tls-match-cn": "CN=a"}),
        ),
        (Secure, "web", json!({"ssl-ciphers": "ECDHE-RSA-AES256-SHA"})),
        (Injecting, "web", json!({"enable-modsecurity": "true", "enable-owasp-core-rules": "true"})),
        (Injecting, "web", json!({"enable-modsecurity": "true", "modsecurity-snippet": "SecRuleEngine On"})),
        (Uploading, "web", json!({"proxy-body-size": "1k"})),
        (Uploading, "web", json!({"proxy-body-size": "1k", "proxy-request-buffering": "on"})),
        (Hasty, "web", json!({"limit-rps": "1"})),
        (Hasty, "web", json!({"limit-rpm": "1"})),
        (Hasty, "web", json!({"limit-connections": "1"})),
        (Hasty, "web", json!({"limit-rate": "1", "proxy-buffering": "on"})),
        (Plain, "tls", distrusting("on")),
        (
            Plain,
            "tls",
            json!({"backend-protocol": "HTTPS", "proxy-ssl-secret": "shop/tls", "proxy-ssl-protocols": "TLSv1"}),
        ),
        (
            Plain,
            "tls",
            json!({"backend-protocol": "HTTPS", "proxy-ssl-secret": "shop/tls", "proxy-ssl-ciphers": "RC4"}),
        ),
    ]
}

#[test]
fn what_the_report_calls_lost_is_lost_and_the_rest_holds() {
    let cluster = support::cluster();
    let (plain, _plain) = Task::listen(answer);
    let acceptor = Identity::new("backend.invalid").acceptor();
    let (secure, _secure) = Task::listen(move |stream| {
        let accepting = acceptor.accept(stream);
        async move { answer(accepting.await?).await }
    });
    let Identity { ca, cert, key } = Identity::new("*.example.com");
    let secret = |id, data| Object::new("Secret", id, Value::Null).with("stringData", data);
    let users = json!({"auth": "ann:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="});
    let others = [
        Object::new("IngressClass", "nginx", json!({"controller": "k8s.io/ingress-nginx"})),
        secret("shop/tls", json!({"tls.crt": cert, "tls.key": key, "ca.crt": ca})),
        secret("shop/users", users.clone()),
        secret("blog/users", users),
        secret("shop/digests", json!({"auth": "ann:realm:0123456789abcdef0123456789abcdef"})),
    ];
    let backends = [Object::backend("shop/web", plain.port()), Object::backend("shop/tls", secure.port())].concat();

    let cases = cases(&format!("http://{plain}/refuse"));
    let ingress = |name: &str, visitor, service: &str, annotations: &Value| {
        let host = format!("{name}.example.com");
        let mut object = Object::route("Ingress", &format!("shop/{name}"), &host, "/").with_backend(service);
        if matches!(visitor, Visitor::Secure) {
            object = object.with_tls(&host, "tls");
        }
        let annotated =
            annotations.as_object().unwrap().iter().fold(object, |object, (key, value)| {
                object.annotated(&format!("nginx/{key}"), value.as_str().unwrap())
            });
        annotated.with("spec/ingressClassName", "nginx")
    };
    let mut ingresses = Vec::new();
    for (number, (visitor, service, annotations)) in cases.iter().enumerate() {
        let protocol = json!({"backend-protocol": if *service == "tls" { "HTTPS" } else { "HTTP" }});
        ingresses.push(ingress(&format!("with-{number}"), *visitor, service, annotations));
        ingresses.push(ingress(&format!("without-{number}"), *visitor, service, &protocol));
    }
    others.iter().chain(&backends).chain(&ingresses).for_each(|object| _ = cluster.store(object).ok());
    let report = check(&["no-effect"], json!({"nginx": "traefik-nginx"}), &ingresses);
    let losses = report["migration"]["losses"].as_array().unwrap();

    let traefik = Traefik::start(&cluster);
    let mut wrong = String::new();
    for (number, (visitor, _, annotations)) in cases.iter().enumerate() {
        // So it is the protection that stops a visitor, and not a route that is missing.
        wait::until("the route with no protection", || {
            visitor.gets_through(&traefik, &format!("without-{number}.example.com"))
        });
        let name = format!("with-{number}");
        assert!(!traefik.routers(&format!("{name}.example.com")).is_empty(), "no route for {annotations}");
        let is_called_lost = losses.iter().any(|lost| lost["name"] == name && lost["loss"] == "protection");
        if visitor.gets_through(&traefik, &format!("{name}.example.com")) != is_called_lost {
            wrong += &format!("{annotations} is wrongly called {}\n", if is_called_lost { "lost" } else { "kept" });
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

/// Refuses `/refuse`, and takes its time over `/slow`.
async fn answer(stream: impl tokio::io::AsyncRead + tokio::io::AsyncWrite + Unpin) -> anyhow::Result<()> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).await? > 0 && !head.ends_with("\r\n\r\n") {}
    if head.starts_with("GET /slow") {
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
    let status = if head.contains(" /refuse ") { "401 Unauthorized" } else { "200 OK\r\nBackend: yes" };
    stream.write_all(format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n").as_bytes()).await?;
    stream.flush().await?;
    // Closing with a body unread would reset the connection.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
    Ok(())
}
