//! `init`, `hosts` and the gate of `audit`, on files.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::check::{Folder, Run, items};
use crate::support::assert_has;
use crate::support::review::{SNIPPET, create, ingress};
use crate::support::server::Server;

const SHARE_WITH: &str = "ingress-guard/share-with";

fn route(kind: &str, id: &str, host: &str, path: &str) -> Value {
    let ((namespace, name), mut object) = (id.split_once('/').unwrap(), ingress());
    object["metadata"] = json!({"namespace": namespace, "name": name});
    let backends = json!([{"name": "web", "port": 80}]);
    let (api_version, spec) = match kind {
        "HTTPRoute" => {
            let (hosts, rule) = (
                Vec::from_iter(Some(host).filter(|host| !host.is_empty())),
                json!({"matches": [{"path": {"value": path}}], "backendRefs": backends}),
            );
            let spec =
                json!({"parentRefs": [{"namespace": "infra", "name": "edge"}], "hostnames": hosts, "rules": [rule]});
            ("gateway.networking.k8s.io/v1", spec)
        }
        "IngressRoute" => {
            let on_host = if host.is_empty() { String::new() } else { format!("Host(`{host}`) && ") };
            (
                "traefik.io/v1alpha1",
                json!({"routes": [{"match": format!("{on_host}PathPrefix(`{path}`)"), "services": backends}]}),
            )
        }
        class => {
            let spec = &mut object["spec"];
            (spec["ingressClassName"], spec["rules"][0]["host"]) = (class.into(), host.into());
            spec["rules"][0]["http"]["paths"][0]["path"] = path.into();
            return object;
        }
    };
    (object["apiVersion"], object["kind"], object["spec"]) = (api_version.into(), kind.into(), spec);
    object
}

fn with(mut object: Value, key: &str, value: &str) -> Value {
    object["metadata"]["annotations"][key] = value.into();
    object
}

fn lines<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    objects.into_iter().map(|object| format!("{object}\n")).collect()
}

fn class(name: &str, controller: &str) -> Value {
    let (metadata, spec) = (json!({"name": name}), json!({"controller": controller}));
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": metadata, "spec": spec})
}

fn messy() -> Vec<Value> {
    vec![
        class("traefik", "traefik.io/ingress-controller"),
        with(route("nginx", "shop/web", "shop.example.com", "/"), SHARE_WITH, "pay, later"),
        route("nginx", "pay/web", "shop.example.com", "/pay"),
        route("nginx", "blog/web", "both.example.com", "/"),
        route("nginx", "news/web", "both.example.com", "/"),
        with(route("nginx", "blog/old", "old.example.com", "/"), SNIPPET, "deny all;"),
        with(route("nginx", "blog/no", "no.example.com", "/"), SNIPPET, "deny all;"),
        route("nginx", "a/all", "*.example.org", "/a"),
        route("nginx", "b/all", "*.example.org", "/b"),
        route("HTTPRoute", "docs/web", "docs.example.org", "/"),
    ]
}

fn on(objects: &[Value], policy: &str, arguments: &str) -> Run {
    Folder::with(&[("stored.json", &*lines(objects)), ("policy", policy)])
        .run(&format!("{arguments} --existing stored.json"))
}

fn drafted(objects: &[Value], flags: &str) -> String {
    let run = on(objects, "", &format!("init{flags}"));
    assert_eq!((run.code, &*run.stderr), (0, ""));
    run.stdout
}

/// `namespace/name rule` for each denial, when `objects` are created in this order under the enforced `policy`.
fn denials<'a>(policy: &str, objects: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let folder = Folder::with(&[("stdin", lines(objects)), ("policy", policy.replace("\nmaxMode: warn\n", "\n"))]);
    let report = folder.report("--policy policy -");
    assert_eq!(report["errors"], json!([]), "{policy}");
    let of = |result: &Value| -> Vec<String> {
        let denials = items(&result["findings"]).iter().filter(|finding| finding["mode"] == "deny");
        denials
            .map(|one| format!("{}/{} {}", result["namespace"], result["name"], one["rule"]).replace('"', ""))
            .collect()
    };
    items(&report["results"]).iter().flat_map(of).collect()
}

#[test]
fn the_draft_is_one_that_a_person_can_read() {
    insta::assert_snapshot!("init", [drafted(&messy(), ""), drafted(&messy(), " --pin --format values")].join("---\n"));
}

#[test]
fn no_other_object_gains_anything() {
    let (stored, policy) = (messy(), drafted(&messy(), ""));
    let mut grown = stored[4].clone();
    grown["spec"]["rules"] = json!([stored[4]["spec"]["rules"][0], stored[5]["spec"]["rules"][0]]);
    for (object, expected) in [
        (route("nginx", "thief/web", "both.example.com", "/x"), "thief/web host-ownership"),
        (route("nginx", "news/second", "both.example.com", "/"), "news/second host-ownership"),
        (with(route("nginx", "blog/second", "second.example.com", "/"), SNIPPET, "x"), "blog/second snippets"),
        (with(stored[5].clone(), "nginx.ingress.kubernetes.io/server-snippet", "x"), "blog/old snippets"),
        (with(stored[5].clone(), SNIPPET, "allow all;"), "blog/old snippets"),
        (grown, "news/web host-ownership"),
    ] {
        assert_eq!(denials(&policy, stored.iter().chain([&object]))[0], expected);
    }
    assert_eq!(
        denials(&policy, stored.iter().chain([&route("nginx", "later/web", "shop.example.com", "/l")])),
        [""; 0]
    );
    let thief = route("nginx", "thief/web", "old.example.com", "/");
    assert_eq!(denials(&drafted(&stored, " --pin"), [&thief].into_iter().chain(&stored)), ["thief/web allowed-hosts"]);
}

#[test]
fn a_conflict_stays_one_under_the_draft_which_the_values_carry() {
    let values = drafted(&messy(), " --format values");
    let agreed = |host: &str| {
        on(&messy(), &values, &format!("hosts {host} --values policy --format json")).json()["hosts"][0]["agreed"]
            .take()
    };
    assert_eq!(["both.example.com", "shop.example.com"].map(agreed), [false, true]);
}

#[test]
fn the_draft_has_each_family_that_is_in_use_and_its_platform() {
    let service = |namespace: &str, kind: &str| {
        let metadata = json!({"namespace": namespace, "name": "edge"});
        let plain = json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"type": kind}});
        with(plain, "external-dns.alpha.kubernetes.io/hostname", "shop.example.com")
    };
    let metadata = json!({"namespace": "shop", "name": "web"});
    let spec = json!({"dnsNames": ["shop.example.com"]});
    let certificate =
        json!({"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": metadata, "spec": spec});
    let shop = route("nginx", "shop/web", "shop.example.com", "/");
    let stored = [shop, certificate, service("infra", "LoadBalancer"), service("thief", "ExternalName")];
    let policy = drafted(&stored, "");
    assert_has(&policy, "kinds: [ingress, external-dns, cert-manager]");
    assert_has(&policy, "Its Service edge and the like name hosts of 1 other namespace.\n  - infra\n");
    assert!(!policy.contains("  - thief\n"), "{policy}");
    assert_eq!(denials(&policy, &stored), [""; 0]);
}

#[test]
fn values_bring_their_schema_files_and_their_lines() {
    let check = |values: &str| {
        Folder::with(&[("stdin", &*lines(&messy()[1..2])), ("values", values)]).check("--values values -")
    };
    let house = "schemaFiles: {a.json: '{\"required\": [\"x\"]}'}\npolicy: {schemas: [{name: a, file: ./a.json}]}";
    assert_has(&check(house).stdout, "[schema/a]");
    assert_has(&check("replicaCount: 2\npolicy:\n  prest: strict\n").stderr, "values:3:3: prest");
    assert_has(&check("preset: strict").stderr, "these values have no key policy");
    assert_eq!(check("\u{feff}policy:\r\n").code, 0);
}

#[test]
fn a_draft_for_isolated_names_the_platform_and_grants_only_wildcards_over_ones_own() {
    let listener =
        json!({"name": "web", "protocol": "HTTP", "port": 80, "allowedRoutes": {"namespaces": {"from": "All"}}});
    let mut gateway = route("HTTPRoute", "infra/edge", "", "/");
    (gateway["kind"], gateway["spec"]) = ("Gateway".into(), json!({"gatewayClassName": "a", "listeners": [listener]}));
    let middlewares = "traefik.ingress.kubernetes.io/router.middlewares";
    let stored = [
        gateway,
        route("traefik", "auth/web", "auth.example.com", "/"),
        with(route("traefik", "shop/web", "*.shop.example.com", "/"), middlewares, "auth-login@kubernetescrd"),
        route("nginx", "blog/all", "*.example.org", "/"),
        route("HTTPRoute", "docs/web", "docs.example.org", "/"),
    ];
    let policy = drafted(&stored, " --preset isolated");
    insta::assert_snapshot!("init-isolated", policy);
    assert_eq!(denials(&policy, stored.iter().rev()), [""; 0]);
    let deep = route("nginx", "news/web", "a.b.shop.example.com", "/");
    assert_eq!(denials(&policy, [&deep]), ["news/web allowed-hosts"]);
    assert_eq!(denials(&policy, [&route("nginx", "news/web", "news.example.org", "/")]), [""; 0]);
    assert_eq!(denials(&policy, [&route("nginx", "blog/more", "*.example.org", "/")]), ["blog/more isolation"]);
}

fn drawn(rng: &mut Rng, number: usize) -> Value {
    let mut pick = |among: &[&'static str]| among[rng.usize(..among.len())];
    let kind = pick(&["nginx", "nginx", "traefik", "traefik", "alb", "HTTPRoute", "IngressRoute"]);
    let id = format!("{}/{}{number}", pick(&["a", "b", "a-b", "no"]), pick(&["web", "b-web"]));
    let host = pick(&["x.test", "y.x.test", "www.x.test", "z.y.x.test", "*.x.test", "*.y.x.test", "w.test", ""]);
    let mut object =
        route(kind, &id, host, pick(&["/", "/", "/a", "/a-path-that-is-longer-than-all-the-others", "/a;b"]));
    if object["kind"] == "Ingress" {
        object["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["name"] = pick(&["web", "b-web"]).into();
    }
    for _ in 0..2 {
        let annotation = pick(&[
            "ingress-guard/share-with a,b",
            "ingress-guard/share-with no",
            "ingress-guard/share-routes-with a,a-b",
            "nginx.ingress.kubernetes.io/server-snippet x",
            "nginx.ingress.kubernetes.io/proxy-read-timeout 60s",
            "nginx.ingress.kubernetes.io/server-alias *.x.test",
            "nginx.ingress.kubernetes.io/canary true",
            "nginx.ingress.kubernetes.io/from-to-www-redirect true",
            "traefik.ingress.kubernetes.io/router.priority 100",
            "traefik.ingress.kubernetes.io/router.tls.options a-mtls@kubernetescrd",
            "alb.ingress.kubernetes.io/group.name shared",
            "external-dns.kubernetes.io/hostname w.test,_odd.x.test",
            "example.com/note x",
            "example.com/note y",
        ]);
        let (key, value) = annotation.split_once(' ').unwrap();
        object = with(object, key, value);
    }
    object
}

#[test]
fn under_the_draft_any_cluster_can_be_created_again_in_any_order() {
    let mut needed = 0;
    for seed in 0..std::env::var("ADOPTION_SEEDS").map_or(30, |count| count.parse().unwrap()) {
        let rng = &mut Rng::with_seed(seed);
        let mut objects: Vec<Value> = (0..rng.usize(3..16)).map(|number| drawn(rng, number)).collect();
        objects.extend(rng.bool().then(|| class("traefik", "traefik.io/ingress-controller")));
        let preset = ["baseline", "strict", "isolated"][rng.usize(..3)];
        let flags = &format!("{} --preset {preset}", ["", " --pin"][rng.usize(..2)]);
        let policy = drafted(&objects, flags);
        assert_eq!(policy, drafted(&objects, flags));
        needed += usize::from(policy.contains("host-ownership"));
        for _ in 0..3 {
            rng.shuffle(&mut objects);
            assert_eq!(denials(&policy, &objects), [""; 0], "seed {seed}\n{policy}\n{}", lines(&objects));
        }
    }
    assert!(needed > 10);
}

#[test]
fn hosts_says_who_holds_what_and_by_whose_word() {
    let policy =
        "kinds: [ingress, gateway-api]\nhosts: [{names: [old.example.com, 'pr-*.example.org'], namespaces: [blog]}]";
    let shown = ["", " *.org", " PR-1.example.org.", " nothing.*"]
        .map(|pattern| on(&messy(), policy, &format!("hosts{pattern} --policy policy")).stdout);
    insta::assert_snapshot!("hosts", shown.join("\n"));
    let shop = &on(&messy(), policy, "hosts shop.example.com --format json --policy policy").json()["hosts"][0];
    assert_eq!((&shop["holders"], &shop["sharedWith"]), (&json!(["shop", "pay"]), &json!(["later", "pay"])));
    let broken = Folder::with(&[("stdin", "a: [")]).run("hosts --existing -");
    assert_eq!((broken.code, &*broken.stdout), (2, ""));
}

#[test]
fn the_gate_counts_the_calls_that_are_denied_once_max_mode_is_gone() {
    let policy = "
rules: {wildcard-host: {mode: warn}}
overrides:
  - {match: {namespaces: [a]}, rules: {snippets: {mode: audit}}}
  - {match: {namespaces: [b]}, rules: {wildcard-host: {mode: deny}}}
kinds: [ingress, gateway-api, traefik]
";
    let rng = &mut Rng::with_seed(7);
    let mut reviews: Vec<Value> = (0..120).map(|number| create(&drawn(rng, number))).collect();
    reviews[0]["request"]["object"] = "unreadable".into();
    let files = |cap| {
        Folder::with(&[
            ("policy", format!("{policy}maxMode: {cap}")),
            ("stored", lines(&[route("traefik", "c/web", "w.test", "/")])),
        ])
    };
    let [capped, enforcing] =
        ["warn", "deny"].map(|cap| Server::start_in(files(cap), "--policy policy --existing stored"));
    reviews.iter().for_each(|review| capped.validate(review).assert_allowed());
    let denied = reviews.iter().filter(|review| !enforcing.validate(review).allowed).count();
    assert!((20..110).contains(&denied), "{denied}");

    let audit = |flags: &str| capped.folder.run(&format!("audit stdout {flags}")).stdout;
    assert_has(&audit("--summary"), &format!("Lifting maxMode would refuse {denied} further calls"));
    assert_has(&audit("--summary --rule catch-all"), "catch-all: deny mode would refuse ");
    assert!(!audit("--summary").contains("catch-all"));
    let on_host = capped.records().iter().filter(|record| items(&record["hosts"]).contains(&json!("w.test"))).count();
    assert_eq!(audit("--format json --host W.test").lines().count(), on_host);
    assert_eq!(
        audit(&format!("--format json --name {}", reviews[5]["request"]["name"].as_str().unwrap())).lines().count(),
        1
    );
}
