//! `server-alias`: further names for an Ingress's hosts.

use crate::controllers::Served;
use crate::controllers::annotations::{Checked, List, names, require};
use crate::model::{Mention, Place, Reading, Role};

enum Alias<'a> {
    /// A host, or `*.` and a domain.
    Name(&'a str),
    /// `.example.com`, which is that name and the wildcard under it.
    Domain(&'a str),
    /// A regex, or `www.*`. Nobody can tell whose hosts it matches.
    Pattern,
    /// Text that no request has as its host.
    Nothing,
}

impl Alias<'_> {
    fn parse(item: &str) -> Alias<'_> {
        let bare = item.trim_end_matches('.');
        match bare.strip_prefix('.') {
            Some(domain) if names::is_dns_name(domain) => Alias::Domain(domain),
            _ if names::is_dns_name(bare.strip_prefix("*.").unwrap_or(bare)) => Alias::Name(bare),
            _ if item.starts_with('~') || item.contains('*') => Alias::Pattern,
            _ => Alias::Nothing,
        }
    }
}

pub fn check(value: &str) -> Checked {
    List::Loose.check(value, |item| {
        let is_plain = matches!(Alias::parse(item), Alias::Name(name) if name == item);
        require(is_plain, item, "a DNS name", "Write names such as \"www.example.com, *.example.com\", and no regex.")
    })
}

/// Under any prefix: ingress-nginx's is configurable, and HAProxy has the same key.
pub(super) fn claim<'a>(served: &Served<'a>, reading: &mut Reading<'a>) {
    for annotation in served.annotations.iter().filter(|annotation| annotation.key.ends_with("/server-alias")) {
        let place = || Place::Annotation(annotation.key);
        // Releases that did not quote an alias left nginx to split it at white space.
        for item in List::Loose.items(annotation.value).flat_map(str::split_whitespace) {
            if reading.allowance.is_spent() {
                return;
            }
            match Alias::parse(item) {
                Alias::Name(name) => reading.add([Mention::new(name, place(), Role::Alias)]),
                Alias::Domain(domain) => {
                    reading.add([Mention::new(domain, place(), Role::Alias)]);
                    reading.add([Mention::made(&format!("*.{domain}"), place(), Role::Alias)]);
                }
                Alias::Pattern => {
                    let message = "an alias that is a pattern can match other namespaces' hosts";
                    reading.fault(place(), annotation.value, message, "List the hosts by name, or as *.example.com.");
                }
                Alias::Nothing => {}
            }
        }
    }
}
