//! What the controllers' catalogues are made of: the keys that each reads, and the values that each key takes.

mod catalogue;
mod complaint;
mod grammar;
pub mod json;
pub mod names;
pub mod pcre;
pub mod pcre1;
pub mod re2;
pub mod scalar;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use super::{CONTROLLERS, ingress_nginx};
use crate::model::names::split_at;

pub use catalogue::{Catalogue, Entry, KeyCase, Scope, UnknownKey};
pub use complaint::{Checked, Complaint, alphanumeric_or, fits, only, require};
pub use grammar::{List, ValueCheck};
pub use ingress_nginx::PREFIX as NGINX_PREFIX;

#[derive(Clone, Copy)]
pub enum Lookup {
    /// No catalogue covers the key's prefix.
    Foreign,
    Unknown(UnknownKey),
    Known(&'static Entry),
}

/// An annotation that has a value, with what the catalogues say of its key.
#[derive(Clone, Copy)]
pub struct Annotation<'a> {
    pub key: &'a str,
    pub value: &'a str,
    pub catalogue: Option<&'static Catalogue>,
    pub lookup: Lookup,
}

impl<'a> Annotation<'a> {
    /// `nginx_prefix` is read as ingress-nginx's, beside the default one.
    pub fn new(key: &'a str, value: &'a str, nginx_prefix: &str) -> Self {
        let (prefix, name) = split(key, nginx_prefix);
        let catalogue = catalogues().find(|catalogue| catalogue.prefix == prefix);
        Annotation { key, value, catalogue, lookup: catalogue.map_or(Lookup::Foreign, |found| found.lookup(name)) }
    }

    /// The key as `catalogue` spells it, if it is one of that catalogue's.
    pub fn name_in(&self, catalogue: &Catalogue) -> Option<&'static str> {
        match self.lookup {
            Lookup::Known(entry) if self.catalogue.is_some_and(|own| std::ptr::eq(own, catalogue)) => Some(entry.name),
            _ => None,
        }
    }

    pub fn scope(&self) -> Scope {
        static HOST_WIDE: LazyLock<Vec<&str>> =
            LazyLock::new(|| catalogues().flat_map(Catalogue::host_wide_keys).collect());
        match self.lookup {
            Lookup::Known(entry) if entry.is_off(self.value) => Scope::Paths,
            Lookup::Known(entry) => entry.scope,
            // Forks and other controllers use the same names under prefixes of their own.
            Lookup::Foreign | Lookup::Unknown(_) => match split_at(self.key, b'/') {
                Some((_, name)) if HOST_WIDE.iter().any(|key| key.eq_ignore_ascii_case(name)) => Scope::Host,
                _ => Scope::Paths,
            },
        }
    }
}

pub fn lookup(key: &str, nginx_prefix: &str) -> Lookup {
    Annotation::new(key, "", nginx_prefix).lookup
}

/// Whether the key's value is pasted into a proxy's configuration as it is.
pub fn is_snippet(key: &str, nginx_prefix: &str) -> bool {
    let is_snippet = |(prefix, name)| CONTROLLERS.iter().any(|controller| (controller.is_snippet)(prefix, name));
    is_snippet(split(key, nginx_prefix)) || (nginx_prefix != NGINX_PREFIX && is_snippet(split(key, NGINX_PREFIX)))
}

fn split<'k>(key: &'k str, nginx_prefix: &str) -> (&'k str, &'k str) {
    let (prefix, name) = split_at(key, b'/').unwrap_or(("", key));
    (if prefix == nginx_prefix { NGINX_PREFIX } else { prefix }, name)
}

fn catalogues() -> impl Iterator<Item = &'static Catalogue> {
    CONTROLLERS.iter().filter_map(|controller| controller.catalogue).map(|catalogue| &**catalogue)
}
