use std::cell::LazyCell;

use super::prelude::*;
use crate::model::Part;

/// A path with characters that could break out of the proxy's configuration.
///
/// Controllers copy the path into a file that all tenants share. Under every `pathType` this refuses control
/// characters, white space, quotes, the backtick, `;`, `#`, unbalanced brackets, braces other than a repeat count
/// such as `{2,4}`, and a backslash that is not a regex escape. Braces pass where they are a pattern of Traefik 2's
/// syntax, and only Traefik is known to serve. In Gateway API's routes, rewrite and redirect paths count too.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SafePath {
    /// Exceptions. An item that starts with `/` is a whole path; any other gives characters to permit.
    allow: Vec<String>,
}

impl Rule for SafePath {
    const ABOUT: About = About {
        id: "safe-path",
        group: Group::Safety,
        baseline: Deny,
        strict: Deny,
        example: Example {
            policy: "",
            fails: r#"spec.rules[0].http.paths[0].path: "/a;return 200""#,
            passes: "spec.rules[0].http.paths[0].path: /a%3Bb",
        },
        relaxing_options: &["allow"],
        ..About::PLAIN
    };
}

impl Check for SafePath {
    fn check(&self, cx: &Context, report: &mut Report) {
        for (part, place) in cx.parts() {
            if let Part::Path(path) = part
                && let Some(fault) = self.fault(path, || cx.served.is_pattern(path))
            {
                let (what, help) = fault.describe();
                report.add(place.field(), path, format!("{} has {what}", Quoted(path)), help);
            }
        }
    }
}

#[derive(Debug, PartialEq)]
enum Fault {
    Character(char),
    Unbalanced(char),
    Brace,
    Backslash,
}

/// nginx turns `\n`, `\r`, `\t` and `\\` into other characters before PCRE sees them.
const ESCAPABLE: &str = "./-_()[]*+?^$|~:=@!,%&dDwWsSbBhHAzZxK123456789";

impl SafePath {
    fn fault(&self, path: &str, is_pattern: impl Fn() -> bool) -> Option<Fault> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'/' | b'-' | b'_' | b'.');
        if path.bytes().all(is_plain) || self.allow.iter().any(|allowed| allowed == path) {
            return None;
        }
        let allows = |c: char| self.allow.iter().any(|allowed| !allowed.starts_with('/') && allowed.contains(c));
        let is_syntax = |c: char| c.is_control() || c.is_whitespace() || "\"'`;#".contains(c);
        if let Some(c) = path.chars().find(|c| is_syntax(*c) && !allows(*c)) {
            return Some(Fault::Character(c));
        }
        let is_pattern = LazyCell::new(is_pattern);
        let (mut rest, mut depth, mut in_class) = (path, 0usize, false);
        while let Some(c) = rest.chars().next() {
            rest = &rest[c.len_utf8()..];
            match c {
                '\\' => match rest.strip_prefix(|next| ESCAPABLE.contains(next) || allows(next)) {
                    Some(after) => rest = after,
                    None if allows(c) => {}
                    None => return Some(Fault::Backslash),
                },
                '{' | '}' if allows(c) || *is_pattern => {}
                '{' | '}' => match after_repeat_count(rest).filter(|_| c == '{') {
                    Some(after) => rest = after,
                    None => return Some(Fault::Brace),
                },
                '[' if in_class => rest = after_posix_class(rest).unwrap_or(rest),
                ']' if in_class => in_class = false,
                _ if in_class => {}
                '[' => {
                    in_class = true;
                    // A `]` that comes first is a member of the class.
                    rest = rest.strip_prefix("^]").or(rest.strip_prefix(']')).unwrap_or(rest);
                }
                '(' => depth += 1,
                ')' if depth > 0 => depth -= 1,
                ')' | ']' if !allows(c) => return Some(Fault::Unbalanced(c)),
                _ => {}
            }
        }
        let open = [(in_class, '['), (depth > 0, '(')];
        open.into_iter().find(|(is_open, c)| *is_open && !allows(*c)).map(|(_, c)| Fault::Unbalanced(c))
    }
}

/// What follows `2}`, `2,}` or `2,4}`.
fn after_repeat_count(text: &str) -> Option<&str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let rest = text.strip_prefix(is_digit)?.trim_start_matches(is_digit);
    rest.strip_prefix(',').map_or(rest, |rest| rest.trim_start_matches(is_digit)).strip_prefix('}')
}

/// What follows `:alpha:]`.
fn after_posix_class(text: &str) -> Option<&str> {
    text.strip_prefix(':')?.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '^').strip_prefix(":]")
}

impl Fault {
    fn describe(&self) -> (String, String) {
        match self {
            Fault::Character(c) => {
                let encoded: String = c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
                (format!("the character {}", Quoted(&c.to_string())), format!("Remove it, or write it as {encoded}."))
            }
            Fault::Unbalanced(c) => (format!("an unbalanced {c}"), "Close the bracket, or remove it.".into()),
            Fault::Brace => {
                ("a brace that is no repeat count".into(), "For a variable part, write [^/]+ and not {name}.".into())
            }
            Fault::Backslash => {
                ("a stray backslash".into(), r"Remove it. Regex escapes such as \. and \d are fine.".into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regexes_and_ordinary_paths_pass() {
        let paths =
            ["", "/*", "/ü", "/a(/|$)(.*)", r"/v\d{1,2}/a\.b", "/[(]", r"/\(", "/[[:alpha:]]+", "/[^]]", "/(?!x).*"];
        for path in paths {
            assert_eq!(SafePath::default().fault(path, || false), None, "{path}");
        }
    }

    #[test]
    fn each_way_out_is_named() {
        for (path, fault) in [
            ("/a\nb", Fault::Character('\n')),
            ("/a\u{2028}", Fault::Character('\u{2028}')),
            ("/[;]", Fault::Character(';')),
            ("/a\\\"", Fault::Character('"')),
            ("/a(", Fault::Unbalanced('(')),
            ("/a)(", Fault::Unbalanced(')')),
            ("/a[", Fault::Unbalanced('[')),
            ("/{id}", Fault::Brace),
            ("/a{2}}", Fault::Brace),
            ("/[{]", Fault::Brace),
            (r"/a\", Fault::Backslash),
            (r"/a\\", Fault::Backslash),
            (r"/a\n", Fault::Backslash),
        ] {
            assert_eq!(SafePath::default().fault(path, || false), Some(fault), "{path}");
        }
    }

    #[test]
    fn allow_takes_characters_and_whole_paths() {
        let rule = SafePath { allow: vec!["{}".into(), "/a;b".into()] };
        assert_eq!(rule.fault("/{id}", || false), None);
        assert_eq!(rule.fault("/a;b", || false), None);
        assert_eq!(rule.fault("/c;d", || false), Some(Fault::Character(';')));
    }
}
