//! Drafts a policy under which all that is stored can be created again, in any order.

mod entries;
mod exceptions;
mod isolation;
mod names;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Context;

use crate::kinds::{Judged, KINDS, Kind};
use crate::manifests::{Item, Listing};
use crate::policy::{Policy, Sources};
use entries::Entries;
use exceptions::Exceptions;
use isolation::{Platform, Wildcards, propose_platform};

/// An exception can uncover a finding that only echoed the excepted one, and that one none.
const ROUNDS: usize = 3;

pub struct Wishes<'a> {
    pub preset: &'a str,
    /// Write down every host's owner.
    pub pin: bool,
    /// Leave out what does not concern this namespace.
    pub only: Option<&'a str>,
}

impl Wishes<'_> {
    fn isolates(&self) -> bool {
        self.preset == "isolated"
    }
}

/// It prints as a policy file.
#[derive(Default)]
pub struct Draft {
    preset: String,
    families: Vec<&'static str>,
    /// By class.
    controllers: BTreeMap<String, &'static str>,
    platform: Platform,
    wildcards: Wildcards,
    entries: Entries,
    exceptions: Exceptions,
    /// The objects that no policy admits.
    pub past_a_limit: BTreeSet<String>,
}

pub fn draft(listing: &Listing, wishes: &Wishes) -> anyhow::Result<Draft> {
    let items = listing.oldest_first();
    let is_wanted = |kind: &&&Kind| {
        kind.is_ingress()
            || (wishes.isolates() && kind.judged == Judged::Whole)
            || items.iter().any(|item| item.shape.kind == **kind)
            || names::is_found(kind, listing, &items)
    };
    let mut families: Vec<&str> = KINDS.iter().filter(is_wanted).map(|kind| kind.family).collect();
    families.dedup();
    let mut draft = Draft { preset: wishes.preset.into(), families, ..Draft::default() };
    if wishes.isolates() {
        draft.platform = propose_platform(&items, &listing.surroundings().namespaces);
    }
    if items.iter().any(|item| item.shape.kind.judged != Judged::Whole) {
        let policy = draft.policy()?;
        names::propose_platform(&items, &policy, &listing.facts(&items, &policy), &mut draft.platform);
    }

    let policy = draft.policy()?;
    let facts = listing.facts(&items, &policy);
    let known = |class: &str| Some((class.to_owned(), policy.setup(&facts.classes).known_controller(class)?.id));
    draft.controllers = facts.classes.names().filter_map(known).collect();
    draft.entries = Entries::of(&policy.view(&facts), wishes);
    if wishes.isolates() {
        draft.wildcards = Wildcards::of(&policy.view(&facts));
        draft.wildcards.granted.retain(|namespace, _| wishes.only.is_none_or(|only| only == namespace));
    }

    let mut denied: Vec<&Item> =
        items.iter().filter(|item| wishes.only.is_none_or(|only| only == item.namespace)).collect();
    for _ in 0..ROUNDS {
        if denied.is_empty() {
            break;
        }
        let policy = draft.policy()?;
        let view = policy.view(&facts).in_any_order();
        denied.retain(|item| match draft.exceptions.admit(item, &policy, &view) {
            Ok(is_excepted) => is_excepted,
            Err(object) => {
                draft.past_a_limit.insert(object);
                false
            }
        });
    }
    Ok(draft)
}

impl Draft {
    fn policy(&self) -> anyhow::Result<Policy> {
        Policy::parse(&self.to_string(), Path::new("draft"), &Sources::default())
            .context("the drafted policy does not load")
    }
}
