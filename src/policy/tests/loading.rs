//! A bad policy is refused with its line and its cause.

use crate::policy::testing::{Scene, changed, policy};

fn error(text: &str) -> String {
    policy(text).err().unwrap_or_else(|| panic!("accepted: {text}")).to_string()
}

#[test]
fn faults_are_placed_and_explained() {
    for (text, line, expected) in [
        ("version: 1\npresett: strict", 2, r#"Did you mean "preset"?"#),
        ("version: 2", 1, "must be 1"),
        ("preset: stict", 1, r#"Did you mean "strict"?"#),
        (
            "rules:\n  snippets: {}\n  require-tsl: {mode: deny}",
            3,
            r#"unknown rule "require-tsl". Did you mean "require-tls"?"#,
        ),
        ("rules:\n  snippets:\n    mode: off", 3, "Write ignore"),
        ("rules:\n  snippets:\n    exept: [a]", 3, r#"Did you mean "except"?"#),
        ("rules:\n  snippets: {}\n  snippets: {}", 3, "given twice"),
        ("rules:\n  allowed-classes: {mode: deny}", 2, "needs the option classes"),
        ("rules:\n  required-metadata:\n    labels:\n      team: 'a)(b'", 4, "not a valid regex"),
        ("rules:\n  schema/team: {mode: warn}", 2, "`schemas` has no schema/team"),
        ("hosts:\n- names: [a.com]\n- names: [b.com, A.com]", 3, "listed twice"),
        ("hosts:\n- names: ['a*b*.com']", 2, "not a host name"),
        ("hosts:\n- names: [a.com]\n  paths: [oauth]", 3, "must match the pattern ^/"),
        ("defaults:\n  annotations:\n    a: true", 3, "Put it in quotes"),
        ("defaults:\n  labels:\n    team: a b", 3, "not a valid label value"),
        ("defaults:\n  tls: {secretName: '{nmae}-tls'}", 2, "may hold {name}"),
        ("schemas:\n- name: a", 2, "either schema or file"),
        ("schemas:\n- name: a\n  schema: {type: strnig}", 3, "at /type"),
        ("schemas:\n- name: a\n  schema: {$ref: 'https://schemas.invalid/a.json'}", 3, "nothing is fetched"),
        ("schemas:\n- name: a\n  file: absent.json", 3, "absent.json"),
        ("schemas:\n- {name: a, schema: {}}\n- {name: a, schema: {}}", 3, "an earlier schema has this name"),
        ("overrides:\n- match: {}\n  expires: soon", 3, "YYYY-MM-DD"),
        ("version: '1'", 1, "Leave out the quotes"),
        ("overrides:\n- match: {names: [a]}\n  rules: {snippets: {mode: warn}}", 2, "could relax snippets"),
        ("overrides:\n- match: {classes: [a]}\n  rules: {snippets: {except: ['*']}}", 2, "could relax snippets"),
        (
            "overrides:\n- match:\n    namespaceSelector:\n      matchExpressions: [{key: a, operator: In}]",
            4,
            "need values",
        ),
        ("preset: strict\n---\npreset: none", 3, "second document"),
        ("rules: [", 1, ""),
        ("overrides:\n- match:\n    namespaces:\n  rules: {snippets: {mode: ignore}}", 3, "would mean everyone"),
        ("hosts:\n- names: [a.com]\n  namespaceSelector:\n    matchLabels:\n      trusted:", 5, "would mean everyone"),
        ("hosts:\n- names: [a.com]\n  paths: []", 3, "at least 1 item"),
        ("defaults:\n  annotations:\n    nginx.ingress.kubernetes.io/proxy-read-timeout: 60s", 3, "seconds alone"),
        (
            "preset: none\noverrides:\n- {match: {names: [a]}, rules: {snippets: {except: ['*']}}}\n- {match: {users: [b]}, rules: {snippets: {}}}",
            3,
            "could relax snippets",
        ),
        ("- a", 1, "must be an object"),
    ] {
        let error = error(text);
        assert!(error.starts_with(&format!("policy.yaml:{line}:")) && error.contains(expected), "{text}\ngave {error}");
    }
}

#[test]
fn empty_keys_and_other_ways_of_saving_change_nothing() {
    let hash = |text: &str| policy(text).unwrap().hash().to_owned();
    assert_eq!(hash("# nothing\n"), hash("rules:\nhosts:\n"));
    assert_eq!(hash("preset: strict\nmaxMode: warn\n"), hash("\u{feff}preset: strict  \r\nmaxMode: warn\r\n\r\n"));
    assert_ne!(hash("preset: strict"), hash("preset: none"));
}

#[test]
fn every_policy_in_the_docs_loads() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut loaded = 0;
    for page in ["docs/policy.md", "docs/ownership.md"] {
        for block in std::fs::read_to_string(root.join(page)).unwrap().split("```yaml\n").skip(1) {
            policy(block.split("```").next().unwrap()).unwrap();
            loaded += 1;
        }
    }
    assert!(loaded > 4);
}

/// Changes one word of a full policy at a time.
#[test]
fn no_policy_text_panics() {
    let text =
        [include_str!("../../../examples/policies/multi-tenant.yaml"), "schemas: [{name: a, schema: {$ref: '#'}}]"]
            .concat();
    let words: Vec<&str> = text.split_inclusive([' ', '\n']).collect();
    let odd =
        ["", "null ", "[] ", "{} ", "-1 ", "1e999 ", "'' ", "*a ", "&a ", "\u{0} ", "'**.**' ", "\n", "? ", "é: "];
    let mut rng = fastrand::Rng::with_seed(1);
    let loaded = (0..400).filter(|_| {
        let mut words = words.clone();
        let place = rng.usize(..words.len());
        words[place] = odd[rng.usize(..odd.len())];
        policy(&words.concat())
            .inspect_err(|error| assert!(error.position.is_some() && !error.message.contains('\n')))
            .is_ok()
    });
    assert!((1..400).contains(&loaded.count()));
}

#[test]
fn the_example_policies_do_what_they_say() {
    let scene = |name: &str| {
        let path = format!("{}/examples/policies/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
        Scene { policy: crate::policy::Policy::load(Some(path.as_ref())).unwrap(), ..Scene::new("") }
    };
    assert_eq!(
        scene("first-rollout").create(&format!("{}\nspec.tls: null", super::SNIPPET)).summary(),
        "snippets:warn require-tls:audit"
    );

    let tenants = scene("multi-tenant");
    assert_eq!(tenants.create("").summary(), "allowed-hosts:deny");
    let own = tenants.defaulted(&changed("spec.tls: null\nspec.rules[0].host: www.blog.apps.example.com"), None);
    assert_eq!(tenants.decide(&own, None).summary(), "");

    let house = scene("house-rules");
    assert_eq!(house.create("").findings[0].message, "every Ingress needs a team label, in lower case");
    let bucket =
        format!("metadata.labels[team]: blog\n{}.backend: {{resource: {{kind: Bucket, name: a}}}}", super::PATH);
    assert_eq!(house.create(&bucket).summary(), "schema/backends:warn");
    let untyped = house.defaulted(&changed(&format!("{}.pathType: null", super::PATH)), None);
    assert_eq!(untyped.to_value(), changed("").to_value());
}

#[test]
fn a_class_alone_may_tighten_a_rule() {
    let scene =
        Scene::new("overrides: [{match: {classes: [nginx]}, rules: {risky-annotations: {mode: deny, keys: [a]}}}]");
    assert_eq!(scene.create("metadata.annotations[a]: b").summary(), "risky-annotations:deny");
}
