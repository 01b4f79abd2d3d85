//! `#GLOB` and `%GLOB` take off the shortest start or end that matches, and `##GLOB` and `%%GLOB` the longest.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

enum Step {
    /// `*`
    Many,
    One {
        ranges: Vec<RangeInclusive<char>>,
        is_negated: bool,
    },
}

pub fn by_glob(value: &str, sign: &str, glob: &str) -> String {
    let is_longest = sign.len() == 2;
    // For an end, Flux reverses the glob's very text, brackets too.
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    match sign.starts_with('#') {
        true => without_start(value, glob, is_longest).to_owned(),
        false => reversed(without_start(&reversed(value), &reversed(glob), is_longest)),
    }
}

/// It reads the value once, and keeps track of every step at which the glob may be.
fn without_start<'v>(value: &'v str, glob: &str, is_longest: bool) -> &'v str {
    let Some(steps) = parse(glob) else { return value };
    let pass_stars = |reached: &mut [bool]| {
        for (index, step) in steps.iter().enumerate() {
            reached[index + 1] |= reached[index] && matches!(step, Step::Many);
        }
    };
    let (mut reached, mut rest) = (vec![false; steps.len() + 1], value);
    reached[0] = true;
    pass_stars(&mut reached);
    for (at, next) in value.char_indices() {
        reached[steps.len()] = false;
        for (index, step) in steps.iter().enumerate().rev() {
            if let Step::One { ranges, is_negated } = step {
                let fits = ranges.iter().any(|range| range.contains(&next)) != *is_negated;
                reached[index + 1] |= std::mem::take(&mut reached[index]) && fits;
            }
        }
        pass_stars(&mut reached);
        if reached[steps.len()] {
            rest = &value[at + next.len_utf8()..];
            if !is_longest {
                break;
            }
        }
    }
    rest
}

/// `None` for a glob that is malformed, and so matches nothing.
fn parse(glob: &str) -> Option<Vec<Step>> {
    let (mut chars, mut steps) = (glob.chars().peekable(), Vec::new());
    while let Some(next) = chars.next() {
        steps.push(match next {
            '*' => Step::Many,
            '?' => Step::One { ranges: Vec::new(), is_negated: true },
            '[' => class(&mut chars)?,
            _ => {
                let only = if next == '\\' { chars.next()? } else { next };
                Step::One { ranges: vec![only..=only], is_negated: false }
            }
        });
    }
    Some(steps)
}

fn class(chars: &mut Peekable<Chars>) -> Option<Step> {
    let bound = |chars: &mut Peekable<Chars>| match chars.next()? {
        '-' | ']' => None,
        '\\' => chars.next(),
        other => Some(other),
    };
    let (is_negated, mut ranges) = (chars.next_if_eq(&'^').is_some(), Vec::new());
    while ranges.is_empty() || chars.next_if_eq(&']').is_none() {
        let low = bound(chars)?;
        ranges.push(low..=if chars.next_if_eq(&'-').is_some() { bound(chars)? } else { low });
    }
    Some(Step::One { ranges, is_negated })
}
