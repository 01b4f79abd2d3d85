//! The `location` blocks that paths become. nginx refuses a server that has one twice.

use std::collections::{BTreeMap, BTreeSet};

use super::{CATALOGUE, INGRESS_NGINX, canaries, is_on};
use crate::controllers::Served;
use crate::controllers::inspection::{Inspection, Remarks};
use crate::kinds::ingress::{HostRule, Path};
use crate::model::{Claimant, Mark, Route};
use crate::text::Quoted;

/// The controller reads `ImplementationSpecific` as `Prefix`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Match {
    Exact,
    Prefix,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Location<'a> {
    host: &'a str,
    by: Match,
    /// Without a final slash that the controller adds or finds.
    path: &'a str,
}

fn written<'a>(host: &'a str, path: &Path<'a>) -> Location<'a> {
    let by = if path.path_type == Some("Exact") { Match::Exact } else { Match::Prefix };
    Location { host, by, path: if path.path.is_empty() { "/" } else { path.path } }
}

/// For a prefix such as `/a/`, which a route does not tell from `/a`.
pub fn final_slash_mark(host: &str, path: &Path) -> Option<Mark> {
    let bare =
        path.path.strip_suffix('/').filter(|bare| !bare.is_empty() && written(host, path).by == Match::Prefix)?;
    Some(slash_after(host, bare))
}

fn slash_after(host: &str, bare: &str) -> Mark {
    Mark::flag(("final slash", host, bare))
}

/// A rewrite to the very same text makes none.
pub fn is_regex(served: &Served, path: &str) -> bool {
    is_on(served, "use-regex") || served.value(&CATALOGUE, "rewrite-target").is_some_and(|target| target != path)
}

/// One regex makes regexes of all the paths on its host.
pub fn regexes_mark(served: &Served, rule: &HostRule) -> Option<Mark> {
    let has_one = super::makes_regexes(served) && rule.paths.iter().any(|path| is_regex(served, path.path));
    (has_one && !is_on(served, "canary")).then(|| regexes_on(rule.host))
}

fn regexes_on(host: &str) -> Mark {
    Mark::flag(("nginx regexes", host))
}

pub fn find_duplicates(inspection: &Inspection, remarks: &mut Remarks) {
    let Inspection { served, view, claimant, .. } = inspection;
    // Regex locations may repeat, but the location that asks an `auth-url` is an exact one.
    let has_auth = inspection.find(&CATALOGUE, "auth-url").is_some();
    let paths = || {
        let all = inspection.ingress.rules.iter().flat_map(|rule| rule.paths.iter().map(|path| (rule.host, path)));
        all.filter(|(_, path)| path.backend.service().is_some())
    };
    let mut own = Server::default();
    let has_several = paths().nth(1).is_some();
    for (host, path) in paths() {
        let location = written(host, path);
        let minds =
            || !claimant.has_mark(regexes_on(host)) && view.others_with(claimant, regexes_on(host)).next().is_none();
        let twin = if has_several && own.repeats(location, is_regex(served, path.path)) && (has_auth || minds()) {
            "another path of this Ingress".to_owned()
        } else if let Some(other) = stored_twin(inspection, location).filter(|_| minds()) {
            format!("a path of {}", inspection.name_of(other))
        } else {
            continue;
        };
        let message = format!("{} and {twin} become one location, and nginx then stops reloading", Quoted(path.path));
        let help = match location.by {
            Match::Exact => "Remove one of the two, or make one a Prefix while both are needed.",
            Match::Prefix => "Remove one of the two. A prefix matches the same with or without its final slash.",
        };
        remarks.add(path.place().field(), location, message, help);
    }
}

#[derive(Default)]
struct Server<'a> {
    /// By host and path as written.
    first_match: BTreeMap<(&'a str, &'a str), Match>,
    /// Each with whether it ends in a slash.
    rendered: BTreeSet<(Location<'a>, bool)>,
}

impl<'a> Server<'a> {
    fn repeats(&mut self, location: Location<'a>, is_regex: bool) -> bool {
        // The controller drops a path only if the first with that text matches alike. Every server starts with `/`.
        let key = (location.host, location.path);
        match self.first_match.get(&key).copied().or((location.path == "/").then_some(Match::Prefix)) {
            Some(first) if first == location.by => return false,
            Some(_) => {}
            None => _ = self.first_match.insert(key, location.by),
        }
        let bare = location.path.strip_suffix('/');
        let has_slash = bare.is_some() || (!is_regex && location.by == Match::Prefix);
        !self.rendered.insert((Location { path: bare.unwrap_or(location.path), ..location }, has_slash))
    }
}

/// Another object that has this prefix with or without its slash, or that also has the exact path `/`.
fn stored_twin<'i>(inspection: &Inspection<'i>, location: Location) -> Option<&'i Claimant> {
    let Location { host, by, path } = location;
    let bare = path.strip_suffix('/').unwrap_or(path);
    let is_alone = || inspection.view.is_alone_on(inspection.claimant, host);
    let routes: &[Route] = match by {
        Match::Exact if path == "/" => &[Route::exact(path)],
        Match::Prefix if !bare.is_empty() && !bare.ends_with('/') && !is_alone() => {
            &[Route::prefix(bare), if bare == path { Route::other(&[bare, "/"].concat()) } else { Route::other(bare) }]
        }
        _ => return None,
    };
    let is_twin = |other: &Claimant| {
        let has_slash = || other.has_mark(slash_after(host, bare));
        inspection.proxies_of(&INGRESS_NGINX).any(|proxy| other.detail.proxies.contains(&proxy))
            && (by == Match::Exact || has_slash() == (bare == path))
            && (!other.has_mark(canaries::mark()) || canaries::shares_a_backend(inspection.view, other))
    };
    routes
        .iter()
        .flat_map(|route| inspection.view.others_with_route(inspection.claimant, host, route))
        .find(|other| is_twin(other))
}
