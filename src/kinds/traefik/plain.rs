//! Whether a match is so plain that a reader sees every host that it names.

use super::tokens::{Token, Tokens};
use crate::model::names;
use crate::text::Quoted;

const HOSTS: [&str; 2] = ["Host", "HostSNI"];
/// The calls that name no host.
const OTHERS: [&str; 12] = [
    "Path",
    "PathPrefix",
    "PathRegexp",
    "Method",
    "Header",
    "HeaderRegexp",
    "Headers",
    "HeadersRegexp",
    "Query",
    "QueryRegexp",
    "ClientIP",
    "ALPN",
];

/// What the match has that is not plain, and what to write instead. Whether it can be read at all is for `rule` to say.
pub fn obscurity(text: &str) -> Option<(String, &'static str)> {
    let (mut tokens, mut is_after_not, mut is_in_host) = (Tokens::new(text), false, false);
    loop {
        let token = tokens.next().ok().filter(|token| *token != Token::End);
        if tokens.has_passed_a_comment {
            return Some(("a comment".into(), "Remove it."));
        }
        let token = token?;
        if is_after_not && !matches!(token, Token::Name(name) if OTHERS.contains(&name)) {
            return Some((
                "a ! before a host, a bracket or another !".into(),
                "Negate only single calls that name no host.",
            ));
        }
        is_after_not = token == Token::Not;
        match token {
            Token::Name(name) if HOSTS.contains(&name) || OTHERS.contains(&name) => is_in_host = HOSTS.contains(&name),
            Token::Name(name) => {
                return Some((format!("the call {}", Quoted(name)), "Name each host in Host or HostSNI."));
            }
            Token::Text(host) if is_in_host && host != "*" && !names::is_subdomain_or_wildcard(&host) => {
                return Some((
                    format!("the host {}", Quoted(&host)),
                    "Write it in lower case, with no port and no final dot.",
                ));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_hide_a_host_is_named() {
        for (text, expected) in [
            ("(Host(`a.b`) || Host(\"*.c.d\")) && !PathPrefix(`/A.`) && Header(`Host`, `X`)", None),
            ("Host(`a`) && !Host(`b`)", Some("a !")),
            ("Host(`a`) && !(Path(`/`))", Some("a !")),
            ("!!Host(`a`)", Some("a !")),
            ("Host(`a`) && HostRegexp(`b`)", Some("the call")),
            ("host(`a`)", Some("the call")),
            ("Host(`a`, `B`)", Some("the host")),
            ("Host(`a.`)", Some("the host")),
            ("Host(`a:80`)", Some("the host")),
            ("Host(`a`) // || Host(`b`)", Some("a comment")),
        ] {
            let found = obscurity(text).map(|(what, _)| what);
            assert_eq!(found.is_some(), expected.is_some(), "{text}");
            assert!(found.unwrap_or_default().starts_with(expected.unwrap_or_default()), "{text}");
        }
    }
}
