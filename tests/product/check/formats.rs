use super::*;

#[test]
fn text_shows_the_line_the_rule_and_the_fix() {
    let folder = Folder::with(&[("web.yaml", annotated("{a: on}"))]);
    let run = folder.check("web.yaml");
    let expected = "\
error[schema]: true must be a string
 --> web.yaml:6:20
  |
6 |   annotations: {a: on}
  |                    ^^
  |
  = field: metadata.annotations[a] of Ingress shop/web
  = help: Put it in quotes: YAML reads a bare true, false, yes, no, on or off as a boolean.

1 Ingress in 1 file: 1 denied, 0 admitted.
";
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (1, expected, ""));
}

#[test]
fn json_places_each_finding() {
    let report = Folder::with(&[("web.yaml", format!("# shop\n{}", web("/a;b")))]).report("web.yaml");
    let finding = &report["results"][0]["findings"][0];
    let expected = json!({"errors": [], "results": [{
        "file": "web.yaml", "line": 2, "kind": "Ingress", "namespace": "shop", "name": "web",
        "allowed": false, "patch": [],
        "findings": [{
            "rule": "safe-path", "mode": "deny", "uncappedMode": "deny",
            "field": "spec.rules[0].http.paths[0].path", "line": 12, "column": 19,
            "message": finding["message"].as_str().unwrap(), "help": finding["help"].as_str().unwrap(),
            "fingerprint": finding["fingerprint"].as_str().unwrap(),
        }],
    }]});
    assert_eq!(report, expected);
}

#[test]
fn sarif_has_results_and_unread_files() {
    let folder = Folder::with(&[("my app/wéb.yaml", web("/a;b")), ("z.yaml", "a: [".into())]);
    let log = folder.check("--format sarif .").json();
    let run = &log["runs"][0];
    assert_eq!(log["version"], "2.1.0");
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], "safe-path");
    assert_eq!((&run["results"][0]["ruleId"], &run["results"][0]["level"]), (&json!("safe-path"), &json!("error")));
    assert_eq!(
        run["results"][0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "my%20app/w%C3%A9b.yaml"}, "region": {"startLine": 11, "startColumn": 19}})
    );
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    let unread = &run["invocations"][0]["toolExecutionNotifications"][0]["locations"][0];
    assert_eq!(unread["physicalLocation"]["artifactLocation"]["uri"], "z.yaml");
}

#[test]
fn github_annotations_are_escaped() {
    let run = Folder::with(&[("a,b:%\n::stop.yaml", web(r#""/100%;\n::error::x""#))]).check("--format github .");
    let lines: Vec<_> = run.stdout.lines().collect();
    let start =
        "::error file=a%2Cb%3A%25%0A%3A%3Astop.yaml,line=11,col=19,title=ingress-guard safe-path::Ingress shop/web";
    assert!(lines[0].starts_with(start) && lines[0].contains("%0A"), "{}", run.stdout);
    assert_eq!(lines[1..], ["1 Ingress in 1 file: 1 denied, 0 admitted."]);
}

#[test]
fn no_format_lets_a_control_character_through() {
    let hostile = ingress("shop", r#""a\e[2J\nb""#, "shop.example.com", "\"/\\e]0;x\\a\u{202e}\u{85}\"");
    let folder = Folder::with(&[("\x1b[31m.yaml", hostile), ("\x1b[32m.yaml", "a: \x1b".into())]);
    for format in ["text", "github", "sarif", "json"] {
        let run = folder.check(&format!("--format {format} ."));
        let output = run.stdout + &run.stderr;
        assert!(output.contains("safe-path"), "{output}");
        assert!(!output.contains(|c: char| c.is_control() && c != '\n'), "{output:?}");
    }
}

#[test]
fn a_long_line_is_shown_only_around_the_value() {
    let paths =
        json!([{"path": "/a;b", "pathType": "Exact", "backend": {"service": {"name": "a", "port": {"number": 1}}}}]);
    let text = json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
        "metadata": {"name": "web", "annotations": {"a": "é".repeat(50_000)}},
        "spec": {"rules": [{"host": "a.example.com", "http": {"paths": paths}}]},
    })
    .to_string();
    let column = text[..text.find("\"/a;b").unwrap()].chars().count() + 1;
    let run = Folder::with(&[("web.json", text)]).check("web.json");
    assert!(run.stdout.contains(&format!("web.json:1:{column}\n")) && run.stdout.len() < 1000, "{}", run.stdout);
}

#[test]
fn exit_codes_tell_admitted_from_denied_from_unread() {
    let files = [
        ("good.yaml", web("/")),
        ("warned.yaml", web("/a*")),
        ("denied.yaml", web("/a;b")),
        ("policy.yaml", "version: 1\nrules: {snipets: {mode: deny}}".into()),
    ];
    let folder = Folder::with(&files);
    let cases = [
        ("good.yaml --fail-on warn", 0),
        ("warned.yaml", 0),
        ("warned.yaml --fail-on warn", 1),
        ("denied.yaml", 1),
        ("denied.yaml missing.yaml", 2),
        ("good.yaml --existing missing.yaml", 2),
        ("good.yaml --policy policy.yaml", 2),
        ("good.yaml --namespace Shop", 2),
        ("- --existing -", 2),
    ];
    for (arguments, code) in cases {
        assert_eq!(folder.check(arguments).code, code, "{arguments}");
    }
    let error = &folder.report("good.yaml --policy policy.yaml")["errors"][0];
    assert_eq!((&error["file"], &error["line"]), (&json!("policy.yaml"), &json!(2)));
    assert!(error["message"].as_str().unwrap().contains("snippets"), "{error}");
}

#[test]
fn print_keeps_every_object_and_its_strings() {
    let strings =
        ["on", "y", "1_000", "0o17", "010", "1e3", "1.", "-.5", "+0x1", "<<", "~", "", " a\n  b \n\n", "a\n---\nb"];
    let annotations: Value = strings.iter().enumerate().map(|(n, text)| (format!("a{n}"), *text)).collect();
    let manifest = annotated(&annotations.to_string()).replace("            pathType: Prefix\n", "");
    let files = [
        ("in.yaml", format!("apiVersion: v1\nkind: Service\nmetadata: {{name: web}}\n---\n{manifest}")),
        ("policy.yaml", "defaults: {pathType: Exact}".into()),
    ];
    let run = Folder::with(&files).check("--print --policy policy.yaml in.yaml");
    assert_eq!((run.code, &*run.stderr), (0, "1 Ingress in 1 file: 0 denied, 1 admitted.\n"));
    assert!(run.stdout.contains("kind: Service\n") && run.stdout.contains("pathType: Exact\n"), "{}", run.stdout);

    let schema = json!({"properties": {"metadata": {"properties": {"annotations": {"const": annotations}}}}});
    let same = json!({"schemas": [{"name": "same", "mode": "deny", "schema": schema}]}).to_string();
    let again = Folder::with(&[("stdin", run.stdout), ("policy.json", same)]);
    assert_eq!(again.verdicts("--policy policy.json -"), ["shop/web"]);
}
