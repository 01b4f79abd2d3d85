//! `${NAME}` in manifests, as Flux substitutes it after a build.

mod expansion;
mod file;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Context;

use super::files::printed;
use super::input::read_text;
use crate::json::Json;
use crate::policy::Finding;
use crate::rules::About;
use crate::text::Plain;
use crate::yaml::{self, Document};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

pub struct Variables(HashMap<String, String>);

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
        Ok(Variables(all.map(|(name, value)| (name, value.replace('\n', ""))).collect()))
    }

    /// `text` is what the document was read from.
    pub fn substitute_in(&self, document: &mut Document, text: &str) {
        let metadata = document.value.get("metadata");
        if ["labels", "annotations"].iter().any(|map| metadata.get(map).get(OPT_OUT).text() == "disabled") {
            return;
        }
        let expand = |written: &str| written.contains('$').then(|| expansion::expand(written, &self.0));
        document.replace_texts(expand, |written, span| {
            let expanded = expand(written).filter(|expanded| expanded != written)?;
            let has_no_quotes = text.get(span.bytes()) == Some(written);
            Some(if has_no_quotes { as_unquoted(expanded) } else { expanded.into() })
        });
    }
}

/// Flux substitutes in the text, so `number: ${PORT}` is a number, and a value can bring its own quotes.
fn as_unquoted(text: String) -> Json<'static> {
    let read = yaml::documents(&format!("value: {text}")).next().and_then(Result::ok);
    match read.and_then(|document| document.into_member("value")).map(|member| member.value) {
        Some(Json::String(_)) if !text.starts_with(['"', '\'']) => text.into(),
        Some(value) => value,
        None => text.into(),
    }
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
