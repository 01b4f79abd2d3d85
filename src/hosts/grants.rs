//! The names that annotations on Namespaces grant.

use std::cmp::Reverse;

use compact_str::CompactString;

use super::pattern::Pattern;
use super::patterns::Patterns;

/// The grants under one annotation key.
pub struct Grants {
    /// Most specific first. Each leads to its place in `grantees`.
    patterns: Patterns,
    grantees: Vec<(CompactString, Pattern)>,
}

impl Grants {
    /// Takes each namespace with its annotation's value. A name that is no pattern grants nothing.
    pub fn new<'a>(values: impl Iterator<Item = (&'a CompactString, &'a str)>) -> Grants {
        let of_namespace = |(namespace, value): (&'a CompactString, &'a str)| {
            let names = value.split(|c: char| c == ',' || c.is_whitespace()).filter(|name| !name.is_empty());
            names.filter_map(move |name| Some((namespace.clone(), Pattern::try_from(name.to_owned()).ok()?)))
        };
        let mut grantees: Vec<(CompactString, Pattern)> = values.flat_map(of_namespace).collect();
        grantees.sort_by_cached_key(|(namespace, pattern)| (Reverse(pattern.specificity()), namespace.clone()));
        Grants {
            patterns: Patterns::new(grantees.iter().map(|(_, pattern)| pattern.clone()).zip(0..).collect()),
            grantees,
        }
    }

    /// The namespaces with the most specific name that matches, among those that `counts`.
    pub fn of(&self, host: &str, counts: impl Fn(&str) -> bool) -> Vec<CompactString> {
        let found = self.patterns.matching(host).filter_map(|(place, captured)| {
            let (namespace, pattern) = &self.grantees[place];
            (captured.0.is_none_or(|name| name == namespace) && counts(namespace)).then_some((namespace, pattern))
        });
        let found: Vec<_> = found.collect();
        let best = found.iter().take_while(|(_, pattern)| pattern.specificity() == found[0].1.specificity());
        best.map(|(namespace, _)| (*namespace).clone()).collect()
    }
}
