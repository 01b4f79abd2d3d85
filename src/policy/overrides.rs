//! Exceptions to the policy, and whom they match.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Subject;
use super::defaults::Defaults;
use super::file::{OverrideEntry, Rules};
use super::load::Fault;
use super::settings::Layer;
use crate::glob::Globs;
use crate::hosts::{Namespaces, Selector};
use crate::ingress::Ingress;
use crate::json::Field;
use crate::rules::{self, Mode};
use crate::text::Plain;

/// Whom an override is for. All of its keys must hold. Each list holds globs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Match {
    namespaces: Option<Globs>,
    namespace_selector: Option<Selector>,
    /// Of the Ingress.
    names: Option<Globs>,
    /// Where the field and the annotation differ, both must match.
    classes: Option<Globs>,
    users: Option<Globs>,
    groups: Option<Globs>,
}

impl Match {
    /// A tenant picks an Ingress's name and class, and so can pick this override.
    fn is_up_to_the_tenant(&self) -> bool {
        let is_bound = self.namespaces.is_some()
            || self.namespace_selector.is_some()
            || self.users.is_some()
            || self.groups.is_some();
        !is_bound && (self.names.is_some() || self.classes.is_some())
    }
}

pub struct Override {
    matcher: Match,
    expires: Option<Timestamp>,
    /// How findings name it.
    pub label: Arc<str>,
    pub rules: Rules,
    pub defaults: Defaults,
}

impl Override {
    pub fn new(entry: OverrideEntry, index: usize, base: &Layer) -> Result<Override, Fault> {
        let field = Field::new("overrides").index(index);
        let midnight = |day: jiff::civil::Date| TimeZone::UTC.to_timestamp(day.into()).unwrap_or(Timestamp::MAX);
        let label = entry.reason.map_or(field.to_string(), |reason| format!("{field}: {}", Plain(&reason))).into();
        let this = Override {
            matcher: entry.matcher,
            expires: entry.expires.map(midnight),
            label,
            rules: entry.rules,
            defaults: entry.defaults,
        };
        base.check_ids(&this.rules, &field)?;
        base.clone().overlaid(&this).checked(&field, Mode::Deny)?;
        Ok(this)
    }

    /// Refuses an override that lets a tenant pick a laxer rule.
    pub fn check_all(overrides: &[Override], base: &Layer) -> Result<(), Fault> {
        let (chosen, binding): (Vec<_>, Vec<_>) =
            overrides.iter().enumerate().partition(|(_, each)| each.matcher.is_up_to_the_tenant());
        for (index, this) in chosen {
            // A later override wins the mode back, but this one's options would stay.
            let layers = binding.iter().map(|(place, other)| (base.clone().overlaid(other), *place < index));
            if let Some(id) = layers
                .chain([(base.clone(), true)])
                .find_map(|(layer, is_beneath)| this.relaxed_rule(layer, is_beneath))
            {
                let message = format!(
                    "this could relax {id} by names or classes alone, which tenants choose. \
                     Add namespaces, namespaceSelector, users or groups."
                );
                return Err((Field::new("overrides").index(index).then("match"), message));
            }
        }
        Ok(())
    }

    fn relaxed_rule(&self, layer: Layer, is_beneath: bool) -> Option<String> {
        let relaxed = layer.rules.into_iter().filter(|rule| rule.mode != Mode::Ignore).find(|rule| {
            let relaxes = |(option, value): (&String, &Value)| match rule.options.get(option) {
                Some(theirs) => is_beneath && theirs != value,
                None => rules::option_makes_exceptions(&rule.id, option),
            };
            self.rules.get(&rule.id).is_some_and(|entry| {
                entry.mode.is_some_and(|mode| is_beneath && mode < rule.mode) || entry.options.iter().any(relaxes)
            })
        });
        relaxed.map(|rule| rule.id)
    }

    pub fn has_selector(&self) -> bool {
        self.matcher.namespace_selector.is_some()
    }

    pub fn applies(&self, subject: &Subject, ingress: &Ingress, namespaces: &Namespaces, now: Timestamp) -> bool {
        let Match { namespaces: names_of_namespaces, namespace_selector, names, classes, users, groups } =
            &self.matcher;
        let holds = |globs: &Option<Globs>, test: &dyn Fn(&Globs) -> bool| globs.as_ref().is_none_or(test);
        let name = if ingress.name().is_empty() { ingress.generate_name() } else { ingress.name() };
        self.expires.is_none_or(|expires| now < expires)
            && holds(names_of_namespaces, &|globs| globs.matches(subject.namespace))
            && holds(names, &|globs| globs.matches(name))
            && holds(classes, &|globs| {
                ingress.classes().is_some_and(|both| both.iter().all(|class| globs.matches(class)))
            })
            && holds(users, &|globs| subject.caller.is_some_and(|caller| globs.matches(caller.user)))
            && holds(groups, &|globs| {
                subject.caller.is_some_and(|caller| caller.groups.iter().any(|group| globs.matches(group)))
            })
            && namespace_selector.as_ref().is_none_or(|selector| selector.matches(subject.namespace, namespaces))
    }
}
