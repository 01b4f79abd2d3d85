//! The claims of one Ingress: all that the index and the ledger keep of it.

use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};

use crate::ingress::{Ingress, Path, names};
use crate::text;

pub const SHARE_WITH: &str = "ingress-guard/share-with";

/// Longer paths and classes are kept as their start and a hash.
const LONGEST: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Holder {
    pub namespace: CompactString,
    pub name: CompactString,
    /// Orders holders by age. Unix seconds, for a stored Ingress.
    #[serde(skip)]
    pub created: i64,
    pub class: CompactString,
    #[serde(skip)]
    pub canary: bool,
    /// Sorted.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub share_with: Box<[CompactString]>,
    /// Sorted by domain, then by first label.
    pub claims: Box<[Claim]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// Empty for rules with no host, which have routes but hold nothing.
    pub host: Arc<str>,
    /// It reaches beyond its routes, as an alias or a default backend does, or it has none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole: bool,
    /// Sorted.
    pub routes: Box<[Route]>,
}

/// A path behind the initial of its type: `E`, `P` or `I`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Route(CompactString);

impl Route {
    pub fn of(path: &Path) -> Route {
        let (initial, text) = match path.path_type {
            Some("Exact") => ("E", path.path),
            Some("Prefix") => ("P", path.path.trim_end_matches('/')),
            _ => ("I", path.path),
        };
        let mut route = CompactString::new(initial);
        route.push_str(&bounded(if text.is_empty() { "/" } else { text }));
        Route(route)
    }

    pub fn path(&self) -> &str {
        self.0.get(1..).unwrap_or_default()
    }

    /// Whether it can match nothing outside `prefix`, even when read as a regex.
    pub fn stays_under(&self, prefix: &str) -> bool {
        let Some(rest) = self.path().strip_prefix(prefix.trim_end_matches('/')) else { return false };
        let inside = rest.strip_prefix("(/|$)").or(rest.strip_prefix('/')).or(rest.is_empty().then_some(rest));
        inside.is_some_and(|rest| !has_alternative(rest) && !rest.contains("..") && !rest.starts_with(['?', '{']))
    }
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

/// Hosts of one domain sort together, so that a wildcard finds them by binary search.
fn sort_key(host: &str) -> (&str, &str) {
    names::split_at(host, b'.').map_or(("", host), |(label, domain)| (domain, label))
}

/// The hash is stable, since replicas compare it. Its `..` keeps an unseen tail from passing as a guest's.
fn bounded(text: &str) -> CompactString {
    if text.len() <= LONGEST {
        return text.into();
    }
    format_compact!("{}..{}", text::clip(text, LONGEST), text::sha256_prefix(text.as_bytes()))
}

impl Holder {
    pub fn of(ingress: &Ingress, namespace: &str, created: i64) -> Holder {
        let mut names = ingress.claimed_names();
        // No DNS name is this long, so nothing can be reached by it.
        names.retain(|claimed| claimed.name.len() <= LONGEST);
        names.sort_unstable_by(|a, b| sort_key(&a.name).cmp(&sort_key(&b.name)));
        let reaches_beyond_paths = ingress.reaches_beyond_its_paths();
        let claims = names.chunk_by(|a, b| a.name == b.name).map(|mentions| {
            let paths = mentions.iter().filter_map(|mention| mention.rule()).flat_map(|rule| &rule.paths);
            let mut routes: Vec<Route> = paths.map(Route::of).collect();
            routes.sort_unstable();
            routes.dedup();
            let whole = reaches_beyond_paths || routes.is_empty();
            Claim { host: (*mentions[0].name).into(), whole, routes: routes.into() }
        });
        let invited = ingress.annotation(SHARE_WITH).into_iter().flat_map(|names| names.split(',')).map(str::trim);
        let mut invited: Vec<CompactString> = invited.filter(|name| !name.is_empty()).map(Into::into).collect();
        invited.sort_unstable();
        Holder {
            namespace: namespace.into(),
            name: match ingress.name() {
                "" => format_compact!("{}{created}", ingress.generate_name()),
                name => name.into(),
            },
            created,
            class: bounded(ingress.class().unwrap_or_default()),
            canary: ingress.is_canary(),
            share_with: invited.into(),
            claims: claims.collect(),
        }
    }

    pub fn claim(&self, host: &str) -> Option<&Claim> {
        let found = self.claims.binary_search_by_key(&sort_key(host), |claim| sort_key(&claim.host));
        found.ok().map(|index| &self.claims[index])
    }

    /// The claims that a wildcard on `domain` covers.
    pub fn claims_under<'a>(&'a self, domain: &str) -> impl Iterator<Item = &'a Claim> {
        let from = self.claims.partition_point(|claim| sort_key(&claim.host).0 < domain);
        let in_domain = self.claims[from..].iter().take_while(move |claim| sort_key(&claim.host).0 == domain);
        in_domain.filter(|claim| !claim.host.starts_with("*."))
    }

    /// The claims that name a host.
    pub fn hosts(&self) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(|claim| !claim.host.is_empty())
    }

    pub fn shares_with(&self, namespace: &str) -> bool {
        self.share_with.binary_search_by_key(&namespace, CompactString::as_str).is_ok()
    }

    /// The hosts and routes that `old` did not have.
    pub fn added_since(&self, old: Option<&Holder>) -> Vec<Claim> {
        let added = |claim: &Claim| {
            let Some(before) = old.filter(|old| old.class == self.class).and_then(|old| old.claim(&claim.host)) else {
                return Some(claim.clone());
            };
            let routes: Box<[Route]> =
                claim.routes.iter().filter(|route| before.routes.binary_search(route).is_err()).cloned().collect();
            (!routes.is_empty() || (claim.whole && !before.whole)).then(|| Claim {
                routes,
                host: claim.host.clone(),
                ..*claim
            })
        };
        self.hosts().filter_map(added).collect()
    }
}
