//! Reads a Traefik rule far enough to know which hosts and paths it can match.
//!
//! It takes the matchers of both rule syntaxes, since Traefik's own settings say which one is the default.

use std::rc::Rc;

use super::tokens::{Token, Tokens};
use crate::model::bounded;

const MAX_DEPTH: usize = 64;
pub const ALLOWANCE: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Http,
    Tcp,
}

pub struct Rule {
    /// Every request that the rule matches fits one of these.
    pub branches: Vec<Branch>,
    /// Hosts that it names but that no branch has, such as negated ones.
    pub other_hosts: Vec<Rc<str>>,
}

/// `None` stands for any.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Branch {
    /// In lower case. A wildcard is one label.
    pub host: Option<Rc<str>>,
    pub path: Option<PathMatch>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PathMatch {
    Exact(Rc<str>),
    Prefix(Rc<str>),
    Pattern(Rc<str>),
}

#[derive(Clone, Copy)]
enum Matcher {
    Host,
    Path,
    PathPrefix,
    PathRegexp,
    /// It narrows neither the host nor the path in a way that can be claimed.
    Other,
}

const HTTP: &[(&str, Matcher)] = &[
    ("Host", Matcher::Host),
    ("HostHeader", Matcher::Host),
    ("Path", Matcher::Path),
    ("PathPrefix", Matcher::PathPrefix),
    ("PathRegexp", Matcher::PathRegexp),
    ("HostRegexp", Matcher::Other),
    ("ClientIP", Matcher::Other),
    ("Method", Matcher::Other),
    ("Header", Matcher::Other),
    ("HeaderRegexp", Matcher::Other),
    ("Headers", Matcher::Other),
    ("HeadersRegexp", Matcher::Other),
    ("Query", Matcher::Other),
    ("QueryRegexp", Matcher::Other),
];

const TCP: &[(&str, Matcher)] = &[
    ("HostSNI", Matcher::Host),
    ("HostSNIRegexp", Matcher::Other),
    ("ClientIP", Matcher::Other),
    ("ALPN", Matcher::Other),
];

type Parsed<T> = Result<T, &'static str>;

/// `allowance` is how many branches `&&` may still make in the whole object.
pub fn parse(text: &str, protocol: Protocol, allowance: &mut usize) -> Parsed<Rule> {
    let mut tokens = Tokens::new(text);
    let matchers = if protocol == Protocol::Http { HTTP } else { TCP };
    let mut parser = Parser { current: tokens.next()?, tokens, matchers, hosts: Vec::new(), allowance: *allowance };
    let branches = parser.alternatives(false, 0);
    *allowance = parser.allowance;
    let mut branches = branches?.all;
    parser.expect(&Token::End, "two matchers need && or || between them")?;
    branches.sort_unstable();
    branches.dedup();
    let mut other_hosts = parser.hosts;
    other_hosts.retain(|host| branches.binary_search_by_key(&Some(host), |branch| branch.host.as_ref()).is_err());
    Ok(Rule { branches, other_hosts })
}

struct Branches {
    all: Vec<Branch>,
    each_has_a_host: bool,
}

impl Branches {
    fn or(mut self, other: Branches) -> Branches {
        self.all.extend(other.all);
        self.each_has_a_host &= other.each_has_a_host;
        self
    }
}

impl From<Vec<Branch>> for Branches {
    fn from(all: Vec<Branch>) -> Self {
        Branches { each_has_a_host: all.iter().all(|branch| branch.host.is_some()), all }
    }
}

/// Each step returns the branches of what it read or, where `negated`, of the opposite of that.
struct Parser<'a> {
    tokens: Tokens<'a>,
    current: Token<'a>,
    matchers: &'static [(&'static str, Matcher)],
    hosts: Vec<Rc<str>>,
    /// How many branches `&&` may still make. It multiplies them, so a short rule could have very many.
    allowance: usize,
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Parsed<Token<'a>> {
        Ok(std::mem::replace(&mut self.current, self.tokens.next()?))
    }

    fn take(&mut self, token: &Token) -> Parsed<bool> {
        if self.current == *token { self.advance().map(|_| true) } else { Ok(false) }
    }

    fn expect(&mut self, token: &Token, otherwise: &'static str) -> Parsed<()> {
        if self.take(token)? { Ok(()) } else { Err(otherwise) }
    }

    /// `a || b`
    fn alternatives(&mut self, negated: bool, depth: usize) -> Parsed<Branches> {
        let mut branches = self.conditions(negated, depth)?;
        while self.take(&Token::Or)? {
            let next = self.conditions(negated, depth)?;
            branches = if negated { self.both(branches, next) } else { branches.or(next) };
        }
        Ok(branches)
    }

    /// `a && b`
    fn conditions(&mut self, negated: bool, depth: usize) -> Parsed<Branches> {
        let mut branches = self.operand(negated, depth)?;
        while self.take(&Token::And)? {
            let next = self.operand(negated, depth)?;
            branches = if negated { branches.or(next) } else { self.both(branches, next) };
        }
        Ok(branches)
    }

    fn operand(&mut self, negated: bool, depth: usize) -> Parsed<Branches> {
        if depth > MAX_DEPTH {
            return Err("it is nested more than 64 levels deep");
        }
        match self.advance()? {
            Token::Not => self.operand(!negated, depth + 1),
            Token::Open => {
                let branches = self.alternatives(negated, depth + 1)?;
                self.expect(&Token::Close, "a parenthesis is not closed").map(|()| branches)
            }
            Token::Name(name) => {
                let branches = self.call(name)?;
                Ok(if negated { vec![Branch::default()].into() } else { branches })
            }
            _ => Err("a matcher is missing"),
        }
    }

    fn call(&mut self, name: &str) -> Parsed<Branches> {
        let matcher = self.matchers.iter().find(|(known, _)| is_spelling_of(name, known));
        let (_, matcher) = *matcher.ok_or("it has a matcher that Traefik does not know")?;
        self.expect(&Token::Open, "a matcher needs its values in parentheses")?;
        let mut branches = Vec::new();
        loop {
            let Token::Text(value) = self.advance()? else { return Err("a matcher's values must be in quotes") };
            branches.push(self.branch(matcher, &value)?);
            if !self.take(&Token::Comma)? || self.current == Token::Close {
                break;
            }
        }
        branches.dedup();
        self.expect(&Token::Close, "a parenthesis is not closed").map(|()| branches.into())
    }

    fn branch(&mut self, matcher: Matcher, value: &str) -> Parsed<Branch> {
        // Each branch copies its path.
        let short = || Rc::from(&*bounded(value));
        let path = match matcher {
            Matcher::Host if value.is_empty() || !value.is_ascii() => return Err("a host is empty, or is not ASCII"),
            Matcher::Host if matches!(value.trim_end_matches('.'), "*" | "") => None,
            Matcher::Host => {
                let host: Rc<str> = value.to_ascii_lowercase().into();
                self.hosts.push(host.clone());
                return Ok(Branch { host: Some(host), path: None });
            }
            // In the second syntax, braces hold a pattern.
            Matcher::Path | Matcher::PathPrefix if value.contains('{') => Some(PathMatch::Pattern(short())),
            Matcher::Path => Some(PathMatch::Exact(short())),
            Matcher::PathPrefix => Some(PathMatch::Prefix(short())),
            Matcher::PathRegexp => Some(PathMatch::Pattern(short())),
            Matcher::Other => None,
        };
        Ok(Branch { host: None, path })
    }

    /// What fits both sides fits either one, so it is always right to keep one side of the two.
    fn both(&mut self, left: Branches, right: Branches) -> Branches {
        let Some(allowance) = self.allowance.checked_sub(left.all.len() * right.all.len()) else {
            return if left.each_has_a_host || !right.each_has_a_host { left } else { right };
        };
        self.allowance = allowance;
        let narrower = |a: &Branch, b: &Branch| Branch {
            host: a.host.iter().chain(&b.host).min_by_key(|host| host.starts_with('*')).cloned(),
            path: a.path.iter().chain(&b.path).min().cloned(),
        };
        left.all.iter().flat_map(|a| right.all.iter().map(move |b| narrower(a, b))).collect::<Vec<_>>().into()
    }
}

/// Traefik takes `PathPrefix`, `pathprefix`, `PATHPREFIX` and `Pathprefix`, and no other mix of cases.
fn is_spelling_of(name: &str, matcher: &str) -> bool {
    name == matcher
        || (name.eq_ignore_ascii_case(matcher)
            && (!name.contains(|c: char| c.is_ascii_lowercase())
                || !name[1..].contains(|c: char| c.is_ascii_uppercase())))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hosts of the branches, with `?` for any, and then the others behind a `-`.
    fn hosts(text: &str) -> String {
        let rule = parse(text, Protocol::Http, &mut { ALLOWANCE }).unwrap_or_else(|error| panic!("{text}: {error}"));
        let mut hosts: Vec<String> =
            rule.branches.iter().map(|one| one.host.as_deref().unwrap_or("?").into()).collect();
        hosts.dedup();
        hosts.extend(rule.other_hosts.iter().map(|host| format!("-{host}")));
        hosts.join(" ")
    }

    #[test]
    fn precedence_and_negation_are_gos() {
        for (text, expected) in [
            ("Host(`a`) || Host(`b`) && Path(`/x`)", "a b"),
            ("Host(`a`) && Path(`/x`) || Path(`/y`)", "? a"),
            ("Host(`a`) && (Path(`/x`) || Path(`/y`))", "a"),
            ("!Host(`a`)", "? -a"),
            ("!!Host(`a`)", "a"),
            ("!Host(`a`) && Host(`b`)", "b -a"),
            ("!(!Host(`a`) || Path(`/x`))", "a"),
            ("!(!Host(`a`) && Path(`/x`))", "? a"),
            ("Host(`*.x`) && Host(`a.x`)", "a.x -*.x"),
            ("HostRegexp(`a`)", "?"),
            ("Host(`*`)", "?"),
            ("Host(`a`, `b`,)", "a b"),
        ] {
            assert_eq!(hosts(text), expected, "{text}");
        }
    }

    #[test]
    fn a_rule_of_very_many_branches_keeps_its_hosts() {
        let choices = " && (Path(`/a`) || Path(`/b`))".repeat(200);
        assert_eq!(hosts(&format!("Method(`GET`){choices} && (Host(`a`) || Host(`b`)){choices}")), "a b");
    }

    #[test]
    fn every_spelling_of_a_host_is_that_host() {
        for text in [
            "host(`SHOP`)",
            "HOST(\"shop\")",
            "Hostheader(`shop`)",
            r#"Host("\x73\150\u006f\U00000070")"#,
            "Host(`sh\rop`)",
            " Host /* ) */ (\n`shop`,\n) // || Host(`b`)\n",
        ] {
            assert_eq!(hosts(text), "shop", "{text}");
        }
    }

    #[test]
    fn what_traefik_refuses_is_an_error() {
        let deep = format!("{}Host(`a`){}", "(".repeat(9999), ")".repeat(9999));
        for text in [
            "",
            "HoSt(`a`)",
            "Host('a')",
            "Host(a)",
            "Host()",
            "Host(`a`",
            "Host(`a`) Host(`b`)",
            "Host(`a`) & Host(`b`)",
            "Host(`a`)\n|| Host(`b`)",
            "Host(`é`)",
            r#"Host("\.")"#,
            r#"Host("\400")"#,
            "HostSNI(`a`)",
            &deep,
        ] {
            assert!(parse(text, Protocol::Http, &mut { ALLOWANCE }).is_err(), "{text:.60}");
        }
    }
}
