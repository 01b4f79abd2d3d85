//! Exceptions to the policy, and whom they match.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Subject;
use super::defaults::Defaults;
use super::file::{OverrideEntry, Rules};
use super::load::Mistake;
use super::settings::{Layer, RuleLayer};
use super::shortlist::Trait;
use crate::glob::Globs;
use crate::hosts::{Namespaces, Pattern, Selector};
use crate::json::Field;
use crate::kinds::{KindList, Object};
use crate::rules::{About, HOST_OWNERSHIP, ISOLATION, Mode, Origin};
use crate::text::Plain;

/// Whom an override is for. All of its keys must hold. Each list holds globs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Match {
    namespaces: Option<Globs>,
    namespace_selector: Option<Selector>,
    /// Of the object.
    names: Option<Globs>,
    /// Such as `HTTPRoute`. These are no globs.
    kinds: Option<KindList>,
    /// Only an Ingress has one. Where the field and the annotation differ, both must match.
    classes: Option<Globs>,
    /// Names as in the policy's `hosts`. The override then applies only to the findings about them.
    hosts: Option<Vec<Pattern>>,
    users: Option<Globs>,
    groups: Option<Globs>,
}

impl Match {
    /// A tenant picks an object's name, kind, class and hosts, and so can pick this override.
    fn is_up_to_the_tenant(&self) -> bool {
        let is_bound = self.namespaces.is_some()
            || self.namespace_selector.is_some()
            || self.users.is_some()
            || self.groups.is_some();
        !is_bound && (self.names.is_some() || self.classes.is_some() || self.kinds.is_some() || self.hosts.is_some())
    }
}

pub struct Override {
    matcher: Match,
    expires: Option<Timestamp>,
    /// How findings name it.
    pub label: Arc<str>,
    pub max_mode: Option<Mode>,
    /// Fingerprints.
    pub accepted: BTreeSet<String>,
    pub rules: Rules,
    pub defaults: Defaults,
}

impl Override {
    pub fn new(entry: OverrideEntry, index: usize, base: &Layer) -> Result<Override, Mistake> {
        let field = Field::new("overrides").index(index);
        let label = entry.reason.map_or(field.to_string(), |reason| format!("{field}: {}", Plain(&reason))).into();
        let this = Override {
            matcher: entry.matcher,
            expires: entry.expires,
            max_mode: entry.max_mode.map(Mode::from),
            accepted: entry.accept.into_iter().collect(),
            label,
            rules: entry.rules,
            defaults: entry.defaults,
        };
        base.check_ids(&this.rules, &field)?;
        this.refuse_cluster_options(&field)?;
        if this.matcher.hosts.is_some() && !this.defaults.is_empty() {
            return Err((
                field.then("defaults"),
                "defaults are for a whole object, so they cannot go with match.hosts".into(),
            ));
        }
        base.clone().overlaid(&this).checked(&field)?;
        Ok(this)
    }

    fn refuse_cluster_options(&self, field: &Field) -> Result<(), Mistake> {
        for (id, entry) in &self.rules {
            let cluster_options = About::of(id).map_or(&[][..], |about| about.cluster_options);
            if let Some(option) = cluster_options.iter().find(|option| entry.options.contains_key(**option)) {
                let message = "this describes the whole cluster. Set it under the policy's own rules.";
                return Err((field.clone().then("rules").member(id).then(option), message.into()));
            }
        }
        Ok(())
    }

    /// Refuses an override that lets a tenant pick a laxer rule than it would otherwise get.
    pub fn check_all(overrides: &[Override], base: &Layer) -> Result<(), Mistake> {
        let numbered = || overrides.iter().enumerate();
        for (index, optional) in numbered().filter(|(_, each)| each.matcher.is_up_to_the_tenant()) {
            // What a tenant would otherwise get is the base, or the base under an override that it cannot avoid.
            let against_imposed =
                numbered().filter(|(_, each)| !each.matcher.is_up_to_the_tenant()).find_map(|(place, imposed)| {
                    let order = if place < index { Order::After } else { Order::Before };
                    optional.rule_relaxed_in(&base.clone().overlaid(imposed), order)
                });
            if let Some(id) = against_imposed.or_else(|| optional.rule_relaxed_in(base, Order::After)) {
                let keys = match &optional.matcher {
                    Match { hosts: Some(_), .. } => "hosts, names, classes or kinds",
                    Match { kinds: Some(_), .. } => "names, classes or kinds",
                    _ => "names or classes",
                };
                let message = format!(
                    "this could relax {id} by {keys} alone, which tenants choose. \
                     Add namespaces, namespaceSelector, users or groups."
                );
                return Err((Field::new("overrides").index(index).then("match"), message));
            }
        }
        Ok(())
    }

    /// Whether it is there to let something pass, and for nothing else.
    pub fn is_exception_to(&self, base: &Layer) -> bool {
        self.defaults.is_empty() && self.rule_relaxed_in(base, Order::After).is_some()
    }

    /// `forms` are those of one fingerprint, the whole one last. A manifest with no class may be stored with any.
    pub fn accepts(&self, forms: &[String], origin: Origin) -> bool {
        let is_continued =
            |whole: &String| self.accepted.range::<String, _>(whole..).next().is_some_and(|one| one.starts_with(whole));
        forms.iter().any(|form| self.accepted.contains(form))
            || (origin == Origin::Manifest && forms.last().is_some_and(is_continued))
    }

    /// Whether it lets a host be taken, or a tenant reach beyond its own.
    pub fn weakens_tenancy(&self) -> bool {
        let lowers = |id| self.rules.get(id).and_then(|entry| entry.mode).is_some_and(|mode| mode < Mode::Deny);
        self.max_mode.is_some_and(|cap| cap < Mode::Deny) || lowers(HOST_OWNERSHIP) || lowers(ISOLATION)
    }

    /// Whether it can change the mode of a finding of this rule.
    pub fn bears_on(&self, rule: &str) -> bool {
        self.max_mode.is_some() || !self.accepted.is_empty() || self.rules.contains_key(rule)
    }

    fn rule_relaxed_in(&self, layer: &Layer, order: Order) -> Option<String> {
        let lowers_cap = order == Order::After && self.max_mode.is_some_and(|cap| cap < layer.max_mode);
        if lowers_cap || !self.accepted.is_empty() {
            return Some("any rule".into());
        }
        let mut switched_on = layer.rules.iter().filter(|rule| rule.mode != Mode::Ignore);
        switched_on.find(|rule| self.relaxes(rule, order)).map(|rule| rule.id.clone())
    }

    fn relaxes(&self, rule: &RuleLayer, order: Order) -> bool {
        let Some(entry) = self.rules.get(&rule.id) else { return false };
        let relaxing_options = About::of(&rule.id).map_or(&[][..], |about| about.relaxing_options);
        // An option that the layer does not set stays, whichever of the two comes later.
        let adds_exception = entry
            .options
            .keys()
            .any(|option| !rule.options.contains_key(option) && relaxing_options.contains(&&**option));
        let replaces_option =
            entry.options.iter().any(|(option, value)| rule.options.get(option).is_some_and(|theirs| theirs != value));
        let lowers_mode = entry.mode.is_some_and(|mode| mode < rule.mode);
        adds_exception || (order == Order::After && (lowers_mode || replaces_option))
    }

    /// Where the shortlist keeps it.
    pub fn filing(&self) -> Option<(Trait, Vec<String>)> {
        let Match { namespaces, namespace_selector, names, users, groups, .. } = &self.matcher;
        let globs =
            [(Trait::Namespace, namespaces), (Trait::User, users), (Trait::Group, groups), (Trait::Name, names)];
        let mut prefixes = globs.into_iter().filter_map(|(by, globs)| Some((by, globs.as_ref()?.prefixes())));
        let labels = || Some((Trait::Label, namespace_selector.as_ref()?.required_labels()?));
        prefixes.find(|(_, prefixes)| !prefixes.contains(&String::new())).or_else(labels)
    }

    pub fn has_selector(&self) -> bool {
        self.matcher.namespace_selector.is_some()
    }

    pub fn needs_a_caller(&self) -> bool {
        self.matcher.users.is_some() || self.matcher.groups.is_some()
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|expires| now >= expires)
    }

    pub fn expiry_notice(&self) -> String {
        let time = self.expires.unwrap_or_default().to_string();
        let when = time.strip_suffix("T00:00:00Z").map_or(format!("at {time}"), |day| format!("on {day}"));
        format!(" The exception for this expired {when} ({}).", self.label)
    }

    /// Whether it applies to the findings about `host`, or with none, to all findings.
    pub fn covers(&self, host: Option<&str>) -> bool {
        let is_listed = |patterns: &Vec<Pattern>| {
            host.is_some_and(|host| patterns.iter().any(|pattern| pattern.matches(host).is_some()))
        };
        self.matcher.hosts.as_ref().is_none_or(is_listed)
    }

    /// Whatever its hosts and its expiry.
    pub fn matches(&self, subject: &Subject, object: &Object, known: &Namespaces) -> bool {
        let Match { namespaces, namespace_selector, names, kinds, classes, hosts: _, users, groups } = &self.matcher;
        let both_classes = object.ingress.as_ref().and_then(|ingress| ingress.classes());
        let (user, user_groups) = subject.caller.map(|caller| (caller.user, caller.groups)).unzip();
        namespaces.as_ref().is_none_or(|globs| globs.matches(subject.namespace))
            && names.as_ref().is_none_or(|globs| globs.matches(object.metadata.name_or_prefix()))
            && kinds.as_ref().is_none_or(|kinds| kinds.has(object.kind))
            && classes
                .as_ref()
                .is_none_or(|globs| both_classes.is_some_and(|both| both.iter().all(|class| globs.matches(class))))
            && users.as_ref().is_none_or(|globs| user.is_some_and(|user| globs.matches(user)))
            && groups
                .as_ref()
                .is_none_or(|globs| user_groups.unwrap_or_default().iter().any(|group| globs.matches(group)))
            && namespace_selector.as_ref().is_none_or(|selector| selector.matches(subject.namespace, known))
    }
}

/// Where an override applies, relative to a layer. The later one wins.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Before,
    After,
}
