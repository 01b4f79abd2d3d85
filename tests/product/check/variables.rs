use super::*;

fn printed(folder: &Folder, flags: &str) -> Value {
    let run = folder.check(&format!("--print {flags}"));
    assert_eq!(run.code, 0, "{}", run.stderr);
    serde_saphyr::from_str(&run.stdout).unwrap()
}

fn host(object: &Value) -> &Value {
    &object["spec"]["rules"][0]["host"]
}

#[test]
fn they_are_substituted_as_flux_does() {
    let text = ingress("shop", "web", "${APP:=shop}.${DOMAIN}", "/").replace("number: 80", "number: ${PORT}");
    let text = text.replace(
        "{service: {name: web, port: {number: ${PORT}}}}",
        "\n              service:\n                name: web\n                port:\n                  number: ${PORT}",
    );
    let annotations =
        "  annotations:\n    a: $1 $host $${DOMAIN} ${UNSET} ${DOMAIN%%.*} ${EMPTY:-else}\n    b: \"'${PORT}'\"\nspec:";
    let folder = Folder::with(&[("web.yaml", text.replace("spec:", annotations))]);
    let object = printed(&folder, "--var DOMAIN=example.com --var PORT=80 --var EMPTY= web.yaml");
    assert_eq!(host(&object), "shop.example.com");
    assert_eq!(object["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["port"]["number"], 80);
    assert_eq!(
        object["metadata"]["annotations"],
        json!({"a": "$1 $host ${DOMAIN} ${UNSET} example else", "b": "'80'"})
    );
}

fn annotated(values: &[&str]) -> Folder {
    let lines: String = values.iter().enumerate().map(|(at, value)| format!("    a{at}: \"{value}\"\n")).collect();
    let large = format!("LARGE={}", "a/".repeat(500_000));
    Folder::with(&[("web.yaml", web("/").replace("spec:", &format!("  annotations:\n{lines}spec:"))), ("large", large)])
}

#[test]
fn quotes_that_a_text_does_not_need_are_dropped_first() {
    let finding = &annotated(&["${N}"]).report("--var N=60 web.yaml")["results"][0]["findings"][0];
    assert_eq!(json!([finding["rule"], finding["field"]]), json!(["schema", "metadata.annotations[a0]"]));
    assert_eq!(printed(&annotated(&["${N}"]), "--var N='60' web.yaml")["metadata"]["annotations"]["a0"], "60");
}

#[test]
fn what_flux_refuses_and_what_is_too_large_are_errors() {
    assert_eq!(printed(&annotated(&["x${LARGE##*/}"]), "--vars large web.yaml")["metadata"]["annotations"]["a0"], "x");
    for (values, cause) in [
        (&["${N-x}"][..], "web.yaml:7:9: Flux refuses"),
        (&["${N:=*.example.com}"], "is no YAML"),
        (&["${LARGE}"; 4000], "8 MiB"),
        (&["${LARGE//a/${LARGE}}"], "8 MiB"),
    ] {
        let run = annotated(values).check("--vars large web.yaml");
        assert!(run.code == 2 && run.stderr.contains(cause), "{}: {}", values[0], run.stderr);
    }
}

#[test]
fn a_finding_that_an_unset_one_causes_names_the_flag() {
    let folder = Folder::with(&[("web.yaml", ingress("shop", "web", "${APP:=shop}.${DOMAIN}", "/"))]);
    for (flags, name) in [("web.yaml", "APP"), ("--var OTHER=1 web.yaml", "DOMAIN")] {
        let finding = &folder.report(flags)["results"][0]["findings"][0];
        assert_eq!(finding["rule"], "kubernetes");
        assert!(finding["help"].as_str().unwrap().contains(&format!("--var {name}=VALUE")), "{finding}");
    }
}

#[test]
fn each_form_of_file_gives_the_same_values() {
    let web = ingress("shop", "web", "shop.${DOMAIN}", "/");
    for values in [
        "DOMAIN=example.com",
        "\u{feff}# ours\r\n\r\nexport DOMAIN=\"example.com\"\r\n",
        "DOMAIN: example.com",
        "{\"DOMAIN\": \"example.com\"}",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {DOMAIN: example.com}",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: settings}\ndata: {DOMAIN: ZXhhbXBsZS5jb20=}",
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec: {postBuild: {substitute: {DOMAIN: example.com}}}",
    ] {
        let folder = Folder::with(&[("web.yaml", &*web), ("values", values)]);
        assert_eq!(host(&printed(&folder, "--vars values web.yaml")), "shop.example.com", "{values}");
        assert_eq!(host(&printed(&folder, "--var DOMAIN=a.org --vars values web.yaml")), "shop.a.org", "{values}");
    }
}

#[test]
fn bad_values_are_refused_with_their_cause() {
    let sealed = "kind: Secret\nstringData: {DOMAIN: 'ENC[AES256_GCM,data:abc]'}\nsops: {version: 3.9.0}";
    let folder = Folder::with(&[("web.yaml", &*web("/")), ("sealed", sealed), ("odd", "A=1\nnonsense\n")]);
    for (flag, cause) in [
        ("--vars=sealed", "sops --decrypt"),
        ("--vars=odd", "line 2"),
        ("--vars=gone", "gone"),
        ("--var=1A=b", "NAME=VALUE"),
    ] {
        let run = folder.check(&format!("{flag} web.yaml"));
        assert!(run.code == 2 && run.stderr.contains(cause), "{flag}: {}", run.stderr);
    }
}

#[test]
fn they_reveal_a_conflict_with_what_is_stored() {
    let folder = Folder::with(&[
        ("old.yaml", ingress("shop", "web", "shop.${DOMAIN}", "/")),
        ("new.yaml", ingress("blog", "web", "shop.example.com", "/")),
    ]);
    assert_eq!(
        folder.verdicts("--var DOMAIN=example.com --existing old.yaml new.yaml"),
        ["blog/web host-ownership:deny"]
    );
}
