//! Puts manifests to the policy as the cluster would: one after another, defaults first.

use std::collections::HashMap;

use jiff::Timestamp;

use super::find::{Kind, Manifest};
use super::input::Input;
use super::report::{Problem, Report, Verdict};
use crate::hosts::{Facts, Holder};
use crate::ingress::{Ingress, Version};
use crate::json::{self, Field, Json};
use crate::policy::{Caller, Finding, Mode, Origin, Policy, Subject};
use crate::rules;
use crate::text::{Quoted, count};

/// What `--existing` says the cluster holds.
pub struct Stored {
    pub facts: Facts,
    /// With their creation times, by namespace and name.
    objects: HashMap<(String, String), (Json<'static>, i64)>,
    /// Gives Ingresses that have no creation time an age each, in the order they come.
    clock: i64,
}

impl Stored {
    /// Takes the manifests out of `input`, and adds to its errors.
    pub fn new(input: &mut Input, default_namespace: &str) -> Stored {
        let mut stored =
            Stored { facts: Facts::default(), objects: HashMap::new(), clock: Timestamp::now().as_second() };
        for (source, manifest) in input.manifests.drain(..) {
            match manifest.kind {
                Kind::Ingress(version) => {
                    let ingress = Ingress::read(&manifest.document.value, version);
                    let created = ingress.created().unwrap_or_else(|| stored.tick());
                    let key = (manifest.namespace(default_namespace).to_owned(), manifest.name().to_owned());
                    stored.facts.index.insert(Holder::of(&ingress, &key.0, created));
                    if !key.1.is_empty() {
                        stored.objects.insert(key, (manifest.document.value, created));
                    }
                }
                Kind::Mistyped => {
                    let Finding { field, message, .. } = type_finding(&manifest.document.value);
                    input.errors.push(Problem::in_file(
                        &source.name,
                        Some(manifest.document.position(&field)),
                        message,
                    ));
                }
                Kind::Namespace => stored.facts.namespaces.store(&manifest.document.value),
                Kind::Other => {}
            }
        }
        stored
    }

    fn tick(&mut self) -> i64 {
        self.clock += 1;
        self.clock
    }
}

pub struct Checker<'a> {
    pub policy: &'a Policy,
    /// For manifests that name none.
    pub namespace: &'a str,
    pub caller: Option<Caller<'a>>,
    pub now: Timestamp,
}

impl Checker<'_> {
    /// `emit` gets every object of `input`, with its defaults.
    pub fn run(&self, input: Input, mut existing: Input, mut emit: impl FnMut(&Json)) -> Report {
        let mut stored = Stored::new(&mut existing, self.namespace);
        for (_, manifest) in input.manifests.iter().filter(|(_, manifest)| manifest.kind == Kind::Namespace) {
            stored.facts.namespaces.store(&manifest.document.value);
        }
        let errors = existing.errors.into_iter().chain(input.errors).collect();
        let mut report = Report { errors, scope: count(input.files, "file"), ..Report::default() };
        for (source, manifest) in input.manifests {
            let document = &manifest.document;
            let mut verdict = match manifest.kind {
                Kind::Ingress(version) => self.apply(&manifest, version, &mut stored, &mut emit),
                Kind::Mistyped => {
                    emit(&document.value);
                    Verdict::new(
                        manifest.namespace(self.namespace),
                        manifest.name(),
                        type_finding(&document.value).into(),
                    )
                }
                Kind::Namespace | Kind::Other => {
                    emit(&document.value);
                    continue;
                }
            };
            report.notes.extend(document.duplicate_keys().iter().map(|(field, position)| {
                let message = format!("{field} is written more than once; as for kubectl, the last one counts");
                Problem::in_file(&source.name, Some(*position), message)
            }));
            verdict.locate(source, document);
            report.results.push(verdict);
        }
        report
    }

    fn apply(
        &self,
        manifest: &Manifest,
        version: Version,
        stored: &mut Stored,
        emit: &mut impl FnMut(&Json),
    ) -> Verdict {
        let (object, namespace) = (&manifest.document.value, manifest.namespace(self.namespace));
        let next = stored.tick();
        let earlier = stored.objects.get(&(namespace.to_owned(), manifest.name().to_owned()));
        let (old, created) = earlier.map_or((None, next), |(old, created)| (Some(old), *created));
        let subject = Subject {
            version,
            sent_as: version,
            object,
            old,
            namespace,
            caller: self.caller,
            origin: Origin::Manifest,
        };
        let (verdict, defaulted) = admit(self.policy, subject, &stored.facts, self.now);
        let object = defaulted.as_ref().unwrap_or(object);
        if verdict.allowed {
            stored.facts.index.insert(Holder::of(&Ingress::read(object, version), namespace, created));
        }
        emit(object);
        verdict
    }
}

/// Both phases of admission. Also gives the object with its defaults, if it got any.
pub fn admit<'a>(policy: &Policy, subject: Subject<'a>, facts: &Facts, now: Timestamp) -> (Verdict, Option<Json<'a>>) {
    let defaulted = policy.with_defaults(&subject, facts, now);
    let object = defaulted.as_ref().unwrap_or(subject.object);
    let decision = policy.decide(&Subject { object, ..subject }, facts, now);
    let verdict = Verdict {
        patch: defaulted.as_ref().map(|after| json::diff(subject.object, after)).unwrap_or_default(),
        ..Verdict::new(subject.namespace, object.get("metadata").get("name").text(), decision)
    };
    (verdict, defaulted)
}

/// No policy can admit such a manifest, since no API server would take it.
fn type_finding(object: &Json) -> Finding {
    let (key, right) =
        if object.get("kind").text() == "Ingress" { ("apiVersion", Version::V1.as_str()) } else { ("kind", "Ingress") };
    let message = match object.get(key).text() {
        "" => format!("{key} is missing, or is not a string"),
        wrong => format!("{} is not the {key} of an Ingress", Quoted(wrong)),
    };
    Finding::new(rules::SCHEMA, Mode::Deny, Field::new(key), message, format!("Write {key}: {right}."))
}
