//! A write is denied exactly where `nginx -t` fails.

use std::ops::Range;

use super::nginx_conf::Server;
use super::{assert_denied_where_refused, with_no_http, with_paths};
use crate::objects::Object;

const AUTH: &str = "https://auth.example.com/check";

#[track_caller]
fn assert_agrees(rule: &str, objects: impl IntoIterator<Item = Object>) {
    assert_denied_where_refused(rule, objects.into_iter().collect(), |object| Server(object).refusal());
}

/// Each object once without the annotation, and once with each of the values.
fn varied(objects: Vec<Object>, name: &str, values: &[&str]) -> Vec<Object> {
    let with = |object: &Object, value| object.clone().annotated(&format!("nginx/{name}"), value);
    let annotated: Vec<_> = objects.iter().flat_map(|object| values.iter().map(|value| with(object, value))).collect();
    [objects, annotated].concat()
}

#[test]
fn buffer_sizes() {
    let all = varied(vec![with_paths(&["/"])], "proxy-buffer-size", &["1k", "16k", "1m"]);
    let all = varied(all, "proxy-buffers-number", &["1", "2", "3", "8"]);
    let all = varied(all, "proxy-busy-buffers-size", &["4095", "4k", "12k", "12289", "32K"]);
    assert_agrees("breaks-controller", varied(all, "proxy-max-temp-file-size", &["0", "8k"]));
}

#[test]
fn paths_that_become_one_location() {
    const PATHS: [&str; 8] = ["/", "=/", "/a", "/a/", "=/a", "=/a/", "~/a/", "/b"];
    let pairs = || PATHS.iter().flat_map(|a| PATHS.map(|b| [*a, b]));
    let triples = pairs().flat_map(|[a, b]| PATHS.map(|c| with_paths(&[a, b, c])));
    let pairs = varied(pairs().map(|pair| with_paths(&pair)).collect(), "use-regex", &["true"]);
    let pairs = varied(pairs, "rewrite-target", &["/a"]);
    assert_agrees("breaks-controller", triples.chain(varied(pairs, "auth-url", &[AUTH])));
}

#[test]
fn the_default_redirect_of_each_protocol() {
    let all = varied(vec![with_paths(&["/"])], "backend-protocol", &["HTTP", "HTTPS", "GRPC", "FCGI", "AUTO_HTTP"]);
    assert_agrees("breaks-controller", varied(all, "proxy-redirect-from", &["default", "off"]));
}

#[test]
fn limits() {
    let all = varied(vec![with_paths(&["/"]), with_no_http()], "limit-connections", &["65535", "65536"]);
    let all = varied(varied(all, "limit-rpm", &["0", "5"]), "limit-burst-multiplier", &["0", "1"]);
    assert_agrees("breaks-controller", all);
    assert_agrees_around(120..130, |name| {
        with_paths(&["/"]).with("metadata/name", name).annotated("nginx/limit-rps", "5")
    });
}

#[test]
fn cipher_lists() {
    // None that depends on how OpenSSL was built.
    let words =
        ["HIGH", "ECDHE+AESGCM", "aNULL+aRSA", "AES128-SHA", "AESGCM", "TLS_AES_256_GCM_SHA384", "high", "@STRENGTH"];
    let rules = words.iter().flat_map(|word| ["", "!", "-", "+"].map(|sign| format!("{sign}{word}")));
    let rules: Vec<String> = rules.filter(|rule| !rule[1..].starts_with('@')).chain(["DEFAULT".into()]).collect();
    let lists: Vec<String> =
        rules.iter().step_by(4).flat_map(|a| rules.iter().map(move |b| format!("{a}:{b}"))).collect();
    let lists: Vec<&str> = lists.iter().chain(&rules).map(String::as_str).collect();
    assert_agrees("breaks-controller", varied(vec![with_paths(&["/"])], "ssl-ciphers", &lists));
}

#[test]
fn groups_that_are_named_like_a_variable() {
    let group = |name: String| with_paths(&[&format!("~/(?<{name}>.*)")]).annotated("nginx/use-regex", "true");
    assert_agrees("breaks-controller", of_nginx().chain(["rest".into(), "HOST".into()]).map(group));
}

/// The limit must lie within `lengths`.
#[track_caller]
fn assert_agrees_around(lengths: Range<usize>, object: impl Fn(&str) -> Object) {
    assert_agrees("breaks-controller", lengths.map(|length| object(&"a".repeat(length))));
}

#[test]
fn long_paths() {
    for (before, after) in [("/", ""), ("/", "/"), ("=/", "")] {
        assert_agrees_around(4087..4097, |text| with_paths(&[&format!("{before}{text}{after}")]));
    }
    let regex = |text: &str| with_paths(&[&format!("~/{text}")]);
    assert_agrees_around(4087..4097, |text| regex(text).annotated("nginx/use-regex", "true"));
    assert_agrees_around(4070..4080, |text| regex(&format!("{text}$")).annotated("nginx/use-regex", "true"));
    assert_agrees_around(4084..4094, |text| regex(text).annotated("nginx/rewrite-target", "/"));
    for sort in ["/", "=/"] {
        let with_auth = |text: &str| with_paths(&[&format!("{sort}{text}")]).annotated("nginx/auth-url", AUTH);
        assert_agrees_around(3046..3058, with_auth);
        assert_agrees_around(3024..3042, |text| with_auth(text).annotated("nginx/auth-cache-key", "$host"));
    }
}

#[test]
fn long_values() {
    let with = |name: &str, value: &str| with_paths(&["/"]).annotated(&format!("nginx/{name}"), value);
    assert_agrees_around(4088..4097, |text| with("fastcgi-index", text).annotated("nginx/backend-protocol", "FCGI"));
    assert_agrees_around(4008..4018, |text| {
        with("auth-signin-redirect-param", text).annotated("nginx/auth-url", AUTH).annotated("nginx/auth-signin", AUTH)
    });
    assert_agrees_around(44..50, |text| with("auth-response-headers", text).annotated("nginx/auth-url", AUTH));
    let many = "https://*.example.com,".repeat(104);
    assert_agrees_around(1..60, |text| {
        with("cors-allow-origin", &format!("{many}https://{text}.com")).annotated("nginx/enable-cors", "true")
    });
}

/// The variables of nginx itself.
fn of_nginx() -> impl Iterator<Item = String> {
    let list = include_str!("../../../src/controllers/ingress_nginx/variables.txt");
    let lines = list.split("\n\n").filter(|part| part.contains("nginx 1.22")).flat_map(|part| part.lines().skip(1));
    lines.flat_map(str::split_whitespace).map(|name| name.replace('*', "any"))
}

#[test]
fn variables() {
    let known = of_nginx().map(|name| format!("/${name}"));
    let others = ["/$1", "/$2x", "/$HOST", "/${host}x", "/$hostx", "/$request_url", "/$user", "/${uri_}", "/$_"];
    let targets: Vec<String> = known.chain(others.map(str::to_owned)).collect();
    let targets: Vec<&str> = targets.iter().map(String::as_str).filter(|target| !target.contains('{')).collect();
    let mut all = varied(vec![with_paths(&["~/(.*)"])], "rewrite-target", &targets);
    all.extend(varied(vec![with_paths(&["~/(?<rest>.*)"])], "rewrite-target", &["/$rest", "/$other"]));
    all.extend(varied(
        vec![with_paths(&["/"])],
        "upstream-vhost",
        &["$host", "$hots", "${1}", "$block_ua", "$auth_cookie"],
    ));
    let no_groups = ["~/<rest>", r"~/\(?<rest>", "~/[(?<rest>]"].map(|path| with_paths(&[path]));
    all.extend(varied(no_groups.into(), "rewrite-target", &["/$rest"]));
    all.extend(varied(vec![with_paths(&["/"])], "auth-url", &["https://$host/check", "https://$domain/check"]));
    assert_agrees("annotation-values", all);
}
