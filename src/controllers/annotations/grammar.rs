//! The second column of a catalogue: a kind of value, after any number of modifiers.

use std::ops::RangeInclusive;

use super::complaint::{Checked, Complaint};
use super::{fits, json, names, scalar};

pub type ValueCheck = fn(&str) -> Checked;

/// A controller's own kinds of value, by name.
pub type OwnKinds = fn(&str) -> Option<ValueCheck>;

pub enum Grammar {
    /// A kind that takes no arguments.
    Plain(ValueCheck),
    /// What Go's `ParseBool` takes.
    Bool,
    /// A Secret or a ConfigMap, as `[NAMESPACE/]NAME`.
    Reference,
    /// `int [MIN [MAX]]`, of 32 bits by default.
    Int(RangeInclusive<i64>),
    Seconds(RangeInclusive<i64>),
    Size {
        least: i64,
    },
    Enum(Vec<&'static str>),
    EnumAnyCase(Vec<&'static str>),
    /// With the members that it must have.
    JsonObject(Vec<json::Member>),
    JsonArray(Vec<json::Member>),
    /// Spaces at both ends are ignored.
    Padded(Box<Self>),
    /// That text passes too.
    Or(&'static str, Box<Self>),
    /// The value begins with that text.
    Starts(&'static str, Box<Self>),
    List(List, Box<Self>),
}

/// Controllers differ in what they forgive in a list.
#[derive(Clone, Copy, PartialEq)]
pub enum List {
    /// Commas. Items are trimmed of line breaks too, and empty ones are skipped.
    Loose,
    /// The same, but an empty item is an error.
    Full,
    /// Commas and spaces, on one line.
    Inline,
    /// Spaces.
    Words,
}

impl Grammar {
    pub fn parse(words: &[&'static str], own: OwnKinds) -> Option<Self> {
        let inner = |words| Self::parse(words, own).map(Box::new);
        let members = |words: &[&'static str]| words.iter().copied().map(json::Member::parse).collect();
        Some(match *words {
            ["padded", ref rest @ ..] => Self::Padded(inner(rest)?),
            ["or", literal, ref rest @ ..] => Self::Or(literal, inner(rest)?),
            ["starts", prefix, ref rest @ ..] => Self::Starts(prefix, inner(rest)?),
            ["list", ref rest @ ..] => Self::List(List::Loose, inner(rest)?),
            ["full-list", ref rest @ ..] => Self::List(List::Full, inner(rest)?),
            ["inline-list", ref rest @ ..] => Self::List(List::Inline, inner(rest)?),
            ["words", ref rest @ ..] => Self::List(List::Words, inner(rest)?),
            ["int", ref bounds @ ..] => Self::Int(range(bounds)?),
            ["seconds", ref bounds @ ..] => Self::Seconds(range(bounds)?),
            ["size", least] => Self::Size { least: least.parse().ok()? },
            ["enum", ref options @ ..] => Self::Enum(options.to_vec()),
            ["enum-any-case", ref options @ ..] => Self::EnumAnyCase(options.to_vec()),
            ["json-object", ref required @ ..] => Self::JsonObject(members(required)),
            ["json-array", ref required @ ..] => Self::JsonArray(members(required)),
            ["reference"] => Self::Reference,
            ["bool"] => Self::Bool,
            [kind] => Self::Plain(plain(kind).or_else(|| own(kind))?),
            _ => return None,
        })
    }

    pub fn check(&self, value: &str) -> Checked {
        match self {
            Self::Plain(check) => check(value),
            Self::Bool => scalar::boolean(value).map(drop),
            Self::Reference => names::reference(value),
            Self::Int(range) => scalar::int(value, range),
            Self::Seconds(range) => scalar::seconds(value, range),
            Self::Size { least } => scalar::size(value, *least),
            Self::Enum(options) => scalar::one_of(value, options),
            Self::EnumAnyCase(options) if options.iter().any(|option| option.eq_ignore_ascii_case(value)) => Ok(()),
            Self::EnumAnyCase(options) => scalar::one_of(value, options),
            Self::JsonObject(required) => json::check_object(&json::parse(value)?, required),
            Self::JsonArray(required) => json::check_array(&json::parse(value)?, required),
            Self::Padded(inner) => inner.check(value.trim_matches(' ')),
            Self::Or(literal, _) if value == *literal => Ok(()),
            Self::Or(_, inner) => inner.check(value),
            Self::Starts(prefix, inner) if value.starts_with(prefix) => inner.check(value),
            Self::Starts(prefix, _) => Err(Complaint::new(
                format!("the value does not start with \"{prefix}\""),
                format!("Write it in full, from \"{prefix}\" on."),
            )),
            Self::List(list, grammar) => list.check(value, |item| grammar.check(item)),
        }
    }

    pub fn is_reference(&self) -> bool {
        match self {
            Self::Padded(inner) => inner.is_reference(),
            other => matches!(other, Self::Reference),
        }
    }
}

impl List {
    /// Empty ones too.
    pub fn items(self, value: &str) -> impl Iterator<Item = &str> {
        let padding: &[char] = match self {
            Self::Loose | Self::Full => &[' ', '\t', '\n'],
            Self::Inline => &[' '],
            Self::Words => &[],
        };
        value.split(self.separator()).map(move |item| item.trim_matches(padding))
    }

    fn separator(self) -> char {
        if self == Self::Words { ' ' } else { ',' }
    }

    pub fn check(self, value: &str, check_item: impl Fn(&str) -> Checked) -> Checked {
        if self == Self::Inline {
            fits(value)?;
        }
        for (index, item) in self.items(value).enumerate() {
            let checked = match item {
                "" if self == Self::Full => Err(Complaint::new("it is empty", "Remove the extra comma.")),
                "" => Ok(()),
                _ => check_item(item),
            };
            checked.map_err(|mut complaint| {
                if self == Self::Inline && item.contains('\n') {
                    complaint.help = "Write the list on one line, or as a YAML >- block.".to_owned();
                } else if self == Self::Words && item.contains(',') {
                    complaint.help = "Separate the items with spaces, not commas.".to_owned();
                }
                if value.contains(self.separator()) {
                    complaint.message = format!("item {}: {}", index + 1, complaint.message);
                }
                complaint
            })?;
        }
        Ok(())
    }
}

fn range(bounds: &[&str]) -> Option<RangeInclusive<i64>> {
    let bound = |index: usize, default: i32| bounds.get(index).map_or(Some(default.into()), |text| text.parse().ok());
    Some(bound(0, i32::MIN)?..=bound(1, i32::MAX)?)
}

fn plain(kind: &str) -> Option<ValueCheck> {
    Some(match kind {
        "any" => |_| Ok(()),
        "offset" => scalar::offset,
        "address" => names::address,
        "cidr" => names::cidr,
        "header" => names::header,
        "host" => names::host,
        "label" => names::label,
        "line" => names::line,
        "method" => names::method,
        "origin" => names::origin,
        "port" => names::port,
        "token" => names::token,
        "word" => names::word,
        _ => return None,
    })
}
