//! The narrowest overrides that admit what is stored.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::hosts::View;
use crate::json::{Field, Json, Step};
use crate::manifests::Item;
use crate::model::{Metadata, names};
use crate::policy::{Finding, LIMITS, Mode, Policy};
use crate::rules::About;
use crate::text::Plain;

/// The option by which a rule passes over annotations.
pub const EXCEPT: &str = "except";

/// How much of a rule has to give way for one object.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relief {
    /// It passes over these annotations.
    Keys(BTreeSet<String>),
    /// It only warns about these hosts.
    Hosts(BTreeSet<String>),
    /// It only warns.
    Whole,
}

/// By rule.
pub type Reliefs = BTreeMap<String, Relief>;

/// By kind, namespace and name.
#[derive(Default)]
pub struct Exceptions(BTreeMap<(&'static str, String, String), Reliefs>);

/// It matches exactly the objects that need it.
pub struct Override<'a> {
    pub namespaces: Vec<&'a str>,
    pub names: Vec<&'a str>,
    pub kind: &'static str,
    pub hosts: Option<&'a BTreeSet<String>>,
    pub rules: BTreeMap<&'a str, &'a Relief>,
}

impl Relief {
    fn of(finding: &Finding) -> Relief {
        let takes_keys = About::of(&finding.rule).is_some_and(|about| about.relaxing_options.contains(&EXCEPT));
        match (finding.field.steps(), &finding.host) {
            (_, Some(host)) if names::is_subdomain_or_wildcard(host) => Relief::Hosts([host.to_string()].into()),
            ([.., Step::Key(key)], _)
                if takes_keys && names::is_annotation_key(key) && finding.field == Field::annotation(key) =>
            {
                Relief::Keys([key.to_string()].into())
            }
            _ => Relief::Whole,
        }
    }

    fn widen(&mut self, other: Relief) {
        match (&mut *self, other) {
            (Relief::Keys(ours), Relief::Keys(theirs)) | (Relief::Hosts(ours), Relief::Hosts(theirs)) => {
                ours.extend(theirs)
            }
            _ => *self = Relief::Whole,
        }
    }

    fn hosts(&self) -> Option<&BTreeSet<String>> {
        if let Relief::Hosts(hosts) = self { Some(hosts) } else { None }
    }
}

impl Exceptions {
    /// Adds what the object needs beyond `policy`, and says whether that was anything. `Err` names an object that
    /// is past a limit.
    pub fn admit(&mut self, item: &Item, policy: &Policy, view: &View) -> Result<bool, String> {
        let shown = || format!("{} {}/{}", item.shape.kind.name, Plain(&item.namespace), Plain(&item.name));
        let object = Json::parse(item.text).map_err(|_| shown())?;
        // The draft has nothing that expires.
        let decision = policy.decide(&item.subject(&object), view, Timestamp::UNIX_EPOCH);
        let denials: Vec<&Finding> = decision.findings.iter().filter(|one| one.uncapped_mode == Mode::Deny).collect();
        if denials.iter().any(|finding| finding.rule == LIMITS) {
            return Err(shown());
        }
        let id = (item.shape.kind.name, item.namespace.clone(), Metadata::of(&object).name_or_prefix().to_owned());
        for of_rule in denials.chunk_by(|a, b| a.rule == b.rule) {
            // Findings past a rule's cap are only counted, so nothing narrower is known to be enough.
            let is_capped = decision.omitted() > 0 && of_rule.len() >= crate::rules::FINDINGS_KEPT;
            for finding in of_rule {
                let relief = if is_capped { Relief::Whole } else { Relief::of(finding) };
                let reliefs = self.0.entry(id.clone()).or_default();
                reliefs.entry(finding.rule.to_string()).or_insert_with(|| relief.clone()).widen(relief);
            }
        }
        Ok(!denials.is_empty())
    }

    /// Objects with like needs share one: first within a namespace, and then across those with the same names.
    pub fn overrides(&self) -> Vec<Override<'_>> {
        let mut by_need: BTreeMap<_, BTreeMap<&str, Vec<&str>>> = BTreeMap::new();
        for ((kind, namespace, name), reliefs) in &self.0 {
            let mut by_hosts: BTreeMap<_, BTreeMap<&str, &Relief>> = BTreeMap::new();
            for (rule, relief) in reliefs {
                by_hosts.entry(relief.hosts()).or_default().insert(rule, relief);
            }
            for (hosts, rules) in by_hosts {
                by_need.entry((hosts, rules, *kind)).or_default().entry(namespace).or_default().push(name);
            }
        }
        let mut overrides = Vec::new();
        for ((hosts, rules, kind), by_namespace) in by_need {
            let mut by_names: BTreeMap<Vec<&str>, Vec<&str>> = BTreeMap::new();
            by_namespace.into_iter().for_each(|(namespace, names)| by_names.entry(names).or_default().push(namespace));
            let each = |(names, namespaces)| Override { namespaces, names, kind, hosts, rules: rules.clone() };
            overrides.extend(by_names.into_iter().map(each));
        }
        overrides
    }
}
