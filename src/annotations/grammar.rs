//! The second column of a catalogue: a kind of value, after any number of modifiers.

use std::ops::RangeInclusive;

use super::complaint::{Checked, Complaint};
use super::{aws, names, nginx, scalar};

pub enum Grammar {
    /// A kind that takes no arguments.
    Plain(fn(&str) -> Checked),
    Reference,
    Int(RangeInclusive<i64>),
    Seconds(RangeInclusive<i64>),
    Size {
        least: i64,
    },
    Enum(Vec<&'static str>),
    EnumAnyCase(Vec<&'static str>),
    JsonObject(Vec<aws::Member>),
    JsonArray(Vec<aws::Member>),
    Padded(Box<Self>),
    Or(&'static str, Box<Self>),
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
    pub fn parse(words: &[&'static str]) -> Option<Self> {
        let inner = |words| Self::parse(words).map(Box::new);
        let members = |words: &[&'static str]| words.iter().copied().map(aws::Member::parse).collect();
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
            [kind] => Self::Plain(plain(kind)?),
            _ => return None,
        })
    }

    pub fn check(&self, value: &str) -> Checked {
        match self {
            Self::Plain(check) => check(value),
            Self::Reference => names::reference(value),
            Self::Int(range) => scalar::int(value, range),
            Self::Seconds(range) => scalar::seconds(value, range),
            Self::Size { least } => scalar::size(value, *least),
            Self::Enum(options) => scalar::one_of(value, options),
            Self::EnumAnyCase(options) if options.iter().any(|option| option.eq_ignore_ascii_case(value)) => Ok(()),
            Self::EnumAnyCase(options) => scalar::one_of(value, options),
            Self::JsonObject(required) => aws::json_object(value, required),
            Self::JsonArray(required) => aws::json_array(value, required),
            Self::Padded(inner) => inner.check(value.trim_matches(' ')),
            Self::Or(literal, _) if value == *literal => Ok(()),
            Self::Or(_, inner) => inner.check(value),
            Self::Starts(prefix, inner) if value.starts_with(prefix) => inner.check(value),
            Self::Starts(prefix, _) => Err(Complaint::new(
                format!("the value does not start with \"{prefix}\""),
                format!("Write it in full, from \"{prefix}\" on."),
            )),
            Self::List(list, item) => list.check(value, item),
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
    fn check(self, value: &str, grammar: &Grammar) -> Checked {
        let (separator, padding): (char, &[char]) = match self {
            Self::Loose | Self::Full => (',', &[' ', '\t', '\n']),
            Self::Inline => (',', &[' ']),
            Self::Words => (' ', &[]),
        };
        if self == Self::Inline {
            nginx::fits(value)?;
        }
        for (index, item) in value.split(separator).map(|item| item.trim_matches(padding)).enumerate() {
            let checked = match item {
                "" if self == Self::Full => Err(Complaint::new("it is empty", "Remove the extra comma.")),
                "" => Ok(()),
                _ => grammar.check(item),
            };
            checked.map_err(|mut complaint| {
                if self == Self::Inline && item.contains('\n') {
                    complaint.help = "Write the list on one line, or as a YAML >- block.".to_owned();
                } else if self == Self::Words && item.contains(',') {
                    complaint.help = "Separate the items with spaces, not commas.".to_owned();
                }
                if value.contains(separator) {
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

fn plain(kind: &str) -> Option<fn(&str) -> Checked> {
    Some(match kind {
        "any" => |_| Ok(()),
        "bool" => scalar::boolean,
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
        "server-name" => names::server_name,
        "token" => names::token,
        "word" => names::word,
        "cache-duration" => nginx::cache_duration,
        "ciphers" => nginx::ciphers,
        "error-status" => nginx::error_status,
        "mirror-url" => nginx::mirror_url,
        "pattern" => nginx::pattern,
        "redirect" => nginx::redirect,
        "regex" => nginx::regex,
        "replacement" => nginx::replacement,
        "rewrite" => nginx::rewrite,
        "text" => nginx::text,
        "uri" => nginx::uri,
        "url" => nginx::url,
        "variables" => nginx::variables,
        "balancer-name" => aws::balancer_name,
        "group-name" => aws::group_name,
        "listen-ports" => aws::listen_ports,
        "map" => aws::map,
        "success-codes" => aws::success_codes,
        _ => return None,
    })
}
