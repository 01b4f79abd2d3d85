use super::*;

#[test]
fn folders_are_read_in_order_and_named_files_whatever_their_ending() {
    let file = |path, name| (path, ingress("shop", name, &format!("{name}.example.com"), "/"));
    let files =
        [file("b.YML", "b"), file("a/z.yaml", "a"), file(".git/c.yaml", "c"), file("d.txt", "d"), file("stdin", "e")];
    assert_eq!(Folder::with(&files).verdicts(". d.txt -"), ["shop/a", "shop/b", "shop/d", "shop/e"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_a_broken_one_is_named() {
    let folder = Folder::with(&[("in/keep", String::new()), ("web.yaml", web("/"))]);
    for (target, link) in [("../web.yaml", "in/web.yaml"), (".", "in/loop"), ("gone", "in/gone.yaml"), ("gone", "in/x")]
    {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    let report = folder.report("in");
    assert_eq!((items(&report["results"]).len(), items(&report["errors"]).len()), (1, 1), "{report}");
    assert_eq!(report["errors"][0]["file"], "in/gone.yaml");
}

#[test]
fn lists_and_admission_requests_are_unwrapped() {
    let bare = |name: &str| {
        let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
        json!({"metadata": {"name": name}, "spec": {"defaultBackend": backend}})
    };
    let typed = json!({"apiVersion": "networking.k8s.io/v1", "kind": "IngressList", "items": [bare("a"), bare("b")]});
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Service"}, typed]});
    let kind = json!({"group": "networking.k8s.io", "version": "v1", "kind": "Ingress"});
    let request = |name| json!({"kind": kind, "namespace": "blog", "object": bare(name)});
    let review = json!({"kind": "AdmissionReview", "request": request("d")});
    let folder =
        Folder::with(&[("stdin", format!("{list}{:#}\n{review}", request("c"))), ("none", "preset: none".into())]);
    assert_eq!(folder.verdicts("--policy none -n shop -"), ["shop/a", "shop/b", "blog/c", "blog/d"]);
}

#[test]
fn a_mistyped_type_is_denied_and_another_group_passed_over() {
    let verdicts = |from: &str, to: &str| Folder::with(&[("stdin", web("/").replace(from, to))]).verdicts("-");
    for typo in ["networking.k8s.io/v2", "networking.k8.io/v1", "networking/v1", "extensions/v1", "v1", "", "1"] {
        assert_eq!(verdicts("networking.k8s.io/v1", typo), ["shop/web schema:deny"], "{typo}");
    }
    for typo in ["kind: ingress", "kind: Ingres", ""] {
        assert_eq!(verdicts("kind: Ingress", typo), ["shop/web schema:deny"], "{typo}");
    }
    for other in ["networking.internal.knative.dev/v1alpha1", "config.openshift.io/v1"] {
        assert_eq!(verdicts("networking.k8s.io/v1", other), [""; 0], "{other}");
    }
    assert_eq!(verdicts("kind: Ingress", "kind: IngressClass"), [""; 0]);
}

#[test]
fn unquoted_annotation_values_are_told_to_be_quoted() {
    let report = Folder::with(&[("stdin", annotated("{a: true, b: on, c: 60, d: 2001-01-01}"))]).report("-");
    let findings = items(&report["results"][0]["findings"]);
    assert_eq!(findings.len(), 3, "{report}");
    assert!(findings.iter().all(|one| one["rule"] == "schema" && one["help"].as_str().unwrap().contains("quotes")));
}

#[test]
fn of_a_repeated_key_the_last_counts_and_is_noted() {
    let folder = Folder::with(&[("web.yaml", web("/a;b\n            path: /"))]);
    let run = folder.check("web.yaml");
    assert_eq!(run.code, 0);
    assert!(run.stderr.starts_with("note: web.yaml:12:13: spec.rules[0].http.paths[0].path is"), "{}", run.stderr);
}

#[test]
fn a_broken_document_is_named_and_stops_nothing() {
    let folder = Folder::with(&[("a.yaml", format!("# a\na: b: c\n---\n{}", web("/"))), ("b.yaml", web("/a;b"))]);
    let run = folder.check("--format json a.yaml missing.yaml b.yaml");
    assert_eq!((run.code, items(&run.json()["results"]).len()), (2, 2));
    assert!(run.stderr.starts_with("error: a.yaml:2:") && run.stderr.contains("error: missing.yaml: No such file"));
}

#[test]
fn a_run_with_no_ingress_says_so() {
    let folder = Folder::with(&[("a.yaml", "apiVersion: v1\nkind: Service"), ("b.yaml", "")]);
    for format in ["text", "json", "sarif", "github"] {
        let run = folder.check(&format!("--format {format} ."));
        assert_eq!(run.code, 0);
        assert!((run.stdout + &run.stderr).contains("No Ingress found in 2 files."), "{format}");
    }
}

#[test]
fn files_as_people_save_them_give_the_same_report() {
    let manifest = format!("---\n{}\n---\n{}", web("/é;b"), ingress("blog", "web", "blog.example.com", "/"));
    let policy = "version: 1\nrules:\n  require-tls:\n    mode: warn\n\ndefaults:\n  ingressClassName: nginx\n";
    let report = |save: &dyn Fn(&str) -> String| {
        Folder::with(&[("a.yaml", save(&manifest)), ("policy.yaml", save(policy))])
            .report("--policy policy.yaml a.yaml")
    };
    let clean = report(&str::to_owned);
    assert_eq!(clean["results"][1]["findings"][0]["rule"], "require-tls");
    assert_eq!(
        clean["results"][1]["patch"],
        json!([{"op": "add", "path": "/spec/ingressClassName", "value": "nginx"}])
    );
    for start in ["", "\u{feff}"] {
        for end in ["\n", "\r\n", "  \n", "\t\n", " \t \r\n"] {
            assert_eq!(report(&|text| format!("{start}{}", text.replace('\n', end))), clean, "{start:?} {end:?}");
        }
    }
    assert_eq!(report(&|text| text.trim_end().to_owned()), clean);

    // What PowerShell's > writes.
    let utf16: Vec<u8> = format!("\u{feff}{manifest}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = Folder::with(&[("a.yaml", utf16), ("policy.yaml", policy.into())]);
    assert_eq!(folder.report("--policy policy.yaml a.yaml"), clean);
}

#[test]
fn aliases_have_one_budget_for_the_whole_run() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 10].join(","));
    let text = format!("apiVersion: v1\nkind: ConfigMap\na0: &a0 x\n{}", (1..=5).map(level).collect::<String>());
    let names: Vec<String> = (0..200).map(|number| format!("{number:03}.yaml")).collect();
    let mut files: Vec<(&str, String)> = names.iter().map(|name| (&**name, text.clone())).collect();
    files
        .push(("web.yaml", web("/").replace("name: web\n", "name: &name web\n").replace("name: web,", "name: *name,")));
    let report = Folder::with(&files).report(".");
    // The first two are within it.
    assert_eq!((items(&report["errors"]).len(), &report["errors"][0]["file"]), (198, &json!("002.yaml")));
    assert!(report["errors"][0]["message"].as_str().unwrap().starts_with("aliases expand"));
    assert_eq!(report["results"][0]["allowed"], true);
}

#[test]
fn a_folder_that_many_links_lead_to_is_read_once() {
    let names: Vec<String> = (0..25).map(|number| format!("{number}/web.yaml")).collect();
    let folder = Folder::with(&names.iter().map(|name| (&**name, web("/"))).collect::<Vec<_>>());
    for (number, link) in (0..24).flat_map(|number| [(number, "a"), (number, "b")]) {
        std::os::unix::fs::symlink(format!("../{}", number + 1), folder.path(&format!("{number}/{link}"))).unwrap();
    }
    assert_eq!(folder.verdicts(".").len(), 25);
}
