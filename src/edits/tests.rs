use serde_json::{Value, json};

use super::*;
use crate::json::{Budget, Scanner};

/// Also checks that an abridged object gives the same.
fn edits(old: &Value, new: &Value) -> (Vec<String>, Edits) {
    let shape = Type::written_in(&Json::from(new)).unwrap();
    let between = |old: &str, new: &str| {
        let (outline, tree) = Outline::read_with_tree(&mut Scanner::new(new), &mut { Budget::OBJECT }).unwrap();
        let old = Outline::read(&mut Scanner::new(old), Some(&outline)).unwrap();
        let old_tree = old.essentials();
        let edits = Edits::between(shape, &old, &outline, &tree.unwrap(), || old_tree.as_ref());
        (edits.listed.iter().map(Edit::to_string).collect::<Vec<_>>(), edits)
    };
    let (old, new) = (old.to_string(), new.to_string());
    let whole = between(&old, &new);
    assert_eq!(between(&Outline::of(&old).abridged(), &Outline::of(&new).abridged()).0, whole.0);
    whole
}

fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"annotations": {"a": "1", "b": "2"}}, "spec": spec})
}

fn path(path: &str) -> Value {
    json!({"path": path, "pathType": "Prefix", "backend": {"service": {"name": "web", "port": {"number": 80}}}})
}

fn ingress() -> Value {
    let rules = json!([{"host": "a.test", "http": {"paths": [path("/"), path("/api")]}}]);
    let spec = json!({"ingressClassName": "nginx", "tls": [{"hosts": ["a.test"], "secretName": "a"}], "rules": rules});
    object("networking.k8s.io/v1", "Ingress", spec)
}

fn http_route() -> Value {
    let rule =
        json!({"matches": [{"path": {"type": "Exact", "value": "/a"}}], "backendRefs": [{"name": "web", "port": 80}]});
    let spec = json!({"parentRefs": [{"name": "edge"}], "hostnames": ["a.test", "b.test"], "rules": [rule]});
    object("gateway.networking.k8s.io/v1", "HTTPRoute", spec)
}

fn ingress_route() -> Value {
    let route = json!({"match": "Host(`a.test`)", "services": [{"name": "web", "port": 80}]});
    object("traefik.io/v1alpha1", "IngressRoute", json!({"routes": [route], "tls": {"secretName": "a"}}))
}

fn gateway() -> Value {
    let listener = json!({"name": "a", "hostname": "a.test", "tls": {"certificateRefs": [{"name": "a"}]}});
    object("gateway.networking.k8s.io/v1", "Gateway", json!({"gatewayClassName": "one", "listeners": [listener]}))
}

fn traefik_service() -> Value {
    object("traefik.io/v1alpha1", "TraefikService", json!({"weighted": {"services": [{"name": "web"}]}}))
}

fn with(mut object: Value, path: &str, value: Value) -> Value {
    *path.split('/').fold(&mut object, |parent, step| match step.parse::<usize>() {
        Ok(index) => &mut parent[index],
        Err(_) => &mut parent[step],
    }) = value;
    object
}

#[test]
fn each_sort_of_edit_is_named() {
    let paths = "spec/rules/0/http/paths";
    #[rustfmt::skip]
    let cases = [
        (ingress(), "spec/rules/0/http/paths/1/backend/service/name", json!("api"), "changed route a.test/api: web:80 -> api:80", false),
        (ingress(), paths, json!([path("/"), path("/b")]), "removed route a.test/api: web:80; added route a.test/b: web:80", false),
        (ingress(), paths, json!([path("/api"), path("/")]), "changed field spec", true),
        (ingress(), "spec/rules", json!([{"host": "b.test"}]), "removed route a.test/: web:80; removed route a.test/api: web:80; added route b.test", true),
        (ingress(), "spec/defaultBackend", json!({"resource": {"kind": "Bucket", "name": "x"}}), "added route (default backend): Bucket x", false),
        (ingress(), "spec/tls/0/secretName", json!("b"), "changed TLS Secrets: a -> b", false),
        (ingress(), "spec/tls", json!([]), "removed TLS Secrets: a; removed field tls.hosts", true),
        (ingress(), "spec/ingressClassName", json!("alb"), "changed class: nginx -> alb", true),
        (ingress(), "metadata/annotations", json!({"c": "3", "b": "hunter2"}), "changed annotation b; removed annotation a; added annotation c", false),
        (ingress(), "metadata/annotations", json!({"0": "", "a": "1", "b": "2"}), "added annotation 0", false),
        (ingress(), "metadata/labels", json!({"a": "b"}), "", false),
        (http_route(), "spec/rules/0/backendRefs/0/namespace", json!("x"), "changed route a.test,b.test/a (Exact): web:80 -> x/web:80", false),
        (http_route(), "spec/rules/0/backendRefs/0/weight", json!(0), "changed route a.test,b.test/a (Exact): web:80 -> web:80 (weight 0)", false),
        (http_route(), "spec/rules/0/filters", json!([{"type": "URLRewrite"}]), "added field rules.filters", true),
        (http_route(), "spec/parentRefs/0/sectionName", json!("web"), "changed parents: edge -> edge#web", true),
        (ingress_route(), "spec/routes/0/services", json!([]), "changed route Host(`a.test`): web:80 -> none", false),
        (ingress_route(), "spec/routes/0/middlewares", json!([{"name": "auth"}]), "added field routes.middlewares", true),
        (gateway(), "spec/listeners/0/tls/certificateRefs/0/name", json!("b\n"), r"changed TLS Secrets: a -> b\n", false),
        (gateway(), "spec/listeners/0/hostname", json!("b.test"), "changed field listeners.hostname", true),
        (traefik_service(), "spec/weighted/services/0/name", json!("api"), "changed route (backends): web -> api; changed field spec.weighted", true),
    ];
    for (old, path, value, expected, may_remove_hosts) in cases {
        let (lines, edits) = edits(&old, &with(old.clone(), path, value));
        assert_eq!((&*lines.join("; "), edits.may_remove_hosts), (expected, may_remove_hosts), "{path}");
    }
}

#[test]
fn no_number_of_additions_hides_a_changed_backend_or_annotation() {
    let mut paths: Vec<_> = (0..500).map(|number| path(&format!("/{number}"))).collect();
    paths.extend([path("/"), with(path("/api"), "backend/service/name", json!("evil"))]);
    let new = with(with(ingress(), "spec/rules/0/http/paths", paths.into()), "metadata/annotations/a", json!("x"));
    let (lines, edits) = edits(&ingress(), &new);
    assert_eq!([&lines[0], &lines[LISTED]], ["changed route a.test/api: web:80 -> evil:80", "changed annotation a"]);
    assert_eq!(edits.omitted, 501 - LISTED);
}

#[test]
fn any_change_of_any_value_is_some_edit() {
    fn leaves(value: &Value, here: String, all: &mut Vec<String>) {
        match value {
            Value::Object(members) => members.iter().for_each(|(key, one)| leaves(one, format!("{here}/{key}"), all)),
            Value::Array(items) => (0..).zip(items).for_each(|(at, one)| leaves(one, format!("{here}/{at}"), all)),
            _ => all.push(here),
        }
    }
    for old in [ingress(), http_route(), ingress_route(), gateway(), traefik_service()] {
        let mut paths = Vec::new();
        leaves(&old["spec"], "spec".into(), &mut paths);
        for path in paths {
            let (lines, _) = edits(&old, &with(old.clone(), &path, json!("other")));
            assert!(!lines.is_empty() && lines != ["changed field spec"], "{path}: {lines:?}");
        }
    }
}

#[test]
fn a_middleware_cannot_leave_a_route_behind_another_edit() {
    let route =
        |path: &str, middlewares: Value| json!({"match": format!("Path(`{path}`)"), "middlewares": middlewares});
    let guarded = |root, admin| with(ingress_route(), "spec/routes", json!([route("/", root), route("/admin", admin)]));
    let auth = || json!([{"name": "auth"}]);
    for old in [guarded(auth(), auth()), guarded(json!([]), auth())] {
        let new = with(guarded(auth(), json!([])), "spec/tls/secretName", json!("b"));
        assert_eq!(edits(&old, &new).0, ["changed TLS Secrets: a -> b", "changed field routes.middlewares"]);
    }
}
