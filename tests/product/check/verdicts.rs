use super::*;

#[test]
fn only_an_admitted_ingress_holds_its_host_against_later_ones() {
    let claim = |namespace, path| ingress(namespace, "web", "a.example.com", path);
    let run = [claim("first", "/a;b"), claim("second", "/"), claim("third", "/c")].join("---\n");
    let expected = ["first/web safe-path:deny", "second/web", "third/web host-ownership:deny"];
    assert_eq!(Folder::with(&[("stdin", run)]).verdicts("-"), expected);
}

#[test]
fn an_existing_ingress_holds_its_hosts_and_is_the_old_object() {
    let rival = ingress("blog", "web", "shop.example.com", "/blog");
    let folder = Folder::with(&[("web.yaml", web("/a;b")), ("rival.yaml", rival)]);
    let expected = ["blog/web host-ownership:deny", "shop/web safe-path:warn"];
    assert_eq!(folder.verdicts("--existing web.yaml rival.yaml web.yaml"), expected);
}

#[test]
fn an_earlier_manifest_of_the_same_name_is_no_old_object() {
    let folder = Folder::with(&[("stdin", [web("/a*"), web("/a*")].join("---\n"))]);
    let report = folder.report("-");
    assert_eq!(report["results"][0]["findings"][0]["rule"], "path-type");
    assert_eq!(report["results"][0]["findings"][0]["message"], report["results"][1]["findings"][0]["message"]);
    assert_eq!(items(&report["results"][1]["findings"]).len(), 1);
}

#[test]
fn defaults_come_before_validation() {
    let files = [("stdin", web("/").replace("pathType: Prefix", "")), ("policy", "defaults: {pathType: Exact}".into())];
    let folder = Folder::with(&files);
    assert_eq!(folder.verdicts("-"), ["shop/web schema:deny"]);
    let result = &folder.report("--policy policy -")["results"][0];
    assert_eq!(result["findings"], json!([]));
    assert_eq!(
        result["patch"],
        json!([{"op": "add", "path": "/spec/rules/0/http/paths/0/pathType", "value": "Exact"}])
    );
}

#[test]
fn overrides_see_namespace_labels_and_the_caller() {
    let relaxed =
        |condition| format!("- {{match: {condition}, rules: {{safe-path: {{mode: audit}}}}, reason: a test}}\n");
    let conditions = ["{namespaceSelector: {matchLabels: {tier: old}}}", "{users: [ann]}", "{groups: [ops]}"];
    let policy = format!(
        "overrides:\n{}{}",
        conditions.map(relaxed).concat(),
        relaxed("{groups: ['system:serviceaccounts:ci']}")
    );
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {tier: old}}";
    let folder = Folder::with(&[("web.yaml", web("/a;b")), ("ns.yaml", namespace.into()), ("policy", policy)]);
    let verdict = |arguments| folder.verdicts(&format!("--policy policy web.yaml {arguments}")).concat();
    assert_eq!(verdict("--as bob"), "shop/web safe-path:deny");
    for arguments in
        ["ns.yaml", "--existing ns.yaml", "--as ann", "--as bob --as-group ops", "--as system:serviceaccount:ci:a"]
    {
        assert_eq!(verdict(arguments), "shop/web safe-path:audit", "{arguments}");
    }
}
