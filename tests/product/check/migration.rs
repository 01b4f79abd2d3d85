use super::*;

fn on_nginx(namespace: &str, host: &str, path: &str, annotations: &str) -> String {
    let annotations = annotations.replace('@', "nginx.ingress.kubernetes.io/");
    let text = ingress(namespace, "web", host, path).replace("Prefix", "ImplementationSpecific");
    text.replace("spec:", &format!("  annotations: {{{annotations}}}\nspec:\n  ingressClassName: nginx"))
}

fn folder() -> Folder {
    Folder::with(&[
        ("policy", "controllers: {nginx: traefik-nginx}".into()),
        ("a.yaml", on_nginx("a", "a.example.com", "/", "@load-balance: ewma")),
        ("b.yaml", on_nginx("b", "b.example.org", "/(?!private)", "@use-regex: 'true'")),
        ("c.yaml", on_nginx("c", "'*.example.com'", "/a-long-path-to-log-in", "")),
        ("d.yaml", on_nginx("d", "d.example.org", "/", "@denylist-source-range: 192.0.2.0/24")),
        ("e.yaml", on_nginx("e", "e.example.org", "/", "@allowlist-source-range: 192.0.2.0/24")),
    ])
}

#[test]
fn lost_protection_comes_first() {
    let folder = folder();
    let report = folder.report("--policy policy .");
    let losses = items(&report["migration"]["losses"]).iter();
    let losses: Vec<String> =
        losses.map(|lost| format!("{} {}", lost["loss"], lost["namespace"]).replace('"', "")).collect();
    assert_eq!(losses, ["protection d", "takeover c", "route b", "setting a"]);
    assert!(report["migration"]["losses"][0]["message"].as_str().unwrap().ends_with("the backend is left open"));
    let text = folder.check("--policy policy .").stdout;
    insta::assert_snapshot!(text[text.find("Moving").unwrap()..]);
}

#[test]
fn there_is_no_report_without_a_move() {
    assert_eq!(folder().report(".").get("migration"), None);
}

#[test]
fn a_policy_that_would_hide_losses_is_pointed_out() {
    let folder = folder();
    fs::write(folder.path("policy"), "{controllers: {nginx: traefik-nginx}, rules: {no-effect: {mode: ignore}}}")
        .unwrap();
    assert!(folder.check("--policy policy .").stderr.contains("no-effect is off"));
}
