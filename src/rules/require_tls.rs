use std::collections::HashSet;

use super::prelude::*;
use crate::model::names;

/// A rule's host that no TLS entry covers.
///
/// A wildcard covers one label, and an entry with no hosts covers all. `secretName` may be absent, as it is where
/// the controller has a default certificate.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RequireTls {
    /// Annotations that stand for TLS, each `KEY` or `KEY=VALUE`. By default ALB's `certificate-arn` and
    /// Traefik's `router.tls=true`, and where Azure's gateway or GKE may serve, the annotations that name their
    /// certificates.
    satisfied_by: Option<Vec<String>>,
}

impl Rule for RequireTls {
    const ABOUT: About = About {
        id: "require-tls",
        group: Group::Convention,
        baseline: Ignore,
        strict: Deny,
        fails: "spec.tls[0].hosts: [other.example.com]",
        passes: r#"spec.tls[0].hosts: ["*.example.com"]"#,
        relaxing_options: &["satisfiedBy"],
        ..About::PLAIN
    };
}

impl Check for RequireTls {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        if cx.ingress.tls().iter().any(|entry| entry.is_object() && entry.get("hosts").items().is_empty()) {
            return;
        }
        // A wildcard sorts as its base and `true`.
        let key = |host| names::wildcard_base(host).map_or((host, false), |base| (base, true));
        let mut covered: Vec<_> = cx.ingress.tls_hosts().map(|tls| key(tls.host)).collect();
        covered.sort_unstable();
        let has = |key| covered.binary_search(&key).is_ok();
        let is_covered = |host| has(key(host)) || names::covering_base(host).is_some_and(|base| has((base, true)));
        let mut bare =
            cx.ingress.rules.iter().filter(|rule| !rule.host.is_empty() && !is_covered(rule.host)).peekable();
        if bare.peek().is_none() || self.is_satisfied(cx) {
            return;
        }
        let mut seen = HashSet::new();
        for rule in bare.filter(|rule| seen.insert(rule.host)) {
            let message = format_args!("no TLS entry covers {}", Quoted(rule.host));
            report.add(rule.field().then("host"), rule.host, message, "Add it to the hosts of an entry in spec.tls.");
        }
    }
}

impl RequireTls {
    fn is_satisfied(&self, cx: &IngressContext) -> bool {
        let is_set = |annotation: &str| match annotation.split_once('=') {
            Some((key, value)) => cx.ingress.metadata.annotation(key) == Some(value),
            None => cx.ingress.metadata.annotation(annotation).is_some(),
        };
        match &self.satisfied_by {
            Some(annotations) => annotations.iter().map(String::as_str).any(is_set),
            None => cx.served.tls_annotations().any(is_set),
        }
    }
}
