//! A name in the policy's `hosts`: `*` is one label, `**` one or more, and `{namespace}` captures.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::names;
use crate::text::Quoted;

const CAPTURE: &str = "{namespace}";

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Pattern {
    pub text: String,
    labels: Vec<Label>,
}

#[derive(Clone, Debug, PartialEq)]
enum Label {
    Literal(String),
    Capture { before: String, after: String },
    One,
    Many,
}

/// A match, with the namespace that it captured.
pub struct Match<'h>(pub Option<&'h str>);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let text = names::canonical_host(&text).into_owned();
        let label = |label: &str| match (label, label.split_once(CAPTURE)) {
            ("*", _) => Ok(Label::One),
            ("**", _) => Ok(Label::Many),
            (_, Some((before, after))) if names::is_subdomain(&format!("{before}a{after}")) => {
                Ok(Label::Capture { before: before.into(), after: after.into() })
            }
            _ if names::is_subdomain(label) => Ok(Label::Literal(label.into())),
            _ => Err(format!(
                "{} is not a host name: {} is neither a DNS label, *, ** nor {CAPTURE}",
                Quoted(&text),
                Quoted(label)
            )),
        };
        let labels = text.split('.').map(label).collect::<Result<Vec<_>, _>>()?;
        if text.matches("**").count() > 1 || text.matches(CAPTURE).count() > 1 {
            return Err(format!("{} may hold ** and {CAPTURE} once each", Quoted(&text)));
        }
        Ok(Pattern { text, labels })
    }
}

impl Pattern {
    pub fn is_literal(&self) -> bool {
        self.labels.iter().all(|label| matches!(label, Label::Literal(_)))
    }

    /// Greater is more specific: literal labels, then `*` before `**`, then a capture before `*`.
    pub fn specificity(&self) -> impl Ord + use<> {
        let literals = self.labels.iter().filter(|label| matches!(label, Label::Literal(_))).count();
        let capture = self.labels.iter().find_map(|label| match label {
            Label::Capture { before, after } => Some(before.len() + after.len()),
            _ => None,
        });
        (literals, !self.labels.contains(&Label::Many), capture, self.labels.len())
    }

    pub fn matches<'h>(&self, host: &'h str) -> Option<Match<'h>> {
        let mut captured = None;
        let mut fits = |pattern: &Label, label: Option<&'h str>| match (pattern, label) {
            (Label::Literal(literal), Some(label)) => literal == label,
            (Label::Capture { before, after }, Some(label)) => {
                captured = label.strip_prefix(before.as_str()).and_then(|rest| rest.strip_suffix(after.as_str()));
                captured.is_some_and(names::is_dns_label)
            }
            (_, label) => label.is_some(),
        };
        let mut labels = host.split('.');
        let (head, tail) = match self.labels.iter().position(|label| *label == Label::Many) {
            Some(many) => (Some(&self.labels[..many]), &self.labels[many + 1..]),
            None => (None, &self.labels[..]),
        };
        let matched = tail.iter().rev().all(|pattern| fits(pattern, labels.next_back()))
            && head.unwrap_or_default().iter().all(|pattern| fits(pattern, labels.next()))
            && labels.next().is_some() == head.is_some();
        matched.then_some(Match(captured))
    }
}
