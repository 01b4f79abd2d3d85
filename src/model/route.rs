//! A path on a host, and whether it keeps to a prefix.

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};

use super::Place;
use crate::json::Json;
use crate::text;

/// Longer paths and classes are kept as their start and a hash.
pub(super) const LONGEST: usize = 256;

/// A path behind the initial of its type: `E`, `P` or `I`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Route(CompactString);

#[derive(Clone, Copy, PartialEq)]
pub enum PathType {
    Exact,
    Prefix,
    Other,
}

impl Route {
    pub fn exact(path: &str) -> Route {
        Route::new("E", path)
    }

    pub fn prefix(path: &str) -> Route {
        Route::new("P", path.trim_end_matches('/'))
    }

    /// A pattern, or a path whose meaning is the controller's.
    pub fn other(path: &str) -> Route {
        Route::new("I", path)
    }

    fn new(initial: &str, path: &str) -> Route {
        let mut route = CompactString::new(initial);
        route.push_str(&bounded(if path.is_empty() { "/" } else { path }));
        Route(route)
    }

    pub fn path(&self) -> &str {
        self.0.get(1..).unwrap_or_default()
    }

    pub fn path_type(&self) -> PathType {
        match self.0.as_bytes().first() {
            Some(b'E') => PathType::Exact,
            Some(b'P') => PathType::Prefix,
            _ => PathType::Other,
        }
    }

    /// Whether it is written under `prefix`, with no `..` and no alternative that leads elsewhere.
    pub fn is_under(&self, prefix: &str) -> bool {
        let Some(rest) = self.path().strip_prefix(prefix.trim_end_matches('/')) else { return false };
        let inside = after_separator(rest).or(rest.is_empty().then_some(rest));
        inside.is_some_and(|rest| !has_alternative(rest) && !rest.contains("..") && !rest.starts_with(['?', '{']))
    }
}

/// A route as it is written, and as its controller matches it.
#[derive(Clone)]
pub struct Routed<'a> {
    pub route: Route,
    pub path: std::borrow::Cow<'a, str>,
    pub place: Place<'a>,
    /// The item of the object that it comes from.
    pub source: &'a Json<'a>,
    /// A digest of all that it matches by, where that is more than its path.
    pub signature: Option<u64>,
    /// `/blog` also matches `/blog-admin`.
    pub compares_characters: bool,
    /// Any object on its host can make it a regex.
    pub may_be_regex: bool,
    /// The other routes on its host whose requests it gets some of.
    pub draws_from: Vec<Route>,
}

impl<'a> Routed<'a> {
    pub fn new(route: Route, path: impl Into<std::borrow::Cow<'a, str>>, place: Place<'a>, source: &'a Json) -> Self {
        Routed {
            route,
            path: path.into(),
            place,
            source,
            signature: None,
            compares_characters: false,
            may_be_regex: false,
            draws_from: Vec::new(),
        }
    }

    /// Whether the controller sends it no request from outside `prefix`.
    pub fn keeps_to(&self, prefix: &str, host_has_regexes: bool) -> bool {
        let prefix = prefix.trim_end_matches('/');
        let can_match_outside = match self.path.strip_prefix(prefix).and_then(after_separator) {
            _ if prefix.is_empty() => false,
            Some(rest) => self.may_be_regex && can_drop_what_precedes(rest),
            None => self.compares_characters || (self.may_be_regex && host_has_regexes),
        };
        self.route.is_under(prefix) && !can_match_outside
    }
}

fn after_separator(text: &str) -> Option<&str> {
    text.strip_prefix("(/|$)").or(text.strip_prefix('/'))
}

/// Whether the regex starts with a repeat of zero or more. In Go, one may also follow a group of flags.
fn can_drop_what_precedes(regex: &str) -> bool {
    let sets_flags = regex.strip_prefix("(?").is_some_and(|rest| !rest.starts_with([':', '!', '=']));
    sets_flags || regex.starts_with(['*', '?', '{'])
}

/// A `|` outside parentheses, whose other side would escape the prefix.
fn has_alternative(regex: &str) -> bool {
    // A class or an escape can hide a parenthesis from this count.
    let hides_parentheses = regex.contains(['[', '\\']);
    let mut depth = 0;
    regex.chars().any(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == '|' && (depth <= 0 || hides_parentheses)
    })
}

/// The hash is stable, since replicas compare it. Its `..` keeps an unseen tail from passing as a guest's.
pub fn bounded(text: &str) -> CompactString {
    if text.len() <= LONGEST {
        return text.into();
    }
    format_compact!("{}..{}", text::clip(text, LONGEST), text::sha256_prefix(text.as_bytes()))
}
