use std::collections::HashSet;

use super::prelude::*;
use crate::model::{Role, names};

/// A TLS host that no rule uses.
///
/// It is usually a typing error or left over, and cert-manager fails to issue a certificate for it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UnusedTlsHost {}

impl Rule for UnusedTlsHost {
    const ABOUT: About = About {
        id: "unused-tls-host",
        group: Group::Convention,
        baseline: Audit,
        strict: Warn,
        fails: "spec.tls[0].hosts: [blog.example.com, old.example.com]",
        passes: "spec.tls[0].hosts: [blog.example.com]",
        ..About::PLAIN
    };
}

impl Check for UnusedTlsHost {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        let further = cx.reading.mentions.iter().filter(|one| one.role != Role::Rule && one.role.gets_requests());
        let mut hosts: Vec<&str> =
            cx.ingress.rules.iter().map(|rule| rule.host).chain(further.map(|one| &*one.name)).collect();
        hosts.sort_unstable();
        // A catch-all serves every TLS host.
        if hosts.first() == Some(&"") || cx.ingress.default_backend().is_some() {
            return;
        }
        let mut related = None;
        for tls in cx.ingress.tls_hosts().filter(|tls| hosts.binary_search(&tls.host).is_err()) {
            let (wildcards, domains): &(HashSet<_>, HashSet<_>) = related.get_or_insert_with(|| {
                let wildcards = hosts.iter().filter_map(|host| names::wildcard_base(host));
                (wildcards.collect(), hosts.iter().filter_map(|host| names::covering_base(host)).collect())
            });
            let is_used = names::wildcard_base(tls.host).is_some_and(|base| domains.contains(base))
                || names::covering_base(tls.host).is_some_and(|base| wildcards.contains(base));
            if !is_used {
                let message = format_args!("no rule uses {}", Quoted(tls.host));
                report.add(tls.field(), tls.host, message, "Remove it, or add a rule for it.");
            }
        }
    }
}
