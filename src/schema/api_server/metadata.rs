//! The API server's validation of `metadata`.

use super::{Refusals, SUBDOMAIN, Submitted};
use crate::json::{Field, Json};
use crate::model::names;

const ANNOTATION_BYTES: usize = 256 * 1024;
/// The API server cuts `generateName` to this before it adds five characters.
const GENERATED_BASE: usize = 58;
const STANDARD_FINALIZERS: [&str; 3] = ["kubernetes", "orphan", "foregroundDeletion"];
const KEY: &str = "Write name or example.com/name. The name has up to 63 letters, digits, -, _ and dots, and a letter or digit at both ends.";

pub fn check(sent: &Submitted, refusals: &mut Refusals) {
    let metadata = sent.ingress.metadata;
    check_name(metadata.name(), metadata.generate_name(), refusals);
    let namespace = metadata.get("namespace").text();
    if !namespace.is_empty() && !names::is_dns_label(namespace) {
        let help = "Use up to 63 lower-case letters, digits and -, with a letter or digit at both ends.";
        refusals.invalid(Field::new("metadata.namespace"), namespace, "namespace", help);
    }
    for (key, value) in metadata.get("labels").members() {
        if !names::is_qualified_name(key) {
            refusals.invalid(Field::label(key), key, "label key", KEY);
        }
        if !names::is_label_value(value.text()) {
            let help = "Use up to 63 letters, digits, -, _ and dots, with a letter or digit at both ends.";
            refusals.invalid(Field::label(key), value.text(), "label value", help);
        }
    }
    let annotations = metadata.get("annotations").members();
    for (key, _) in annotations.iter().filter(|(key, _)| !names::is_annotation_key(key)) {
        refusals.invalid(Field::annotation(key), key, "annotation key", KEY);
    }
    if annotations.iter().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() > ANNOTATION_BYTES {
        let help = "Shorten them. `kubectl apply --server-side` stores no copy of the manifest there.";
        refusals.fault(Field::new("metadata.annotations"), "the annotations have more than 262144 bytes", help);
    }
    check_finalizers(metadata.get("finalizers").items(), refusals);
    check_owners(metadata.get("ownerReferences").items(), refusals);
}

fn check_name(name: &str, prefix: &str, refusals: &mut Refusals) {
    // As the API server does it: a final dash and the character before it become one letter.
    let masked = || match prefix.strip_suffix('-').filter(|rest| !rest.is_empty()) {
        Some(rest) => format!("{}a", crate::text::clip(rest, rest.len() - 1)),
        None => prefix.to_owned(),
    };
    if !prefix.is_empty() && !names::is_subdomain(&masked()) {
        refusals.invalid(Field::new("metadata.generateName"), prefix, "name prefix", SUBDOMAIN);
    }
    match (name, prefix) {
        ("", "") => refusals.fault(Field::new("metadata.name"), "the Ingress has no name", "Set metadata.name."),
        ("", _) if !names::is_subdomain(&format!("{}xxxxx", crate::text::clip(prefix, GENERATED_BASE))) => {
            refusals.invalid(Field::new("metadata.name"), prefix, "start of a name", SUBDOMAIN);
        }
        (_, _) if !name.is_empty() && !names::is_subdomain(name) => {
            refusals.invalid(Field::new("metadata.name"), name, "name", SUBDOMAIN);
        }
        _ => {}
    }
}

fn check_finalizers(finalizers: &[Json], refusals: &mut Refusals) {
    let field = || Field::new("metadata.finalizers");
    for (index, name) in finalizers.iter().map(Json::text).enumerate() {
        if !names::is_qualified_name(name) || !(name.contains('/') || STANDARD_FINALIZERS.contains(&name)) {
            refusals.invalid(field().index(index), name, "finalizer", "Write it with a domain: example.com/name.");
        }
    }
    let has = |name| finalizers.iter().any(|finalizer| finalizer.text() == name);
    if has("orphan") && has("foregroundDeletion") {
        refusals.fault(field(), "orphan and foregroundDeletion exclude each other", "Remove one.");
    }
}

fn check_owners(owners: &[Json], refusals: &mut Refusals) {
    let field = || Field::new("metadata.ownerReferences");
    for (index, owner) in owners.iter().enumerate() {
        for key in ["kind", "name", "uid"].into_iter().filter(|key| owner.get(key).text().is_empty()) {
            refusals.fault(
                field().index(index).then(key),
                &format!("an owner needs a {key}"),
                "Copy it from the owner.",
            );
        }
        let api_version = owner.get("apiVersion").text();
        let version = api_version.split_once('/').map_or(api_version, |(_, version)| version);
        if version.is_empty() || version.contains('/') {
            refusals.invalid(
                field().index(index).then("apiVersion"),
                api_version,
                "apiVersion",
                "Copy it from the owner.",
            );
        } else if matches!(api_version, "v1" | "/v1") && owner.get("kind").text() == "Event" {
            refusals.fault(field().index(index), "an Event cannot be an owner", "Remove it.");
        }
    }
    if owners.iter().filter(|owner| *owner.get("controller") == Json::Bool(true)).count() > 1 {
        refusals.fault(field(), "only one owner can be the controller", "Leave controller: true on one.");
    }
}
