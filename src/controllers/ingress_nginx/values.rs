//! Values that ingress-nginx writes into nginx.conf, some quoted and some bare, depending on the release.
//!
//! Each is an allowlist that is safe in both places. They also refuse what nginx would not load,
//! since one such value stops reloads for every tenant.

use std::sync::LazyLock;

use regex::Regex;

use crate::controllers::annotations::{
    Checked, Complaint, ValueCheck, alphanumeric_or, fits, only, pcre, require, scalar,
};

/// RFC 3986's punctuation, less `#`, `'` and `;`.
const URI: &str = "-._~:/?[]@!$&()*+,=%";

pub fn kind(name: &str) -> Option<ValueCheck> {
    Some(match name {
        "aliases" => super::aliases::check,
        "cache-duration" => cache_duration,
        "ciphers" => ciphers,
        "error-status" => error_status,
        "mirror-url" => mirror_url,
        "pattern" => pattern,
        "redirect" => redirect,
        "regex" => regex,
        "replacement" => replacement,
        "rewrite" => rewrite,
        "text" => text,
        "uri" => uri,
        "url" => url,
        "variables" => variables,
        _ => return None,
    })
}

/// Any part of a URL, with `$name` and `$1`.
fn uri(value: &str) -> Checked {
    fits(value)?;
    let is_plain = alphanumeric_or(URI);
    let help = match value.chars().find(|c| !is_plain(*c)) {
        Some('#' | '\\') => {
            "Remove it. ingress-nginx 1.12 and later refuse it too, and its percent-encoding is another URL."
        }
        _ => "Remove it or percent-encode it. Write a variable as $name, with no braces.",
    };
    only(value, is_plain, help)?;
    dollars(value)
}

/// The same, and `${name}`.
fn variables(value: &str) -> Checked {
    fits(value)?;
    let plain = alphanumeric_or(URI);
    only(value, |c| plain(c) || c == '{' || c == '}', "Write plain text and nginx variables, with no spaces.")?;
    dollars(value)?;
    // Each `${` has its `}` by now, so any further brace is loose.
    if value.matches(['{', '}']).count() != 2 * value.matches("${").count() {
        return Err(Complaint::new("a brace is not part of a variable", "Use braces only as in ${name}."));
    }
    Ok(())
}

fn dollars(value: &str) -> Checked {
    let in_name = alphanumeric_or("_");
    let is_variable = |rest: &str| match rest.strip_prefix('{') {
        Some(rest) => rest.split_once('}').is_some_and(|(name, _)| !name.is_empty() && name.chars().all(&in_name)),
        None => rest.starts_with(&in_name),
    };
    // Captures count from 1: to nginx, `$0` is an unknown variable.
    if value.split('$').skip(1).all(|rest| is_variable(rest) && !rest.trim_start_matches('{').starts_with('0')) {
        return Ok(());
    }
    Err(Complaint::new("a \"$\" starts no variable", "Write $name or $1, or %24 for a dollar sign."))
}

fn url(value: &str) -> Checked {
    uri(value)?;
    absolute(value)
}

fn mirror_url(value: &str) -> Checked {
    variables(value)?;
    absolute(value)
}

/// A URL, or a path on the same host.
fn redirect(value: &str) -> Checked {
    if value.starts_with(['/', '$']) { uri(value) } else { url(value) }
}

fn absolute(value: &str) -> Checked {
    let help = "Write a whole URL, such as \"https://example.com/path\".";
    let is_http = |scheme: &str| ["http", "https", "$scheme"].iter().any(|known| known.eq_ignore_ascii_case(scheme));
    let Some((_, rest)) = value.split_once("://").filter(|(scheme, _)| is_http(scheme)) else {
        return Err(Complaint::new("the URL does not start with http:// or https://", help));
    };
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    if host.is_empty() || host.starts_with(':') || host.contains("..") {
        return Err(Complaint::new("the URL has no valid host", help));
    }
    Ok(())
}

fn rewrite(value: &str) -> Checked {
    uri(value)?;
    only(
        value,
        |c| c != '?',
        "Leave the query out: nginx keeps the request's own, and \"?\" here sets off CVE-2026-42945.",
    )
}

/// Text to look for in a response, or after `~` a regex.
fn pattern(value: &str) -> Checked {
    let Some(expression) = value.strip_prefix("~*").or_else(|| value.strip_prefix('~')) else { return uri(value) };
    fits(value)?;
    let plain = alphanumeric_or(URI);
    only(
        value,
        |c| plain(c) || c == '^' || c == '|',
        "Write the regex with no spaces, quotes, braces or backslashes.",
    )?;
    compiles(expression)
}

/// A pattern, and what replaces it.
fn replacement(value: &str) -> Checked {
    let Some((from, to)) = value.split_once(' ') else {
        return Err(Complaint::new("the value is one word, not two", "Write \"OLD NEW\", or \"off\"."));
    };
    pattern(from).and_then(|()| uri(to.trim_start_matches(' '))).map_err(|complaint| {
        Complaint::new(format!("in one of the words, {}", complaint.message), "Write two plain words: \"OLD NEW\".")
    })
}

/// Prose, which the template always quotes. nginx expands `$` even there.
fn text(value: &str) -> Checked {
    fits(value)?;
    let allowed = |c: char| c.is_alphanumeric() || " -._~:/?[]@!&()*+,=%|".contains(c);
    only(value, allowed, "Use letters, digits, spaces and plain punctuation, with no quotes, braces, ; # or $.")
}

fn regex(value: &str) -> Checked {
    static BRACES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{[0-9]+(,[0-9]*)?\}|\\[pP]\{[A-Za-z_]+\}").expect("a valid regex"));
    fits(value)?;
    let allowed = |c: char| c.is_alphanumeric() || URI.contains(c) || " ^|\\{}<>".contains(c);
    only(value, allowed, "Write the regex with no quotes, ; or #. A dot matches any of them.")?;
    if BRACES.split(value).any(|between| between.contains(['{', '}'])) {
        return Err(Complaint::new("a brace is not part of a repeat count", "Use braces only as in {2} or {2,5}."));
    }
    compiles(value)
}

fn compiles(expression: &str) -> Checked {
    pcre::compile_error(expression).map_or(Ok(()), |reason| {
        Err(Complaint::new(format!("the regex does not compile: {reason}"), "Write a regex that PCRE accepts."))
    })
}

fn ciphers(value: &str) -> Checked {
    fits(value)?;
    only(value, alphanumeric_or("!:+-_@=.,"), "Write an OpenSSL cipher list with no spaces, such as \"HIGH:!aNULL\".")
}

fn error_status(value: &str) -> Checked {
    scalar::int(value, &(400..=599))?;
    require(value.parse() != Ok(499), value, "a status that nginx can intercept", "Leave 499 out.")
}

/// The parameters of `proxy_cache_valid`: status codes, then a time.
fn cache_duration(value: &str) -> Checked {
    let mut words = value.split(' ').filter(|word| !word.is_empty());
    let is_time = |word: &str| {
        let (number, unit) = word.split_at(word.find(|c: char| !c.is_ascii_digit()).unwrap_or(word.len()));
        // nginx reads this time in seconds, and refuses `ms`.
        number.parse::<u32>().is_ok() && matches!(unit, "s" | "m" | "h" | "d" | "w" | "M" | "y")
    };
    let is_status = |word: &str| word == "any" || (word.len() == 3 && matches!(word.parse(), Ok(100..=599)));
    let valid = words.next_back().is_some_and(is_time) && words.all(is_status);
    require(valid, value, "a cache duration", "Write status codes and then a time, such as \"200 202 10m, 401 30s\".")
}
