//! Folders as Kustomize, Helm and pull requests leave them.

use super::*;

const PATCH: &str = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: web, labels: {tier: prod}}\n";

fn without_namespace() -> String {
    web("/").replace("  namespace: shop\n", "")
}

#[test]
fn a_patch_is_not_judged_but_is_printed() {
    for listed in ["patches: [{path: patch.yaml}]", "patchesStrategicMerge: [./patch.yaml]"] {
        let folder =
            Folder::with(&[("a/kustomization.yaml", listed), ("a/patch.yaml", PATCH), ("web.yaml", &web("/"))]);
        assert_eq!(folder.verdicts("."), ["shop/web"]);
        assert!(folder.check("--print .").stdout.contains("tier: prod"));
        assert_eq!(folder.check("a/patch.yaml").code, 1, "a file that is named is judged");
    }
}

#[test]
fn a_kustomizations_namespace_reveals_a_conflict_unless_the_flag_names_one() {
    let folder = Folder::with(&[
        ("a/kustomization.yaml", "namespace: shop\nresources: [web.yaml]"),
        ("a/web.yaml", &without_namespace()),
        ("b/Kustomization", "namespace: blog\nresources: [./web.yaml, ../a, https://example.invalid/x]"),
        ("b/web.yaml", &without_namespace().replace("name: web\n", "name: other\n").replace("path: /", "path: /b")),
    ]);
    assert_eq!(folder.verdicts("."), ["shop/web", "blog/other host-ownership:deny"]);
    assert_eq!(folder.verdicts("-n one ."), ["one/web", "one/other"]);
}

#[test]
fn a_finding_names_the_template_that_helm_rendered() {
    let from = |name: &str, text: String| format!("---\n# Source: shop/templates/{name}.yaml\n{text}");
    let rendered = from("good", ingress("shop", "good", "good.example.com", "/")) + &from("bad", web("relative"));
    for text in [rendered.replace('\n', "\r\n"), rendered] {
        let folder = Folder::with(&[("stdin", text)]);
        assert_eq!(folder.report("-")["results"][1]["template"], "shop/templates/bad.yaml");
        for format in ["text", "github", "sarif"] {
            let printed = folder.check(&format!("--format {format} -")).stdout;
            assert!(printed.contains("templates/bad.yaml") && !printed.contains("good.yaml"), "{printed}");
        }
    }
}

#[test]
fn a_charts_unrendered_templates_are_passed_over_with_a_note() {
    let template = format!("{{{{- if .Values.ingress }}}}\n{}{{{{- end }}}}\n", web("{{ .Values.path }}"));
    let folder =
        Folder::with(&[("c/Chart.yaml", "name: c"), ("c/templates/web.yaml", &template), ("w.yaml", &web("/"))]);
    assert_eq!(folder.verdicts("."), ["shop/web"]);
    assert!(folder.report(".")["notes"].to_string().contains("helm template"));
}

#[test]
fn another_tools_template_fails_only_if_it_may_hold_a_judged_kind() {
    for (kind, code) in [("IPPool", 0), ("Ingress", 2)] {
        let template = format!("kind: {kind}\nspec:\n{{% for one in all %}}\n  - {{{{ one }}}}\n{{% endfor %}}\n");
        let folder = Folder::with(&[("roles/pool.yaml", template)]);
        assert_eq!((folder.check(".").code, folder.check("roles/pool.yaml").code), (code, 2), "{kind}");
    }
}

#[test]
fn exclusions_match_the_printed_path_and_an_empty_run_can_fail() {
    let folder = Folder::with(&[("apps/old/web.yaml", web("relative")), ("apps/web.yaml", web("/"))]);
    for glob in ["apps/old", "apps/old/", "./apps/old/*", "*/old/*", "**/old/**", "apps/**/old/web.yaml"] {
        assert_eq!(folder.verdicts(&format!("--exclude {glob} .")), ["shop/web"], "{glob}");
    }
    assert_eq!(folder.check("--exclude old .").code, 1);
    assert_eq!(folder.check("--exclude *.yaml .").code, 0);
    assert_eq!(folder.check("--exclude *.yaml --fail-on-empty .").code, 1);
    assert_eq!(folder.check("--exclude apps/old --fail-on-empty .").code, 0);
}

#[test]
fn a_pull_request_can_move_a_host() {
    let new = ingress("blog", "web", "shop.example.com", "/");
    let folder = Folder::with(&[("main/web.yaml", web("/")), ("gone.yaml", web("/")), ("new.yaml", new)]);
    assert_eq!(folder.verdicts("--existing main new.yaml"), ["blog/web host-ownership:deny"]);
    for deleted in ["main/web.yaml", "gone.yaml", "main"] {
        assert_eq!(folder.verdicts(&format!("--existing main --deleted {deleted} new.yaml")), ["blog/web"]);
    }
    assert_eq!(folder.check("--existing main --deleted typo.yaml new.yaml").code, 2);
}

#[test]
fn a_backend_is_reported_only_where_it_is_known_to_be_missing() {
    let service = |namespace: &str, port: u16| {
        let metadata = json!({"name": "web", "namespace": namespace});
        json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": [{"port": port}]}})
            .to_string()
    };
    let folder = Folder::with(&[
        ("web.yaml", web("/")),
        ("right.json", service("shop", 80)),
        ("wrong.json", service("shop", 8080)),
        ("elsewhere.json", service("blog", 8080)),
    ]);
    for flags in
        ["web.yaml", "web.yaml right.json", "web.yaml elsewhere.json", "--existing wrong.json web.yaml right.json"]
    {
        assert_eq!(folder.verdicts(flags), ["shop/web"], "{flags}");
    }
    for flags in
        ["web.yaml wrong.json", "--existing wrong.json web.yaml", "--existing right.json --deleted right.json web.yaml"]
    {
        assert_eq!(folder.verdicts(flags), ["shop/web backend-exists:warn"], "{flags}");
    }
}

#[test]
fn a_namespace_reaches_the_kustomizations_under_it() {
    let bare = |host| ingress("x", "web", host, "/").replace("  namespace: x\n", "");
    let folder = Folder::with(&[
        ("shop/kustomization.yaml", "namespace: shop\nresources: [web, ../shop]"),
        ("shop/web/kustomization.yaml", "resources: [app]"),
        ("shop/web/app/kustomization.yaml", "resources: [web.yaml]"),
        ("shop/web/app/web.yaml", &bare("shop.example.com")),
        ("blog/kustomization.yaml", "namespace: blog\ncomponents: [../base]"),
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("base/web.yaml", &bare("blog.example.com")),
        ("flux/ks.yaml", "{apiVersion: kustomize.toolkit.fluxcd.io/v1, spec: {path: ./wiki, targetNamespace: wiki}}"),
        ("wiki/kustomization.yaml", "resources: [../wiki-base/web.yaml]"),
        ("wiki-base/web.yaml", &bare("wiki.example.com")),
    ]);
    assert_eq!(folder.verdicts("."), ["blog/web", "shop/web", "wiki/web"]);
}

#[test]
fn a_route_of_nearly_the_right_type_is_a_finding() {
    for (api_version, kind, expected) in [
        ("gateway.networking.k8s.io/v1", "HttpRoute", &["default/web schema:deny"][..]),
        ("gateway.networking.k8s.io/v1", "HTTPRoutes", &["default/web schema:deny"]),
        ("gateway.network.k8s.io/v1", "HTTPRoute", &["default/web schema:deny"]),
        ("gateway.networking.k8s.io", "GRPCRoute", &["default/web schema:deny"]),
        ("treafik.io/v1alpha1", "IngressRoute", &["default/web schema:deny"]),
        ("gateway.networking.k8s.io/v1", "TCPRoute", &[]),
        ("traefik.io/v1alpha1", "IngressRouteUDP", &[]),
        ("policy.linkerd.io/v1beta3", "HTTPRoute", &[]),
    ] {
        let folder = Folder::with(&[(
            "a.yaml",
            format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: web}}}}"),
        )]);
        assert_eq!(folder.verdicts("--kinds gateway-api,traefik a.yaml"), expected, "{api_version} {kind}");
    }
}

#[test]
fn a_note_says_that_a_namespaces_labels_are_unknown() {
    let folder = Folder::with(&[
        ("policy", "hosts: [{names: [a.org], namespaceSelector: {matchLabels: {tier: gold}}}]"),
        ("web.yaml", &web("/")),
        ("shop.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"),
    ]);
    assert!(folder.check("--policy policy web.yaml").stderr.contains("lacks 1 Namespace, such as shop"));
    assert_eq!(folder.check("--policy policy web.yaml shop.yaml").stderr, "");
}

/// As the example CI jobs run it.
#[test]
fn against_the_target_branch_only_the_change_is_blamed() {
    let on = |namespace, host| ingress(namespace, "web", host, "/");
    let folder = Folder::with(&[
        (".target/manifests/shop.yaml", on("shop", "shop.example.com") + "---\n" + &on("old", "old.example.com")),
        ("manifests/a-thief.yaml", on("thief", "shop.example.com")),
        ("manifests/heir.yaml", on("heir", "old.example.com")),
        ("manifests/shop.yaml", on("shop", "shop.example.com")),
    ]);
    let flags = "--existing .target/manifests --deleted .target/manifests manifests/";
    for example in ["github-actions", "gitlab-ci"] {
        assert!(crate::support::read(&format!("examples/ci/{example}.yaml")).contains(flags));
    }
    assert_eq!(folder.verdicts(flags), ["thief/web host-ownership:deny", "heir/web", "shop/web"]);
}
