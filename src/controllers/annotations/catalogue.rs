//! One controller's table of keys.

use std::collections::HashMap;

use super::grammar::{Grammar, OwnKinds};
use super::{Complaint, Lookup, scalar};
use crate::text::{self, Plain};

/// The API server's limit for all of an object's annotations together.
const LONGEST_VALUE: usize = 256 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum KeyCase {
    Exact,
    Any,
}

pub struct Catalogue {
    controller: &'static str,
    pub prefix: &'static str,
    case: KeyCase,
    /// By key as the table spells it, placeholder included.
    rows: HashMap<&'static str, Row>,
}

enum Row {
    Current(Entry),
    Removed { advice: &'static str },
}

pub struct Entry {
    /// As the table spells it.
    pub name: &'static str,
    pub scope: Scope,
    grammar: Grammar,
    risk: Option<&'static str>,
}

/// Which requests a setting acts on.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Those that the object's own paths match.
    Paths,
    /// It also changes how other objects' routes on the host are served.
    Neighbours,
    /// Any request for the host, so the object claims all of it.
    Host,
}

#[derive(Clone, Copy)]
pub struct UnknownKey {
    catalogue: &'static Catalogue,
    /// Set if an earlier release read the key.
    advice: Option<&'static str>,
}

impl Catalogue {
    /// Panics on a bad row. Tables are compiled in, so any test that looks a key up finds that.
    pub fn parse(
        controller: &'static str,
        prefix: &'static str,
        case: KeyCase,
        table: &'static str,
        own: OwnKinds,
    ) -> Self {
        let mut rows = HashMap::new();
        for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (key, row) = Row::parse(line, own).unwrap_or_else(|| panic!("bad row for {controller}: {line}"));
            assert!(rows.insert(key, row).is_none(), "{controller} lists {key} twice");
        }
        Self { controller, prefix, case, rows }
    }

    pub fn lookup(&'static self, name: &str) -> Lookup {
        let by_pattern = || self.rows.iter().find(|(pattern, _)| self.matches(pattern, name)).map(|(_, row)| row);
        match self.rows.get(name).or_else(by_pattern) {
            Some(Row::Current(entry)) => Lookup::Known(entry),
            Some(Row::Removed { advice }) => Lookup::Unknown(UnknownKey { catalogue: self, advice: Some(advice) }),
            None => Lookup::Unknown(UnknownKey { catalogue: self, advice: None }),
        }
    }

    /// In a pattern, `{n}` stands for digits and `{name}` for any text.
    fn matches(&self, pattern: &str, name: &str) -> bool {
        let same = |a: &str, b: &str| if self.case == KeyCase::Any { a.eq_ignore_ascii_case(b) } else { a == b };
        let Some((head, rest)) = pattern.split_once('{') else { return same(pattern, name) };
        let Some((placeholder, tail)) = rest.split_once('}') else { return false };
        let end = name.len().saturating_sub(tail.len());
        name.get(head.len()..end).is_some_and(|middle| {
            same(head, &name[..head.len()])
                && same(tail, &name[end..])
                && !middle.is_empty()
                && (placeholder != "n" || middle.bytes().all(|byte| byte.is_ascii_digit()))
        })
    }

    /// The keys that act on a whole host, less those with a placeholder.
    pub fn host_wide_keys(&self) -> impl Iterator<Item = &'static str> {
        let is_host_wide = |row: &Row| matches!(row, Row::Current(entry) if entry.scope == Scope::Host);
        self.rows.iter().filter(move |(key, row)| is_host_wide(row) && !key.contains('{')).map(|(key, _)| *key)
    }

    pub fn current_keys(&self) -> impl Iterator<Item = &'static str> {
        self.rows.iter().filter(|(_, row)| matches!(row, Row::Current(_))).map(|(key, _)| *key)
    }
}

impl Row {
    fn parse(line: &'static str, own: OwnKinds) -> Option<(&'static str, Self)> {
        let mut columns = line.split('\t');
        let (name, grammar) = (columns.next()?, columns.next()?);
        if grammar == "removed" {
            return Some((name, Self::Removed { advice: columns.next()? }));
        }
        let grammar = Grammar::parse(&grammar.split(' ').collect::<Vec<_>>(), own)?;
        let scope = match columns.next()? {
            "paths" => Scope::Paths,
            "neighbours" => Scope::Neighbours,
            "host" => Scope::Host,
            _ => return None,
        };
        Some((name, Self::Current(Entry { name, scope, grammar, risk: columns.next() })))
    }
}

impl Entry {
    pub fn check(&self, value: &str) -> Result<(), Complaint> {
        if value.len() > LONGEST_VALUE {
            return Err(Complaint::new("the value is over 256 KiB, more than Kubernetes stores", "Shorten it."));
        }
        self.grammar.check(value).map_err(|complaint| {
            // A YAML block leaves a line break that its author cannot see.
            let trimmed = value.trim_ascii();
            if trimmed.is_empty() || trimmed.len() == value.len() || self.grammar.check(trimmed).is_err() {
                return complaint;
            }
            Complaint::new(
                "the value starts or ends with white space",
                "Remove it. In YAML, write >- or |- for a block with no final line break.",
            )
        })
    }

    /// Whether the key is a switch, and the value turns it off.
    pub fn is_off(&self, value: &str) -> bool {
        matches!(self.grammar, Grammar::Bool) && matches!(scalar::boolean(value), Ok(false))
    }

    /// Whether the value is parsed into something that an empty text cannot be.
    pub fn is_parsed(&self) -> bool {
        use Grammar::*;
        matches!(self.grammar, Bool | Int(_) | Seconds(_) | Enum(_) | JsonObject(_) | JsonArray(_))
    }

    /// Why the key is risky, as a clause.
    pub fn risk(&self) -> Option<&'static str> {
        self.risk
    }

    /// The namespaces of the Secrets and ConfigMaps that the value names as `namespace/name`.
    pub fn referenced_namespaces<'v>(&self, value: &'v str) -> Vec<&'v str> {
        if !self.grammar.is_reference() {
            return Vec::new();
        }
        let namespace = value.split_once('/').map(|(namespace, _)| namespace.trim());
        namespace.into_iter().filter(|namespace| !namespace.is_empty()).collect()
    }
}

impl UnknownKey {
    pub fn controller(&self) -> &'static str {
        self.catalogue.controller
    }

    pub fn help(&self, key: &str) -> String {
        if let Some(advice) = self.advice {
            return format!("Only earlier releases read it. {advice}");
        }
        let (prefix, name) = key.split_once('/').unwrap_or((self.catalogue.prefix, key));
        match self.nearest(name) {
            Some(nearest) => format!("Did you mean {}/{}?", Plain(prefix), Plain(&nearest)),
            None => "Remove it, or move it to a prefix of your own.".to_owned(),
        }
    }

    fn nearest(&self, name: &str) -> Option<String> {
        // A family is offered with the user's own ending: `actions.login` for `action.login`.
        let ending = name.split_once('.').map_or("NAME", |(_, ending)| text::clip(ending, 63));
        let keys = self.catalogue.current_keys().map(|key| key.replace("{n}", "0").replace("{name}", ending));
        // Comparing is slow, and keys of very different lengths are never near.
        let keys: Vec<String> =
            keys.filter(|key| key.len().abs_diff(name.len()) <= key.len().max(name.len()).div_ceil(3)).collect();
        text::nearest(name, keys.iter().map(String::as_str)).map(str::to_owned)
    }
}
