//! The rules and names that Traefik's providers make. With no priority, a rule ranks by the length of its text.

use crate::model::{Mention, Presence, Proxy, Rank, TlsOptions};

/// Of `Name("value")`, with the value quoted as Go does it.
pub fn matcher_length(name: &str, value: &str) -> usize {
    let quoted = |c: char| match c {
        '"' | '\\' | '\x07'..='\r' => 2,
        ' '..='~' => 1,
        _ if c.is_ascii() => 4,
        _ if c.is_alphanumeric() => c.len_utf8(),
        // Go escapes what it does not take for printable. This is never too short.
        '\0'..='\u{ffff}' => 6,
        _ => 10,
    };
    name.len() + r#"("")"#.len() + value.chars().map(quoted).sum::<usize>()
}

/// Of the rule that matches a prefix by whole segments.
pub fn segment_prefix_length(path: &str) -> usize {
    if path == "/" {
        return matcher_length("PathPrefix", path);
    }
    let path = path.strip_suffix('/').unwrap_or(path);
    "( || )".len() + matcher_length("Path", path) + matcher_length("PathPrefix", path) + "/".len()
}

/// Of two parts joined by `&&`, either of which may be absent.
pub fn joined_length(host: usize, path: usize) -> usize {
    host + path + if host > 0 && path > 0 { " && ".len() } else { 0 }
}

/// A priority of 0 means the length.
pub fn rank(priority: i64, length: usize) -> i32 {
    let rank = if priority == 0 { length as i64 } else { priority };
    rank.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

/// A rank of 1 or less outranks nobody.
pub fn presence(proxy: Proxy, rank: i32, is_broad: bool) -> Presence {
    Presence { threat: (is_broad && rank > 1).then_some(rank), ..Presence::at(proxy, rank) }
}

/// Traefik first gives a TLS connection to the routers for requests, if any of them mentions its name. These are the
/// ranks of that choice.
const WHOLE_CONNECTIONS: i32 = 0;
const REQUESTS: i32 = 1;
/// No request of a connection that is routed whole meets another rule.
const BEYOND_REACH: i32 = i32::MAX;

/// Ranks a name whose TLS connections are routed whole, by that name alone.
pub fn pass_through(mention: &mut Mention, proxy: Proxy) {
    let among_requests = Presence { tls_options: TlsOptions::PASSTHROUGH, ..Presence::at(proxy, BEYOND_REACH) };
    let among_connections = Presence::at(proxy.for_tls(), WHOLE_CONNECTIONS);
    mention.ranks.extend([among_requests, among_connections].map(|presence| Rank { path: None, presence, help: None }));
}

/// For a mention that has been ranked among requests. Its wildcard wins every passthrough under it, at any priority.
pub fn end_passthroughs_under(mention: &mut Mention, proxy: Proxy) {
    if mention.is_wildcard() && mention.ranks.iter().any(|rank| !rank.presence.is_plain) {
        let presence = Presence { threat: Some(REQUESTS), ..Presence::at(proxy.for_tls(), BEYOND_REACH) };
        mention.ranks.push(Rank { path: None, presence, help: None });
    }
}

/// Whether a router gets no TLS connection. Traefik's chart gives `web` no TLS of its own.
pub fn is_plain(entry_points: &[&str], has_tls: bool) -> bool {
    entry_points == ["web"] && !has_tls
}

/// Joins the parts, and makes one dash of each run of other characters than letters and digits.
pub fn name(parts: &[&str]) -> String {
    let mut name = String::with_capacity(parts.iter().map(|part| part.len() + 1).sum());
    for word in parts.iter().flat_map(|part| part.split(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty())
    {
        if !name.is_empty() {
            name.push('-');
        }
        name.push_str(word);
    }
    name
}

/// What Traefik adds to a name to tell two rules apart.
pub fn hash(rule: &str) -> String {
    let digest = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, rule.as_bytes());
    digest.as_ref()[..10].iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_those_of_the_rules_text() {
        assert_eq!(matcher_length("Path", "/a\\.\n\u{200b}é"), r#"Path("/a\\.\n\u200bé")"#.len());
        assert_eq!(segment_prefix_length("/a/"), r#"(Path("/a") || PathPrefix("/a/"))"#.len());
        assert_eq!(name(&["blog", "prod--web", "a.example.com/"]), "blog-prod-web-a-example-com");
    }
}
