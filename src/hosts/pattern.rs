//! A name in the policy's `hosts`: `*` is one label or a part of one, `**` one or more, and `{namespace}` captures.

use std::hash::{DefaultHasher, Hash, Hasher};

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
    Capture {
        before: String,
        after: String,
    },
    /// With `*` between the two, of which one may be empty.
    Partly {
        before: String,
        after: String,
    },
    One,
    Many,
}

/// A match, with the namespace that it captured.
pub struct Captured<'h>(pub Option<&'h str>);

/// Where a pattern has fixed text.
#[derive(PartialEq, Eq, Hash)]
pub struct Shape {
    /// The labels before `**`, from the left.
    head: Vec<Fixed>,
    /// The others, from the right.
    tail: Vec<Fixed>,
}

/// How much of one label is fixed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fixed {
    All,
    /// This many bytes at its start and at its end.
    Ends(usize, usize),
}

impl Label {
    /// With its fixed start and end.
    fn fixed(&self) -> (Fixed, [&str; 2]) {
        match self {
            Label::Literal(text) => (Fixed::All, [text, ""]),
            Label::Capture { before, after } | Label::Partly { before, after } => {
                (Fixed::Ends(before.len(), after.len()), [before, after])
            }
            Label::One | Label::Many => (Fixed::Ends(0, 0), ["", ""]),
        }
    }
}

impl Shape {
    /// The [`Pattern::fixed_text`] of any pattern of this shape that matches `host`.
    pub fn fixed_text_in(&self, host: &str) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        for (fixed, label) in self.head.iter().zip(host.split('.')).chain(self.tail.iter().zip(host.rsplit('.'))) {
            let ends = match *fixed {
                Fixed::All => [label, ""],
                Fixed::Ends(start, end) => [label.get(..start)?, label.get(label.len().checked_sub(end)?..)?],
            };
            ends.hash(&mut hasher);
        }
        Some(hasher.finish())
    }
}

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
            _ if let Some((before, after)) = label.split_once('*')
                && names::is_subdomain(&format!("{before}a{after}")) =>
            {
                Ok(Label::Partly { before: before.into(), after: after.into() })
            }
            (_, Some(_)) if label.contains('*') => Err(format!("{} has * and {CAPTURE} in one label", Quoted(&text))),
            _ if names::is_subdomain(label) => Ok(Label::Literal(label.into())),
            _ => Err(format!(
                "{} is not a host name: {} is neither a DNS label, one with a single *, ** nor {CAPTURE}",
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

    /// What follows its last `*` or `{namespace}`.
    pub fn fixed_end(&self) -> &str {
        self.text.rsplit(['*', '}']).next().unwrap_or_default()
    }

    /// Greater is more specific: literal labels, then `*` before `**`, then more text beside a `*`, then a capture
    /// before `*`.
    pub fn specificity(&self) -> impl Ord + use<> {
        let literals = self.labels.iter().filter(|label| matches!(label, Label::Literal(_))).count();
        let capture = self.labels.iter().find_map(|label| match label {
            Label::Capture { before, after } => Some(before.len() + after.len()),
            _ => None,
        });
        let beside_stars = self.labels.iter().map(|label| match label {
            Label::Partly { before, after } => before.len() + after.len(),
            _ => 0,
        });
        (literals, !self.labels.contains(&Label::Many), beside_stars.sum::<usize>(), capture, self.labels.len())
    }

    /// The labels before `**`, if there is one, and the others.
    fn halves(&self) -> (Option<&[Label]>, &[Label]) {
        match self.labels.iter().position(|label| *label == Label::Many) {
            Some(many) => (Some(&self.labels[..many]), &self.labels[many + 1..]),
            None => (None, &self.labels[..]),
        }
    }

    pub fn shape(&self) -> Shape {
        let ((head, tail), fixed) = (self.halves(), |label: &Label| label.fixed().0);
        Shape {
            head: head.unwrap_or_default().iter().map(fixed).collect(),
            tail: tail.iter().rev().map(fixed).collect(),
        }
    }

    /// As a digest.
    pub fn fixed_text(&self) -> u64 {
        let ((head, tail), mut hasher) = (self.halves(), DefaultHasher::new());
        head.unwrap_or_default().iter().chain(tail.iter().rev()).for_each(|label| label.fixed().1.hash(&mut hasher));
        hasher.finish()
    }

    pub fn matches<'h>(&self, host: &'h str) -> Option<Captured<'h>> {
        let mut captured = None;
        let mut fits = |pattern: &Label, label: Option<&'h str>| match (pattern, label) {
            (Label::Literal(literal), Some(label)) => literal == label,
            (Label::Capture { before, after }, Some(label)) => {
                captured = label.strip_prefix(before.as_str()).and_then(|rest| rest.strip_suffix(after.as_str()));
                captured.is_some_and(names::is_dns_label)
            }
            (Label::Partly { before, after }, Some(label)) => {
                label.strip_prefix(before.as_str()).is_some_and(|rest| rest.ends_with(after.as_str()))
            }
            (_, label) => label.is_some(),
        };
        let mut labels = host.split('.');
        let (head, tail) = self.halves();
        let matched = tail.iter().rev().all(|pattern| fits(pattern, labels.next_back()))
            && head.unwrap_or_default().iter().all(|pattern| fits(pattern, labels.next()))
            && labels.next().is_some() == head.is_some();
        matched.then_some(Captured(captured))
    }
}
