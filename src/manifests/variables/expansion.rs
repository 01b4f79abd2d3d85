//! The forms of `${NAME}` that Flux knows. Whatever cannot be expanded stays as it is written.

use std::collections::HashMap;

use wildmatch::WildMatch;

/// Of defaults within defaults.
const DEEPEST: usize = 8;
/// More than any value that Kubernetes stores. Variables after it stay as they are.
const LONGEST_RESULT: usize = 4 << 20;

type Values = HashMap<String, String>;

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && split_name(text).0 == text
}

fn split_name(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    text.split_at(if text.starts_with(|c: char| c.is_ascii_digit()) { 0 } else { end })
}

pub fn first_name_in(text: &str) -> Option<&str> {
    text.split("${").skip(1).map(|rest| split_name(rest).0).find(|name| !name.is_empty())
}

pub fn expand(text: &str, values: &Values) -> String {
    expand_at(text, values, 0)
}

fn expand_at(mut rest: &str, values: &Values, depth: usize) -> String {
    let mut result = String::new();
    while let Some((before, after)) = rest.split_once('$').filter(|_| result.len() < LONGEST_RESULT) {
        result += before;
        let Some(opened) = after.strip_prefix('{') else {
            // `$$` is one dollar sign.
            result.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        let Some(end) = closing_brace(opened) else { return result + "$" + after };
        let inside = &opened[..end];
        result += &evaluate(inside, values, depth).unwrap_or_else(|| format!("${{{inside}}}"));
        rest = &opened[end + 1..];
    }
    result + rest
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 1;
    text.match_indices(['{', '}']).map(|(at, _)| at).find(|at| {
        open += if text[*at..].starts_with('}') { -1 } else { i32::from(text[..*at].ends_with('$')) };
        open == 0
    })
}

/// What stands between `${` and `}`.
fn evaluate(expression: &str, values: &Values, depth: usize) -> Option<String> {
    if let Some(name) = expression.strip_prefix('#') {
        return Some(values.get(name)?.len().to_string());
    }
    let (name, operation) = split_name(expression);
    if name.is_empty() || depth > DEEPEST {
        return None;
    }
    let argument = |text| expand_at(text, values, depth + 1);
    if let Some(default) = [":=", ":-", "=", "-"].iter().find_map(|operator| operation.strip_prefix(operator)) {
        return Some(values.get(name).filter(|value| !value.is_empty()).cloned().unwrap_or_else(|| argument(default)));
    }
    let value = values.get(name)?;
    let (first, others) = value.split_at(value.ceil_char_boundary(1));
    match operation {
        "" => Some(value.clone()),
        "^^" => Some(value.to_uppercase()),
        ",," => Some(value.to_lowercase()),
        "^" => Some(first.to_uppercase() + others),
        "," => Some(first.to_lowercase() + others),
        _ if operation.starts_with(':') => part(value, &operation[1..]),
        _ if operation.starts_with('/') => Some(replaced(value, &argument(&operation[1..]))),
        _ if operation.starts_with(['#', '%']) => Some(trimmed(value, &argument(operation)).to_owned()),
        _ => None,
    }
}

/// `OFFSET` or `OFFSET:LENGTH`.
fn part(value: &str, bounds: &str) -> Option<String> {
    let (offset, length) = match bounds.split_once(':') {
        Some((offset, length)) => (offset, length.parse().ok()?),
        None => (bounds, usize::MAX),
    };
    Some(value.chars().skip(offset.parse().ok()?).take(length).collect())
}

/// `OLD/NEW`, after `/` for all, `#` for the start, or `%` for the end. `\/` is a slash.
fn replaced(value: &str, operation: &str) -> String {
    let (place, rest) = operation.split_at(usize::from(operation.starts_with(['/', '#', '%'])));
    let divider = rest.match_indices('/').map(|(at, _)| at).find(|at| !rest[..*at].ends_with('\\'));
    let (old, new) = divider.map_or((rest, ""), |at| (&rest[..at], &rest[at + 1..]));
    let (old, new) = (old.replace(r"\/", "/"), new.replace(r"\/", "/"));
    match place {
        "/" if value.len().saturating_mul(new.len()) < LONGEST_RESULT => value.replace(&old, &new),
        "#" => value.strip_prefix(&old).map_or(value.to_owned(), |rest| new + rest),
        "%" => value.strip_suffix(&old).map_or(value.to_owned(), |rest| rest.to_owned() + &new),
        _ => value.replacen(&old, &new, 1),
    }
}

/// `#GLOB` and `%GLOB` take off the shortest start or end that matches, and `##GLOB` and `%%GLOB` the longest.
fn trimmed<'v>(value: &'v str, operation: &str) -> &'v str {
    let (is_start, is_longest) =
        (operation.starts_with('#'), operation.starts_with("##") || operation.starts_with("%%"));
    let glob = WildMatch::new(&operation[1 + usize::from(is_longest)..]);
    let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let rests =
        cuts.filter_map(
            |(start, end)| {
                if is_start { glob.matches(start).then_some(end) } else { glob.matches(end).then_some(start) }
            },
        );
    let shorter = rests.filter(|rest| rest.len() < value.len());
    if is_longest { shorter.min_by_key(|rest| rest.len()) } else { shorter.max_by_key(|rest| rest.len()) }
        .unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_expands_and_all_else_stays() {
        let values = [("HOST", "a.Example.com"), ("EMPTY", "")].map(|(name, value)| (name.into(), value.into())).into();
        for (written, expected) in [
            ("x.${HOST}${EMPTY}", "x.a.Example.com"),
            ("${NONE:=b} ${EMPTY:-c} ${NONE=${HOST:0:1}} ${HOST:=d}", "b c a a.Example.com"),
            (
                "${HOST/./-} ${HOST//./-} ${HOST/#a./} ${HOST/%com/org}",
                "a-Example.com a-Example-com Example.com a.Example.org",
            ),
            (
                "${HOST^} ${HOST^^} ${HOST,,} ${#HOST} ${HOST:2}",
                "A.Example.com A.EXAMPLE.COM a.example.com 13 Example.com",
            ),
            ("${HOST#*.} ${HOST##*.} ${HOST%.*} ${HOST%%.*}", "Example.com com a.Example a"),
            ("$${HOST} $$", "${HOST} $"),
            (
                "/$1 $HOST ${1} ${NONE} ${NONE/./-} ${HOST?} ${HOST",
                "/$1 $HOST ${1} ${NONE} ${NONE/./-} ${HOST?} ${HOST",
            ),
        ] {
            assert_eq!(expand(written, &values), expected);
        }
    }
}
