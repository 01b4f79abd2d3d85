//! Defaults fill what is absent, once, and never spoil an object.

use serde_json::{Value, json};

use super::PATH;
use crate::json::{Json, diff};
use crate::policy::testing::{Scene, changed};

const POLICY: &str = "
defaults:
  pathType: Prefix
  ingressClassName: internal
  labels: {example.com/team: web}
  annotations: {a.example.com/b: c}
  tls: {secretName: '{name}-tls'}
schemas:
- name: ports
  applyDefaults: true
  schema:
    $defs:
      backend: {properties: {service: {properties: {port: {properties: {number: {default: 8080}}}}}}}
    properties:
      metadata: {properties: {labels: {properties: {tier: {default: web}, 'bad~key': {default: x}}}}}
      spec:
        properties:
          defaultBackend: {$ref: '#/$defs/backend'}
          rules: {items: {properties: {http: {properties: {paths: {items: {properties: {backend: {$ref: '#/$defs/backend'}}}}}}}}}
";
const MARK: &str = "ingress-guard/defaulted-tls";

/// Of `web-tls` for `blog.example.com`.
const FINGERPRINT: &str = "bb1969f09eb559cb";

fn created(changes: &str) -> Value {
    Scene::new(POLICY).defaulted(&changed(changes), None).to_value()
}

#[test]
fn absent_values_are_filled_and_present_ones_kept() {
    let bare = created(&format!(
        "spec.tls: null\nspec.ingressClassName: null\n{PATH}.pathType: null\n{PATH}.backend.service.port: null"
    ));
    assert_eq!(bare["metadata"]["labels"], json!({"example.com/team": "web", "tier": "web"}));
    assert_eq!(bare["metadata"]["annotations"], json!({"a.example.com/b": "c", MARK: FINGERPRINT}));
    let path =
        json!({"path": "/", "backend": {"service": {"name": "web", "port": {"number": 8080}}}, "pathType": "Prefix"});
    let tls = json!([{"hosts": ["blog.example.com"], "secretName": "web-tls"}]);
    assert_eq!(
        bare["spec"],
        json!({"rules": [{"host": "blog.example.com", "http": {"paths": [path]}}], "ingressClassName": "internal", "tls": tls})
    );

    let full = "metadata.labels: {example.com/team: '', tier: db}\nmetadata.annotations: {a.example.com/b: ''}";
    assert_eq!(created(full), changed(full).to_value());
}

#[test]
fn a_default_that_the_api_server_would_refuse_is_left_out() {
    let named_port = created(&format!("{PATH}.backend.service.port: {{name: http}}"));
    assert_eq!(
        named_port["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["port"],
        json!({"name": "http"})
    );
    for path in ["null", "/a//b", "/a(/|$)"] {
        let defaulted = created(&format!("{PATH}.pathType: null\n{PATH}.path: {path}"));
        assert_eq!(defaulted["spec"]["rules"][0]["http"]["paths"][0]["pathType"], "ImplementationSpecific");
    }
    let long_name = created(&format!("spec.tls: null\nmetadata.name: {}", "a".repeat(253)));
    assert_eq!((&long_name["spec"]["tls"], &long_name["metadata"]["annotations"][MARK]), (&Value::Null, &Value::Null));
    let annotated = created("spec.ingressClassName: null\nmetadata.annotations[kubernetes.io/ingress.class]: nginx");
    assert_eq!(annotated["spec"]["ingressClassName"], Value::Null);
}

#[test]
fn a_fault_that_a_missing_path_type_hid_costs_no_default() {
    let defaulted = created(&format!("{PATH}.pathType: null\n{PATH}.backend.service.name: 1web\nspec.tls: null"));
    assert_eq!(defaulted["spec"]["rules"][0]["http"]["paths"][0]["pathType"], "Prefix");
    assert_eq!(defaulted["spec"]["tls"][0]["secretName"], "web-tls");
}

#[test]
fn a_generated_name_gets_a_secret_of_its_own() {
    let secret = |host: &str| {
        let changes = format!("spec.tls: null\nmetadata: {{generateName: web-}}\nspec.rules[0].host: {host}");
        created(&changes)["spec"]["tls"][0]["secretName"].as_str().unwrap().to_owned()
    };
    assert!(secret("a.example.com").starts_with("web-") && secret("a.example.com").ends_with("-tls"));
    assert_ne!(secret("a.example.com"), secret("b.example.com"));
}

#[test]
fn on_update_a_class_is_only_restored_and_a_terminating_object_is_left() {
    let (scene, classless) = (Scene::new(POLICY), changed("spec.ingressClassName: null"));
    let class = |old: &Json| scene.defaulted(&classless, Some(old)).to_value()["spec"]["ingressClassName"].clone();
    assert_eq!((class(&changed("")), class(&classless)), (json!("nginx"), Value::Null));
    let terminating = changed("metadata.deletionTimestamp: '2030-01-01T00:00:00Z'");
    assert_eq!(scene.defaulted(&terminating, Some(&terminating)), terminating);
    assert_ne!(scene.defaulted(&terminating, None), terminating);
}

#[test]
fn a_defaulted_tls_follows_the_hosts_until_the_user_takes_it_over() {
    let scene = Scene::new(POLICY);
    let marked = format!("metadata.annotations[{MARK}]: '{FINGERPRINT}'");
    let updated = |changes: &str| {
        let result = scene.defaulted(&changed(&format!("{marked}\n{changes}")), Some(&changed(&marked))).to_value();
        (result["spec"]["tls"].clone(), result["metadata"]["annotations"][MARK].is_string())
    };
    assert_eq!(
        updated("spec.rules[0].host: new.example.com"),
        (json!([{"hosts": ["new.example.com"], "secretName": "web-tls"}]), true)
    );
    assert_eq!(
        updated("spec.tls[0].secretName: mine"),
        (json!([{"hosts": ["blog.example.com"], "secretName": "mine"}]), false)
    );
    assert_eq!(
        updated("spec.tls[0].hosts: ['*.example.com']"),
        (json!([{"hosts": ["*.example.com"], "secretName": "web-tls"}]), false)
    );
    assert_eq!(updated("spec.rules[0].host: null"), (Value::Null, false));
    assert_eq!(created("spec.rules[0].host: new.example.com")["spec"]["tls"][0]["hosts"], json!(["blog.example.com"]));
}

#[test]
fn an_edited_copy_keeps_its_tls_and_a_stored_one_can_be_handed_over() {
    let own = "spec.tls[0].hosts: ['*.example.com']";
    let copy = created(&format!("metadata.annotations[{MARK}]: '{FINGERPRINT}'\n{own}"));
    assert_eq!(
        (&copy["spec"]["tls"][0]["hosts"], &copy["metadata"]["annotations"][MARK]),
        (&json!(["*.example.com"]), &Value::Null)
    );
    let adopted = Scene::new(POLICY)
        .defaulted(&changed(&format!("metadata.annotations[{MARK}]: 'true'\n{own}")), Some(&changed(own)))
        .to_value();
    assert_eq!(adopted["metadata"]["annotations"][MARK], FINGERPRINT);
}

#[test]
fn a_guest_gets_no_certificate_and_an_override_adds_to_the_maps() {
    let scene = Scene::new(
        "hosts: [{names: [blog.example.com], paths: [/oauth2]}]
defaults: {tls: {}, labels: {a: base, b: base}}
overrides: [{match: {names: [web]}, defaults: {labels: {b: override}}}]",
    );
    let guest = scene.defaulted(&changed(&format!("spec.tls: null\n{PATH}.path: /oauth2")), None).to_value();
    assert_eq!(
        (&guest["spec"]["tls"], &guest["metadata"]["labels"]),
        (&Value::Null, &json!({"a": "base", "b": "override"}))
    );
}

#[test]
fn a_class_inside_an_object_default_is_not_added_on_update() {
    let annotations = "{annotations: {default: {kubernetes.io/ingress.class: nginx}}}";
    let scene = Scene::new(&format!(
        "schemas: [{{name: a, applyDefaults: true, schema: {{properties: {{metadata: {{properties: {annotations}}}}}}}}}]"
    ));
    let classless = changed("spec.ingressClassName: null");
    assert_eq!(scene.defaulted(&classless, Some(&classless)), classless);
    assert_ne!(scene.defaulted(&classless, None), classless);
}

fn random_ingress(rng: &mut fastrand::Rng) -> Json<'static> {
    let options: [(&str, &[&str]); 11] = [
        (
            "metadata",
            &["{generateName: web-}", "{name: a, labels: null, annotations: null}", "{name: a, labels: {tier: null}}"],
        ),
        ("metadata.annotations[kubernetes.io/ingress.class]", &["nginx", "''"]),
        ("metadata.annotations[ingress-guard/defaulted-tls]", &["'true'", "'bb1969f09eb559cb'"]),
        ("spec.ingressClassName", &["null", "null"]),
        ("spec.tls", &["null", "[]", "[{}]", "[{hosts: [a.example.com], secretName: web-tls}]", "[{}, {}]", "7"]),
        (
            "spec.rules[0].http.paths[0]",
            &["{path: /a, pathType: null, backend: {service: {name: a, port: {}}}}", "{backend: {}}"],
        ),
        (
            "spec.rules[0].http.paths[1].backend",
            &["{resource: {kind: a, name: b}}", "{service: {name: a, port: {name: b}}}"],
        ),
        ("spec.rules[0].host", &["null", "'*.example.com'", "BAD"]),
        ("spec.rules[1]", &["{host: b.example.com}", "{http: {paths: null}}", "7"]),
        ("spec.defaultBackend", &["{service: {name: a}}"]),
        ("apiVersion", &["networking.k8s.io/v1", "networking.k8s.io/v1", "extensions/v1beta1"]),
    ];
    let line = |(field, values): (&str, &[&str])| {
        values.get(rng.usize(..values.len() * 2)).map(|value| format!("{field}: {value}\n"))
    };
    changed(&options.into_iter().filter_map(line).collect::<String>())
}

#[test]
fn every_patch_applies_spoils_nothing_and_is_the_last() {
    let scene = Scene::new(&format!("{POLICY}\npreset: none\nrules: {{schema: {{}}, kubernetes: {{}}}}"));
    for seed in 0..1500 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (object, old) = (random_ingress(&mut rng), rng.bool().then(|| random_ingress(&mut rng)));
        let defaulted = scene.defaulted(&object, old.as_ref());

        let patch: json_patch::Patch = serde_json::from_value(json!(diff(&object, &defaulted))).unwrap();
        let mut patched = object.to_value();
        json_patch::patch(&mut patched, &patch).unwrap();
        assert_eq!(patched, defaulted.to_value(), "seed {seed}");
        assert_eq!(scene.defaulted(&defaulted, old.as_ref()), defaulted, "seed {seed}");
        let is_valid = |json| scene.decide(json, None).allowed();
        assert!(old.is_some() || !is_valid(&object) || is_valid(&defaulted), "seed {seed}");
    }
}
