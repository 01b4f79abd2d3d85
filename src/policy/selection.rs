//! Picks the overrides for one write, and the settings that they give: to the whole object, and to some of its hosts.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::RwLock;

use super::settings::Settings;
use super::shortlist::Trait;
use super::{Policy, Subject};
use crate::hosts::Facts;
use crate::kinds::Object;
use crate::rules::{Context, HostGroups};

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
    pub settings: Vec<Arc<Settings>>,
    /// `None` where there is only that one.
    pub groups: Option<Rc<HostGroups>>,
}

impl Policy {
    /// Whatever their `match.hosts`.
    pub(super) fn matching(
        &self,
        subject: &Subject,
        object: &Object,
        facts: &RwLock<Facts>,
        now: Timestamp,
    ) -> Matching {
        let candidates = self.shortlist.of(|by| match by {
            Trait::Namespace => vec![subject.namespace.into()],
            Trait::Name => vec![object.metadata.name_or_prefix().into()],
            Trait::User => subject.caller.iter().map(|caller| caller.user.into()).collect(),
            Trait::Group => {
                subject.caller.iter().flat_map(|caller| caller.groups).map(|group| (*group).into()).collect()
            }
            Trait::Label => facts.read().namespaces.labels(subject.namespace),
        });
        let matching = candidates.into_iter().filter(|index| self.overrides[*index].matches(subject, object, facts));
        let (expired, in_force) = matching.partition(|index| self.overrides[*index].has_expired(now));
        Matching { in_force, expired }
    }

    /// Those of `overrides` that apply to `host`, or with no host, to the whole object.
    fn applying(&self, overrides: &[usize], host: Option<&str>) -> Vec<usize> {
        overrides.iter().copied().filter(|index| self.overrides[*index].covers(host)).collect()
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
        let settings = Arc::new(layer.settings(self.max_mode).expect("each option was checked at load"));
        let mut remembered = self.settings.write();
        if remembered.len() < REMEMBERED_SETTINGS {
            remembered.insert(overrides, settings.clone());
        }
        settings
    }
}
