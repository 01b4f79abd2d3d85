//! The corners and options of single rules, beyond their examples.

use super::PATH;
use crate::policy::testing::Scene;

#[test]
fn each_rule_keeps_to_its_options() {
    let glob = format!("{PATH}.pathType: ImplementationSpecific\n{PATH}.path: /**");
    let tls = "rules: {require-tls: {}, unused-tls-host: {mode: ignore}}";
    let classes = "rules: {allowed-classes: {classes: [nginx]}}";
    let ports = "rules: {backend-ports: {allow: ['80', http]}, catch-all: {mode: ignore}}";
    for (policy, changes, expected) in [
        (tls, "spec.tls: [{}]", ""),
        (tls, "spec.tls: [{hosts: ['*.com']}]", "require-tls:deny"),
        (tls, "spec.tls: [{hosts: ['*.blog.example.com']}]", "require-tls:deny"),
        (tls, "spec.rules[0].host: '*.example.com'\nspec.tls: [{hosts: ['*.example.com']}]", ""),
        (
            tls,
            "spec.tls: null\nmetadata.annotations[alb.ingress.kubernetes.io/certificate-arn]: ''",
            "require-tls:deny",
        ),
        (
            tls,
            "spec.tls: null\nmetadata.annotations[traefik.ingress.kubernetes.io/router.tls]: 'true'",
            "no-effect:warn",
        ),
        (
            tls,
            "spec.tls: null\nmetadata.annotations[traefik.ingress.kubernetes.io/router.tls]: 'false'",
            "require-tls:deny",
        ),
        ("", "spec.tls[0].hosts: ['*.example.com']", ""),
        ("", "spec.tls[0].hosts: ['*.example.org']", "unused-tls-host:audit"),
        ("", &glob, "path-regex:deny"),
        ("rules: {path-regex: {exceptClasses: [nginx]}}", &glob, ""),
        (classes, "spec.ingressClassName: null", "allowed-classes:deny"),
        (
            classes,
            "spec.ingressClassName: null\nmetadata.annotations[kubernetes.io/ingress.class]: alb",
            "allowed-classes:deny",
        ),
        (ports, "spec.defaultBackend: {service: {name: a, port: {name: http}}}", ""),
        (ports, "spec.defaultBackend: {service: {name: a, port: {number: 22}}}", "backend-ports:deny"),
        ("rules: {required-metadata: {labels: {team: a}}}", "metadata.labels[team]: ab", "required-metadata:deny"),
        (
            "rules: {required-metadata: {annotations: {owner: ''}}}",
            "metadata.annotations[owner]: ''",
            "required-metadata:deny",
        ),
        (
            "rules: {risky-annotations: {keys: ['konghq.com/*']}}",
            "metadata.annotations[konghq.com/plugins]: a",
            "risky-annotations:warn",
        ),
        ("rules: {snippets: {except: ['*/server-snippet']}}", super::SNIPPET, ""),
        ("", "metadata.annotations[nginx.ingress.kubernetes.io/server-snippet]: ''", ""),
        ("", "metadata.annotations[edge.example.com/proxy-buffering]: 'false'", ""),
        (
            "nginxAnnotationPrefix: edge.example.com",
            "metadata.annotations[edge.example.com/proxy-buffering]: 'false'",
            "annotation-values:deny",
        ),
        (
            "",
            "spec.rules[0].host: null\nmetadata.annotations[traefik.ingress.kubernetes.io/router.Priority]: '9'",
            "no-effect:warn host-ownership:deny catch-all:audit",
        ),
        ("", "spec.rules[0].http.paths[1].path: /", "duplicate-route:warn"),
        ("", "metadata.annotations[nginx.ingress.kubernetes.io/ssl-passthrough]: 'false'", ""),
        ("", "metadata.annotations[nginx.ingress.kubernetes.io/ssl-passthrough]: 'true'", "risky-annotations:warn"),
        ("", &format!("{PATH}.pathType: null"), "schema:deny"),
    ] {
        assert_eq!(Scene::new(policy).create(changes).summary(), expected, "{policy}\n{changes}");
    }
}

#[test]
fn a_house_rule_names_the_field_and_may_have_its_own_words() {
    let finding = |entry: &str, changes: &str| {
        let decision = Scene::new(&format!("schemas: [{{name: a, {entry}}}]")).create(changes);
        decision.findings.iter().map(|finding| format!("{}: {}", finding.field, finding.message)).collect::<String>()
    };
    let name = |schema: &str| {
        format!(
            "schema: {{$defs: {{name: {schema}}}, properties: {{metadata: {{properties: {{name: {{$ref: '#/$defs/name'}}}}}}}}}}"
        )
    };
    assert_eq!(finding(&name("{minLength: 5}"), ""), r#"metadata.name: "web" must have at least 5 characters"#);
    assert_eq!(finding(&name("{minLength: 5, errorMessage: too short}"), ""), "metadata.name: too short");
    assert_eq!(finding(&name("{minLength: 5, errorMessage: {minLength: too short}}"), ""), "metadata.name: too short");
    assert_eq!(finding(&format!("message: see the wiki, {}", name("{const: x}")), ""), "metadata.name: see the wiki");
    let labelled = "schema: {properties: {metadata: {properties: {labels: {required: [a/b]}}}}}";
    assert_eq!(finding(labelled, "metadata.labels: {a/b: null}"), r#"metadata.labels[a/b]: "a/b" is required"#);
    let annotated =
        "schema: {properties: {metadata: {properties: {annotations: {additionalProperties: {maxLength: 1}}}}}}";
    assert_eq!(
        finding(annotated, "metadata.annotations[key]: secret"),
        "metadata.annotations[key]: the value must have at most 1 character"
    );
}
