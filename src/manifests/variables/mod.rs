//! `${NAME}` in manifests, as Flux substitutes it after a build.

mod expansion;
mod file;
mod trim;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Context;

use super::files::printed;
use super::input::read_text;
use crate::json::Json;
use crate::policy::Finding;
use crate::rules::About;
use crate::text::Plain;
use crate::yaml::{self, Document};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// In bytes that substitution reads or writes. The first is far more than Kubernetes stores of one object.
const BUDGET_OF_ONE: usize = 8 << 20;
const BUDGET_OF_ALL: usize = 256 << 20;

pub struct Variables {
    values: HashMap<String, String>,
    spent: AtomicUsize,
}

/// Reads the value of a `--var` flag.
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if expansion::is_name(name) => Ok((name.to_owned(), value.to_owned())),
        _ => Err("write NAME=VALUE, with a name of letters, digits and _ that starts with no digit"),
    }
}

impl Variables {
    /// The last value of a name counts, and `assignments` come last.
    pub fn new(files: &[PathBuf], assignments: &[(String, String)]) -> anyhow::Result<Variables> {
        let mut all = Vec::new();
        for path in files {
            let read = read_text(path).map_err(anyhow::Error::from).and_then(|text| file::parse(&text));
            all.extend(read.with_context(|| format!("cannot read the variables in {}", Plain(&printed(path))))?);
        }
        // Flux drops line breaks, such as the one that ends a YAML block.
        let all = all.into_iter().chain(assignments.iter().cloned());
        let values = all.map(|(name, value)| (name, value.replace('\n', ""))).collect();
        Ok(Variables { values, spent: AtomicUsize::new(0) })
    }

    pub fn substitute_in(&self, document: &mut Document) -> Result<(), yaml::Error> {
        let metadata = document.value.get("metadata");
        if ["labels", "annotations"].iter().any(|map| metadata.get(map).get(OPT_OUT).text() == "disabled") {
            return Ok(());
        }
        let granted = BUDGET_OF_ONE.min(BUDGET_OF_ALL.saturating_sub(self.spent.load(Ordering::Relaxed)));
        let mut budget = granted;
        let replaced = document.replace_texts(|written| self.substitute(written, &mut budget));
        self.spent.fetch_add(granted - budget, Ordering::Relaxed);
        replaced
    }

    /// Flux substitutes in YAML that has been written again, with quotes only where a text needs them. So `"${PORT}"`
    /// becomes a number, and a value can bring its own quotes.
    fn substitute(&self, written: &str, budget: &mut usize) -> Result<Option<Json<'static>>, String> {
        if !written.contains('$') {
            return Ok(None);
        }
        let expanded = expansion::expand(written, &self.values, budget).map_err(|refusal| refusal.to_string())?;
        if expanded == written || as_unquoted(written).is_none_or(|read| read.as_str() != Some(written)) {
            return Ok(Some(expanded.into()));
        }
        let unreadable =
            "with its variables, this is no YAML. Flux drops its quotes, so put quotes in the variable's value";
        as_unquoted(&expanded).map(Some).ok_or(unreadable.into())
    }
}

fn as_unquoted(text: &str) -> Option<Json<'static>> {
    let document = yaml::documents(&format!("value: {text}")).next()?.ok()?;
    Some(document.into_member("value")?.value)
}

/// Adds to the help of a finding that a variable in `object` may have caused.
pub fn point_to_var(finding: &mut Finding, object: &Json) {
    if About::of(&finding.rule).is_some_and(|about| about.judges_keys) {
        return;
    }
    let texts = [object.at(&finding.field).text(), &finding.field.to_string(), &finding.message];
    if let Some(name) = texts.iter().find_map(|text| expansion::first_name_in(text)) {
        let name = Plain(name);
        finding.help += &format!(" If ${{{name}}} is substituted when this is deployed, pass --var {name}=VALUE.");
    }
}
