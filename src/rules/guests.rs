//! Where a guest would reach beyond the paths that the policy gives it.
//!
//! Such a claim stays a guest's, which holds nothing. If it counted as an ordinary claim, one that is stored already
//! would make its namespace a holder of the host.

use std::sync::Arc;

use compact_str::CompactString;

use super::{Context, Report};
use crate::hosts::Standing;
use crate::json::Field;
use crate::model::{Mention, Routed};
use crate::text::{Plain, Quoted, digest};

pub struct Overreach {
    /// The namespace whose requests it would get, if one is on the host.
    pub keeper: Option<CompactString>,
    pub entitlement: Standing,
    host: Arc<str>,
    field: Field,
    identity: u64,
    message: String,
    help: String,
}

impl Overreach {
    pub fn report(self, report: &mut Report) {
        let whose = self.keeper.map(|owner| format!(", which belongs to namespace {}", Plain(&owner)));
        report.about(&self.host).add(self.field, self.identity, self.message + &whose.unwrap_or_default(), self.help);
    }
}

pub fn overreaches(cx: &Context) -> Vec<Overreach> {
    let mut found = Vec::new();
    for mention in cx.reading.mentions.iter().filter(|mention| cx.table.has_guests() && !mention.paths.is_empty()) {
        let Some(claim) = cx.claimant.claim(&mention.name).filter(|claim| !claim.host.is_empty()) else { continue };
        let host = &claim.host;
        let visit = cx.ask(|view| {
            (view.standing(claim, cx.namespace) == Standing::Guest).then(|| {
                let prefixes: Vec<String> = view.guest_paths(host, cx.namespace).into_iter().map(Into::into).collect();
                (
                    prefixes,
                    cx.reading.makes_regexes || view.has_regexes_beside(&cx.claimant, host),
                    view.keeper(host, cx.namespace),
                    view.entitlement(host, cx.namespace),
                )
            })
        });
        let Some((prefixes, has_regexes, keeper, entitlement)) = visit else { continue };
        let mut add = |field, identity, (message, help)| {
            found.push(Overreach {
                keeper: keeper.clone(),
                entitlement,
                host: host.clone(),
                field,
                identity,
                message,
                help,
            });
        };
        for (key, value) in &cx.reading.affects_neighbours {
            let message = format!("a guest may not set this, since it acts on all of {}", Quoted(host));
            add(Field::annotation(key), digest((host, value)), (message, "Remove it.".into()));
        }
        for path in
            mention.paths.iter().filter(|path| prefixes.iter().all(|prefix| !path.keeps_to(prefix, has_regexes)))
        {
            add(path.place.field(), digest((host, &path.path, &path.route)), stray_path(mention, path, &prefixes));
        }
    }
    found
}

fn stray_path(mention: &Mention, path: &Routed, prefixes: &[String]) -> (String, String) {
    let prefix =
        prefixes.iter().find(|prefix| path.route.is_under(prefix)).map_or("", |prefix| prefix.trim_end_matches('/'));
    let outside = format!("{prefix}-admin");
    let message = format!("{} would also match {} on {}", Quoted(&path.path), Quoted(&outside), Quoted(&mention.name));
    (message, format!("Write {}/, with its final slash.", Plain(prefix)))
}
