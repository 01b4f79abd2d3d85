//! Picks the overrides for one write, and the settings that they give: to the whole object, and to some of its hosts.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use jiff::Timestamp;

use super::reserving::Guarded;
use super::settings::{Setting, Settings};
use super::shortlist::Trait;
use super::{Policy, Subject};
use crate::hosts::Namespaces;
use crate::kinds::Object;
use crate::rules::{Context, HostGroups, Mode};

/// Combinations of overrides whose settings are kept ready.
const REMEMBERED_SETTINGS: usize = 1024;

/// Indexes into the policy's overrides, in order.
#[derive(Default)]
pub(super) struct Matching {
    pub in_force: Vec<usize>,
    pub expired: Vec<usize>,
}

/// The settings of each group of hosts. The first is for all else.
pub(super) struct Selection {
    settings: Vec<Arc<Settings>>,
    /// `None` where there is only that one.
    groups: Option<Rc<HostGroups>>,
}

/// A rule as it is set for one group of hosts, or with no group, for the whole object.
#[derive(Clone, Copy)]
pub(super) struct Applied<'s> {
    pub rule: &'s Setting,
    group: Option<usize>,
}

impl Selection {
    /// The rules to run. Each comes once for each group of hosts, unless all have the same settings for it.
    pub fn rules(&self, is_solver: bool) -> impl Iterator<Item = Applied<'_>> {
        let of_rule = |index| {
            let is_uniform = self.of_rule(index).skip(1).all(|one| one.layers == self.settings[0].rules[index].layers);
            let groups = if is_uniform { 1 } else { self.settings.len() };
            let in_group = move |(group, rule)| Applied { rule, group: (!is_uniform).then_some(group) };
            self.of_rule(index).enumerate().take(groups).map(in_group)
        };
        let is_on = move |one: &Applied| one.rule.mode != Mode::Ignore && !(is_solver && one.rule.spares_solvers);
        (0..self.settings[0].rules.len()).flat_map(of_rule).filter(is_on)
    }

    pub fn scope_of(&self, applied: Applied) -> Option<(Rc<HostGroups>, usize)> {
        Some((self.groups.clone()?, applied.group?))
    }

    /// The rules that a reservation enforces, each as it is set for the host on which it is strictest.
    pub fn guarded(&self) -> Vec<Guarded> {
        let guarded = |(index, rule): (usize, &Setting)| {
            let guard = rule.about.guards?;
            let &Setting { mode, uncapped_mode, .. } =
                self.of_rule(index).max_by_key(|one| (one.mode, one.uncapped_mode))?;
            (mode != Mode::Ignore).then_some(Guarded { guard, rule: rule.about.id, mode, uncapped_mode })
        };
        self.settings[0].rules.iter().enumerate().filter_map(guarded).collect()
    }

    /// For each group.
    fn of_rule(&self, index: usize) -> impl Iterator<Item = &Setting> {
        self.settings.iter().map(move |settings| &settings.rules[index])
    }
}

impl Policy {
    /// Whatever their `match.hosts`.
    pub(super) fn matching(
        &self,
        subject: &Subject,
        object: &Object,
        namespaces: &Namespaces,
        now: Timestamp,
    ) -> Matching {
        let candidates = self.shortlist.of(|by| match by {
            Trait::Namespace => vec![subject.namespace.into()],
            Trait::Name => vec![object.metadata.name_or_prefix().into()],
            Trait::User => subject.caller.iter().map(|caller| caller.user.into()).collect(),
            Trait::Group => {
                subject.caller.iter().flat_map(|caller| caller.groups).map(|group| (*group).into()).collect()
            }
            Trait::Label => namespaces.labels(subject.namespace),
        });
        let matching =
            candidates.into_iter().filter(|index| self.overrides[*index].matches(subject, object, namespaces));
        let (expired, in_force) = matching.partition(|index| self.overrides[*index].has_expired(now));
        Matching { in_force, expired }
    }

    /// Those of `overrides` that apply to `host`, or with no host, to the whole object.
    fn applying(&self, overrides: &[usize], host: Option<&str>) -> Vec<usize> {
        overrides.iter().copied().filter(|index| self.overrides[*index].covers(host)).collect()
    }

    /// The cap on the whole object under these overrides.
    pub(super) fn max_mode_under(&self, overrides: &[usize]) -> Mode {
        let for_all = overrides.iter().map(|index| &self.overrides[*index]).filter(|each| each.covers(None));
        for_all.rev().find_map(|each| each.max_mode).unwrap_or(self.max_mode())
    }

    pub(super) fn object_settings(&self, overrides: &[usize]) -> Arc<Settings> {
        self.settings_under(self.applying(overrides, None))
    }

    pub(super) fn select(&self, overrides: &[usize], cx: &Context) -> Selection {
        let for_all = self.applying(overrides, None);
        let mut settings = vec![self.settings_under(for_all.clone())];
        if for_all.len() == overrides.len() {
            return Selection { settings, groups: None };
        }
        let (mut known, mut by_host) = (BTreeMap::from([(for_all, 0)]), HashMap::new());
        for mention in cx.reading.mentions.iter().filter(|mention| !mention.name.is_empty()) {
            let group = known.entry(self.applying(overrides, Some(&mention.name))).or_insert_with_key(|applying| {
                settings.push(self.settings_under(applying.clone()));
                settings.len() - 1
            });
            by_host.insert(mention.name.to_string(), *group);
        }
        Selection { groups: (settings.len() > 1).then(|| Rc::new(HostGroups::new(cx, by_host))), settings }
    }

    fn settings_under(&self, overrides: Vec<usize>) -> Arc<Settings> {
        if overrides.is_empty() {
            return self.base_settings.clone();
        }
        if let Some(settings) = self.settings.read().get(&overrides) {
            return settings.clone();
        }
        let layer = overrides.iter().fold(self.base.clone(), |layer, index| layer.overlaid(&self.overrides[*index]));
        let settings = Arc::new(layer.settings().expect("each option was checked at load"));
        let mut remembered = self.settings.write();
        if remembered.len() < REMEMBERED_SETTINGS {
            remembered.insert(overrides, settings.clone());
        }
        settings
    }
}
