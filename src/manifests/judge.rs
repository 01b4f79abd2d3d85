//! Puts manifests to the policy as the cluster would: one after another, defaults first.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::change::Change;
use super::find::{Manifest, Sort};
use super::report::{Problem, Report, Verdict};
use super::stored::{PassedOver, Stored, store};
use super::variables::point_to_var;
use crate::hosts::{Facts, HostConflict};
use crate::json::{self, Field, Json};
use crate::kinds::{Kind, Object, Type};
use crate::policy::{Caller, Finding, Fingerprints, Mode, Origin, Policy, Subject};
use crate::rules;
use crate::text::{Plain, Quoted, count, plural};

#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub change: &'a Change,
    pub caller: Option<Caller<'a>>,
    pub now: Timestamp,
}

impl<'a> Checker<'a> {
    /// `emit` gets every object that is applied, with its defaults. Also returns the conflicts that are stored then.
    pub fn run(&self, policy: &Policy, mut emit: impl FnMut(&Json)) -> (Report, Vec<HostConflict>) {
        let (change, mut passed_over) = (self.change, PassedOver::default());
        let mut stored = Stored::new(policy, change, &mut passed_over);
        let (scope, noun) = (count(change.applied.files, "file"), policy.families().noun());
        let errors = [change.errors(), stored.errors.clone()].concat();
        let mut report = Report { errors, notes: change.notes(), scope, noun, ..Report::default() };
        for (source, manifest) in &change.applied.manifests {
            let document = &manifest.document;
            let mut verdict = match manifest.sort {
                Sort::Known(shape)
                    if policy.families().include(shape.kind)
                        || (manifest.is_of_concern() && passed_over.judges(policy, shape.kind)) =>
                {
                    self.apply(policy, (manifest, shape), &mut stored, &mut emit)
                }
                Sort::Mistyped(kind) if kind.is_ingress() || passed_over.judges(policy, kind) => {
                    emit(&document.value);
                    let finding = type_finding(&document.value, kind);
                    Verdict::new(kind, manifest.namespace(&change.namespace), manifest.name(), finding.into())
                }
                _ => {
                    emit(&document.value);
                    continue;
                }
            };
            report.notes.extend(document.duplicate_keys().iter().map(|(field, position)| {
                let message = format!("{field} is written more than once; as for kubectl, the last one counts");
                Problem::in_file(&source.name, Some(*position), message)
            }));
            verdict.locate(source.clone(), document);
            verdict.findings.iter_mut().for_each(|located| point_to_var(&mut located.finding, &document.value));
            report.results.push(verdict);
        }
        report.notes.extend(passed_over.note().into_iter().chain(policy.warnings().map(Problem::new)));
        report.notes.extend(unknown_labels(policy, &report, &stored.facts));
        if report.results.iter().any(|verdict| !verdict.kind.is_ingress()) {
            let note = "only an Ingress's structure is checked here; that of other kinds is left to their CRDs";
            report.notes.push(Problem::new(note.into()));
        }
        (report, policy.view(&stored.facts).stored_conflicts())
    }

    fn apply(
        &self,
        policy: &Policy,
        (manifest, shape): (&'a Manifest, Type),
        stored: &mut Stored<'a>,
        emit: &mut impl FnMut(&Json),
    ) -> Verdict {
        let (object, namespace) = (&manifest.document.value, manifest.namespace(&self.change.namespace));
        let (old, created) = stored.earlier(self.change.id(manifest));
        let subject = Subject {
            shape,
            sent_as: shape,
            object,
            old: &old,
            namespace,
            caller: self.caller,
            origin: Origin::Manifest,
        };
        let (verdict, defaulted) = admit(policy, subject, &stored.facts, self.now);
        let object = defaulted.as_ref().unwrap_or(object);
        if verdict.allowed {
            store(policy, &Object::read(shape, object, namespace), created, &mut stored.facts);
        }
        emit(object);
        verdict
    }
}

fn unknown_labels(policy: &Policy, report: &Report, facts: &Facts) -> Option<Problem> {
    let judged = report.results.iter().filter(|_| policy.reads_namespaces()).map(|verdict| &*verdict.namespace);
    let unknown: BTreeSet<&str> = judged.filter(|name| !facts.namespaces.contains(name)).collect();
    let (first, all) = (Plain(unknown.first()?), count(unknown.len(), "Namespace"));
    Some(Problem::new(format!(
        "the policy reads the labels or annotations of Namespaces, and the input lacks {all}, such as {first}; add them with --existing"
    )))
}

/// Both phases of admission. Also gives the object with its defaults, if it got any.
pub fn admit<'a>(policy: &Policy, subject: Subject<'a>, facts: &Facts, now: Timestamp) -> (Verdict, Option<Json<'a>>) {
    let defaulted = policy.with_defaults(&subject, facts, now);
    let object = defaulted.as_ref().unwrap_or(subject.object);
    let decision = policy.decide(&Subject { object, ..subject }, &policy.view(facts), now);
    let read = Object::read(subject.shape, object, subject.namespace);
    let mut fingerprints = Fingerprints::new(&read, &decision.claimant);
    let of_denial = |finding: &Finding| (finding.uncapped_mode == Mode::Deny).then(|| fingerprints.of(finding))?;
    let fingerprints: Vec<_> = decision.findings.iter().map(of_denial).collect();
    let mut verdict = Verdict {
        patch: defaulted.as_ref().map(|after| json::diff(subject.object, after)).unwrap_or_default(),
        ..Verdict::new(subject.shape.kind, subject.namespace, read.metadata.name(), decision)
    };
    verdict.findings.iter_mut().zip(fingerprints).for_each(|(located, fingerprint)| located.fingerprint = fingerprint);
    (verdict, defaulted)
}

/// No policy can admit such a manifest, since no API server would take it.
pub(super) fn type_finding(object: &Json, meant: &Kind) -> Finding {
    let (key, right) = match object.get("kind").text() == meant.written_name() {
        true => ("apiVersion", format!("{}/{}", meant.group, meant.versions[0])),
        false => ("kind", meant.written_name().to_owned()),
    };
    let message = match object.get(key).text() {
        "" => format!("{key} is missing, or is not a string"),
        wrong if meant.is_ingress() => format!("{} is not the {key} of an Ingress", Quoted(wrong)),
        wrong => format!("{} is not the {key} of {}", Quoted(wrong), plural(meant.name)),
    };
    Finding::new(rules::SCHEMA, Mode::Deny, Field::new(key), message, format!("Write {key}: {right}."))
}
