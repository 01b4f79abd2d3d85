//! Objects that configure one load balancer together, and so must agree.

use std::hash::Hash;

use super::Proxy;
use crate::text::digest;

#[derive(Clone, Debug, PartialEq)]
pub struct Membership {
    pub group: Proxy,
    /// What it sets for the whole group. Sorted.
    pub settings: Box<[Setting]>,
    /// What some member must set.
    pub needs: Option<Setting>,
}

/// Digests, which stand for a key and its value within this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Setting {
    pub key: u64,
    pub value: u64,
}

impl Setting {
    pub fn new(key: &str, value: impl Hash) -> Setting {
        Setting { key: digest(key), value: digest(value) }
    }
}

impl Membership {
    pub fn value_of(&self, key: u64) -> Option<u64> {
        let found = self.settings.binary_search_by_key(&key, |setting| setting.key);
        found.ok().map(|index| self.settings[index].value)
    }

    pub fn sets(&self, setting: Setting) -> bool {
        self.value_of(setting.key) == Some(setting.value)
    }
}
