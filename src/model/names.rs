//! The kinds of name that Kubernetes knows.

use std::borrow::Cow;
use std::cmp::Ordering;

use compact_str::CompactString;

use super::route::LONGEST;

/// Names compare without case or a trailing dot.
pub fn canonical_host(host: &str) -> Cow<'_, str> {
    let host = host.trim_end_matches('.');
    if host.bytes().any(|byte| byte.is_ascii_uppercase()) { host.to_ascii_lowercase().into() } else { host.into() }
}

/// `example.com` for `*.example.com`.
pub fn wildcard_base(host: &str) -> Option<&str> {
    host.strip_prefix("*.")
}

/// The base of the one wildcard that covers `host`. A wildcard stands for a single label.
pub fn covering_base(host: &str) -> Option<&str> {
    split_at(host, b'.').filter(|(first, _)| *first != "*").map(|(_, base)| base)
}

pub fn first_label(host: &str) -> &str {
    label_and_domain(host).0
}

/// All but the first label.
pub fn domain_of(host: &str) -> &str {
    label_and_domain(host).1
}

/// What follows each dot, if it is short enough to be claimed. A name that is only checked may have any length.
pub fn domains(host: &str) -> impl Iterator<Item = &str> {
    let ending = &host[host.ceil_char_boundary(host.len().saturating_sub(LONGEST + 1))..];
    std::iter::successors(split_at(ending, b'.'), |(_, domain)| split_at(domain, b'.')).map(|(_, domain)| domain)
}

/// An order in which the names directly under a domain lie together, and so do those further under it.
pub fn tree_order(a: &str, b: &str) -> Ordering {
    tree_order_to(b)(a)
}

/// For a search, which compares many names with one.
pub fn tree_order_to(sought: &str) -> impl Fn(&str) -> Ordering {
    let (sought_label, sought_domain) = label_and_domain(sought);
    move |host| {
        let (label, domain) = label_and_domain(host);
        backwards(domain, sought_domain).then_with(|| label.cmp(sought_label))
    }
}

#[inline(always)]
fn label_and_domain(host: &str) -> (&str, &str) {
    split_at(host, b'.').unwrap_or((host, ""))
}

/// Compares from the last byte.
pub fn backwards(a: &str, b: &str) -> Ordering {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    // Eight bytes at a time, since most names share a long ending.
    while let (Some((a_rest, a_end)), Some((b_rest, b_end))) = (a.split_last_chunk(), b.split_last_chunk()) {
        if a_end != b_end {
            return u64::from_le_bytes(*a_end).cmp(&u64::from_le_bytes(*b_end));
        }
        (a, b) = (a_rest, b_rest);
    }
    a.iter().rev().cmp(b.iter().rev())
}

/// The runs of letters and digits in `names`, each followed by a dash. However a controller joins two lists of names, it
/// can mistake them for each other only if they have the same words.
pub fn words<'n>(names: impl IntoIterator<Item = &'n str>) -> CompactString {
    let mut words = CompactString::default();
    for run in names.into_iter().flat_map(|name| name.split(|c: char| !c.is_alphanumeric())) {
        if !run.is_empty() {
            words.push_str(run);
            words.push_str("-");
        }
    }
    words
}

/// `split_once` for an ASCII byte, eight bytes at a time. On names this short, setting up a search would cost more.
#[inline]
pub fn split_at(text: &str, separator: u8) -> Option<(&str, &str)> {
    const ONES: u64 = u64::MAX / 255;
    let (words, rest) = text.as_bytes().as_chunks();
    let in_words = words.iter().enumerate().find_map(|(index, word)| {
        let word = u64::from_le_bytes(*word) ^ (ONES * u64::from(separator));
        // The lowest set bit marks the first byte that is zero.
        let zeros = word.wrapping_sub(ONES) & !word & (ONES << 7);
        (zeros != 0).then(|| index * 8 + zeros.trailing_zeros() as usize / 8)
    });
    let at = in_words.or_else(|| Some(words.len() * 8 + rest.iter().position(|byte| *byte == separator)?))?;
    Some((&text[..at], &text[at + 1..]))
}

const LOWER_OR_DIGIT: u8 = 1;
const UPPER: u8 = 2;
const DASH: u8 = 4;
const DOT: u8 = 8;
const DOT_AND_DASH: u8 = DOT | DASH;
const UNDERSCORE: u8 = 16;
const OTHER: u8 = 32;

/// Every name of every Ingress goes through this, a byte at a time.
const CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([OTHER; 256], 0);
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'0'..=b'9' => LOWER_OR_DIGIT,
            b'A'..=b'Z' => UPPER,
            b'-' => DASH,
            b'.' => DOT,
            b'_' => UNDERSCORE,
            _ => OTHER,
        };
        byte += 1;
    }
    classes
};

/// Of the classes `ends` at both ends, and of `ends` or `inner` in between.
fn is_word(text: &str, ends: u8, inner: u8) -> bool {
    let class = |byte: &u8| CLASSES[usize::from(*byte)];
    let is_end = |byte: Option<&u8>| byte.is_some_and(|byte| class(byte) & ends != 0);
    let bytes = text.as_bytes();
    is_end(bytes.first())
        && is_end(bytes.last())
        && bytes.iter().fold(0, |seen, byte| seen | class(byte)) & !(ends | inner) == 0
}

/// Each way to read `joined` as a namespace and a name, from the longest namespace. Traefik joins them with a dash, or
/// under its `safeNaming` with an underscore, which no namespace has.
pub fn namespaced(joined: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> + Clone {
    let sign = if joined.contains('_') { '_' } else { '-' };
    let places = joined.rmatch_indices(sign).map(|(at, _)| at).filter(|at| *at <= 63);
    places.map(|at| (&joined[..at], &joined[at + 1..])).filter(|(namespace, _)| !namespace.contains('_'))
}

pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_word(text, LOWER_OR_DIGIT, DASH)
}

/// Kubernetes limits the whole, but not each label.
pub fn is_subdomain(text: &str) -> bool {
    // A dot must not stand beside a dash or a dot. With no branch for each byte, since every key comes through here.
    let (mut previous, mut seen, mut spoilt) = (LOWER_OR_DIGIT, 0, false);
    for class in text.bytes().map(|byte| CLASSES[usize::from(byte)]) {
        spoilt |= matches!(previous | class, DOT | DOT_AND_DASH);
        (previous, seen) = (class, seen | class);
    }
    let starts_well = text.bytes().next().is_some_and(|byte| CLASSES[usize::from(byte)] == LOWER_OR_DIGIT);
    let has_only_its_classes = seen & !(LOWER_OR_DIGIT | DOT_AND_DASH) == 0;
    text.len() <= 253 && starts_well && previous == LOWER_OR_DIGIT && has_only_its_classes && !spoilt
}

pub fn is_subdomain_or_wildcard(text: &str) -> bool {
    text.len() <= 253 && is_subdomain(wildcard_base(text).unwrap_or(text))
}

/// Whether it can be a host on the internet, or a wildcard over some. A short or cluster-local name cannot.
pub fn is_public(name: &str) -> bool {
    let is_of_the_cluster = name.ends_with(".svc")
        || name.ends_with(".cluster.local")
        || (name.ends_with(".local") && name.contains(".svc."));
    name.contains('.') && !name.contains(' ') && !is_of_the_cluster && !is_ipv4(name)
}

/// With leading zeros, which Kubernetes still reads.
pub fn is_ipv4(text: &str) -> bool {
    let is_octet = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()) && part.parse::<u8>().is_ok();
    text.ends_with(|c: char| c.is_ascii_digit()) && text.split('.').all(is_octet) && text.split('.').count() == 4
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || (text.len() <= 63 && is_word(text, LOWER_OR_DIGIT | UPPER, DASH | DOT | UNDERSCORE))
}

/// A label key or finalizer: `name` or `prefix/name`.
pub fn is_qualified_name(text: &str) -> bool {
    let (prefix_is_valid, name) =
        split_at(text, b'/').map_or((true, text), |(prefix, name)| (is_subdomain(prefix), name));
    prefix_is_valid && !name.is_empty() && is_label_value(name)
}

pub fn is_annotation_key(text: &str) -> bool {
    is_qualified_name(text) || is_qualified_name(&text.to_lowercase())
}

pub fn is_port_name(text: &str) -> bool {
    text.len() <= 15 && is_dns_label(text) && !text.contains("--") && text.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Why the API server refuses `path` under `Exact` and `Prefix`.
pub fn literal_path_fault(path: &str) -> Option<String> {
    if !path.starts_with('/') {
        return Some("does not start with /".into());
    }
    if !path.as_bytes().array_windows().any(|pair| matches!(pair, b"//" | b"/." | b"%2")) {
        return None;
    }
    let inside = ["//", "/./", "/../", "%2f", "%2F"].into_iter().find(|part| path.contains(part));
    let at_end = || ["/..", "/."].into_iter().find(|part| path.ends_with(part));
    inside.map(|part| format!("contains {part}")).or_else(|| at_end().map(|part| format!("ends in {part}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_of_any_length_has_few_domains() {
        assert!(domains("a.b.example.com").eq(["b.example.com", "example.com", "com"]));
        let long = format!("{}example.com", "é.".repeat(100_000));
        assert_eq!(domains(&long).count(), 83);
        assert!(domains(&long).all(|domain| domain.len() <= LONGEST && long.ends_with(&format!(".{domain}"))));
    }

    #[test]
    fn split_at_is_split_once() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let text: String = (0..rng.usize(..30))
                .map(|_| rng.choice("aaaaaaaa//-é®.".chars().collect::<Vec<_>>()).unwrap())
                .collect();
            assert_eq!(split_at(&text, b'.'), text.split_once('.'));
        }
    }
}
