//! Fills what an Ingress leaves out, from the policy's `defaults` and from schemas' `default` keywords.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::defaulted_tls::TlsDefault;
use super::load::Mistake;
use super::settings::{Setting, Settings};
use super::{Policy, Subject};
use crate::controllers::Served;
use crate::controllers::annotations::{self, Lookup, NGINX_PREFIX};
use crate::hosts::Facts;
use crate::json::{Field, Fill, Json, take_harmless};
use crate::kinds::Object;
use crate::kinds::ingress::{CLASS_ANNOTATION, Ingress};
use crate::model::{Classes, Metadata, Reading, names};
use crate::rules::{Context, Mode, Origin, REGISTRY, Report};
use crate::text::Quoted;
use crate::work::Meter;

/// One default can make another apply: a class brings its override, a list item its own defaults.
const ROUNDS: usize = 8;

/// What to fill in where an Ingress leaves it out.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Defaults {
    /// For v1. A path that this type cannot hold, such as a regex, gets `ImplementationSpecific`.
    path_type: Option<PathType>,
    /// Set on create. On update, the stored class is only restored.
    ingress_class_name: Option<String>,
    labels: Option<BTreeMap<String, String>>,
    annotations: Option<BTreeMap<String, String>>,
    tls: Option<TlsDefault>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
enum PathType {
    Prefix,
    Exact,
    ImplementationSpecific,
}

impl Defaults {
    pub fn is_empty(&self) -> bool {
        matches!(
            self,
            Defaults { path_type: None, ingress_class_name: None, labels: None, annotations: None, tls: None }
        )
    }

    /// Key by key, and so for labels and annotations.
    pub(super) fn or(self, beneath: Defaults) -> Defaults {
        let merged = |over: Option<BTreeMap<_, _>>, under: Option<BTreeMap<_, _>>| {
            Some(under.into_iter().chain(over).flatten().collect())
        };
        Defaults {
            path_type: self.path_type.or(beneath.path_type),
            ingress_class_name: self.ingress_class_name.or(beneath.ingress_class_name),
            labels: merged(self.labels, beneath.labels),
            annotations: merged(self.annotations, beneath.annotations),
            tls: self.tls.or(beneath.tls),
        }
    }

    /// `refuses_values`: the policy would deny each Ingress for a bad value that it was given.
    pub(super) fn validate(&self, base: &Field, refuses_values: bool) -> Result<(), Mistake> {
        let require = |is_valid: bool, field: Field, value: &str, what: &str| {
            if is_valid { Ok(()) } else { Err((field, format!("{} is not a valid {what}", Quoted(value)))) }
        };
        let field = |name| base.clone().then(name);
        if let Some(class) = &self.ingress_class_name {
            require(names::is_subdomain(class), field("ingressClassName"), class, "class name")?;
        }
        for (key, value) in self.labels.iter().flatten() {
            require(names::is_qualified_name(key), field("labels").member(key), key, "label key")?;
            require(names::is_label_value(value), field("labels").member(key), value, "label value")?;
        }
        for (key, value) in self.annotations.iter().flatten() {
            if refuses_values
                && !value.is_empty()
                && let Lookup::Known(entry) = annotations::lookup(key, NGINX_PREFIX)
            {
                entry
                    .check(value)
                    .map_err(|bad| (field("annotations").member(key), format!("{}. {}", bad.message, bad.help)))?;
            }
            require(names::is_annotation_key(key), field("annotations").member(key), key, "annotation key")?;
        }
        match self.tls.as_ref().and_then(TlsDefault::invalid_template) {
            Some(template) => {
                require(false, field("tls.secretName"), template, "Secret name; it may hold {name} and {namespace}")
            }
            None => Ok(()),
        }
    }

    fn fills(&self, ingress: &Ingress) -> Vec<Fill> {
        let mut fills = Vec::new();
        // The API server gives v1beta1 its own default before any webhook sees it.
        if let Some(preferred) = self.path_type.filter(|_| !ingress.version.is_beta()) {
            for path in ingress.paths().filter(|path| path.path_type.is_none()) {
                let is_literal = path.pattern_character().is_none() && names::literal_path_fault(path.path).is_none();
                let path_type = if is_literal { preferred } else { PathType::ImplementationSpecific };
                fills.push((path.field().then("pathType"), format!("{path_type:?}").into()));
            }
        }
        fills.extend(self.ingress_class_name.clone().map(|class| (Field::new("spec.ingressClassName"), class.into())));
        fills.extend(self.labels.iter().flatten().map(|(key, value)| (Field::label(key), value.clone().into())));
        fills.extend(
            self.annotations.iter().flatten().map(|(key, value)| (Field::annotation(key), value.clone().into())),
        );
        fills
    }
}

impl Policy {
    /// The object with its defaults, if it lacks any.
    pub fn with_defaults<'a>(&self, subject: &Subject<'a>, facts: &Facts, now: Timestamp) -> Option<Json<'a>> {
        let object = subject.read();
        object.ingress.as_ref()?;
        // On create, a deletionTimestamp is the client's own, and is about to be wiped.
        let is_terminating = subject.old.json().is_some_and(|old| Metadata::of(old).is_terminating());
        if is_terminating || self.is_acme_solver(subject, &object) || self.past_a_size_limit(&object).is_some() {
            return None;
        }
        // Past the budget, no default is known to be harmless.
        let meter = Meter::default();
        meter.run(|| self.fill_in_rounds(subject, facts, now)).filter(|_| meter.over_budget().is_none())
    }

    fn fill_in_rounds<'a>(&self, subject: &Subject<'a>, facts: &Facts, now: Timestamp) -> Option<Json<'a>> {
        let mut result: Option<Json<'a>> = None;
        for _ in 0..ROUNDS {
            let json = result.as_ref().unwrap_or(subject.object);
            let object = Object::read(subject.shape, json, subject.namespace);
            let settings = self.object_settings(&self.matching(subject, &object, &facts.namespaces, now).in_force);
            let steps = self.steps(&settings, subject, &object, facts);
            let faults = |next: &Json| self.new_faults(&object, next, &settings, subject, facts);
            match take_harmless(steps, json, faults) {
                Some(next) => result = Some(next),
                None => break,
            }
        }
        result
    }

    /// Each step is taken whole or not at all.
    fn steps(&self, settings: &Settings, subject: &Subject, object: &Object, facts: &Facts) -> Vec<Vec<Fill>> {
        let Some(ingress) = &object.ingress else { return Vec::new() };
        let mut fills = settings.defaults.fills(ingress);
        for (rule, setting) in self.house_rules.iter().zip(&settings.rules[REGISTRY.len()..]) {
            if rule.apply_defaults && setting.mode != Mode::Ignore && rule.kinds.has(object.kind) {
                fills.extend(rule.schema.defaults(ingress.json, ingress.version));
            }
        }
        fills.retain(|(field, _)| ingress.json.at(field).is_null());
        let class_fields = [Field::new("spec.ingressClassName"), Field::annotation(CLASS_ANNOTATION)];
        let class = fills.iter().find(|(field, _)| class_fields.contains(field)).cloned();
        fills.retain(|(field, _)| !class_fields.contains(field));
        let mut steps: Vec<Vec<Fill>> = fills.into_iter().map(|fill| vec![fill]).collect();
        // The two must not meet, and a class that an Ingress never had would move its traffic.
        if let Some(class) = class.filter(|_| class_fields.iter().all(|field| ingress.json.at(field).is_null())) {
            let stored = |old: &Json| {
                let present = class_fields
                    .iter()
                    .filter_map(|field| Some((field.clone(), old.at(field).as_str()?.to_owned().into())));
                present.collect()
            };
            steps.push(subject.old.json().map_or(vec![class], stored));
        }
        // A guest's certificate would compete with the holder's.
        let claimant = LazyCell::new(|| self.bounded_claimant(object, &facts.classes));
        let is_guest = |host: &str| {
            self.hosts.has_guests()
                && claimant.claim(host).is_some_and(|claim| self.view(facts).is_guest(claim, subject.namespace))
        };
        steps.extend(settings.defaults.tls.as_ref().map(|tls| tls.fills(ingress, subject, is_guest)));
        steps.retain(|step| !step.is_empty());
        steps
    }

    /// Where the API server would refuse `after` for a reason that `before` does not have.
    fn new_faults(
        &self,
        before: &Object,
        after: &Json,
        settings: &Settings,
        subject: &Subject,
        facts: &Facts,
    ) -> Vec<Field> {
        // As a manifest: the API server has not validated it yet.
        let subject = Subject { origin: Origin::Manifest, object: after, ..*subject };
        let after = subject.read();
        let view = self.view(facts);
        let circumstances = self.circumstances(&subject, &view);
        // These rules read only the object's own fields.
        let classes = Classes::default();
        let context =
            |object| Context::new(circumstances, Reading::default(), Served::unread(object, self.setup(&classes)));
        let (before, after) = (context(before), context(&after));
        let mut faults = Vec::new();
        for Setting { check, .. } in settings.rules.iter().filter(|rule| rule.about.predicts_the_api_server) {
            if !check.fill(&after, Report::default()).is_empty() {
                let mut excusing = Report::default().after(check.fill(&before, Report::default()));
                excusing.keeps_all = true;
                faults.extend(check.fill(&after, excusing).new.kept.into_iter().map(|violation| violation.field));
            }
        }
        faults
    }
}
