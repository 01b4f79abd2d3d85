//! What in a path could break out of the configuration that a controller copies it into.

use std::cell::LazyCell;

use crate::text::Quoted;

#[derive(Debug, PartialEq)]
pub enum WayOut {
    Character(char),
    Unbalanced(char),
    Brace,
    Backslash,
}

/// nginx turns `\n`, `\r`, `\t` and `\\` into other characters before PCRE sees them.
const ESCAPABLE: &str = "./-_()[]*+?^$|~:=@!,%&dDwWsSbBhHAzZxK123456789";

/// An item of `allow` is a whole path if it starts with `/`, and otherwise characters to permit.
pub fn fault(path: &str, allow: &[String], is_pattern: impl Fn() -> bool) -> Option<WayOut> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'/' | b'-' | b'_' | b'.');
    if path.bytes().all(is_plain) || allow.iter().any(|allowed| allowed == path) {
        return None;
    }
    let allows = |c: char| allow.iter().any(|allowed| !allowed.starts_with('/') && allowed.contains(c));
    let is_syntax = |c: char| c.is_control() || c.is_whitespace() || "\"'`;#".contains(c);
    if let Some(c) = path.chars().find(|c| is_syntax(*c) && !allows(*c)) {
        return Some(WayOut::Character(c));
    }
    let is_pattern = LazyCell::new(is_pattern);
    let (mut rest, mut depth, mut in_class) = (path, 0usize, false);
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '\\' => match rest.strip_prefix(|next| ESCAPABLE.contains(next) || allows(next)) {
                Some(after) => rest = after,
                None if allows(c) => {}
                None => return Some(WayOut::Backslash),
            },
            '{' | '}' if allows(c) || *is_pattern => {}
            '{' | '}' => match after_repeat_count(rest).filter(|_| c == '{') {
                Some(after) => rest = after,
                None => return Some(WayOut::Brace),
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
            ')' | ']' if !allows(c) => return Some(WayOut::Unbalanced(c)),
            _ => {}
        }
    }
    let open = [(in_class, '['), (depth > 0, '(')];
    open.into_iter().find(|(is_open, c)| *is_open && !allows(*c)).map(|(_, c)| WayOut::Unbalanced(c))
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

impl WayOut {
    /// What the path has, and the help.
    pub fn describe(&self) -> (String, String) {
        match self {
            WayOut::Character(c) => {
                let encoded: String = c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
                (format!("the character {}", Quoted(&c.to_string())), format!("Remove it, or write it as {encoded}."))
            }
            WayOut::Unbalanced(c) => (format!("an unbalanced {c}"), "Close the bracket, or remove it.".into()),
            WayOut::Brace => {
                ("a brace that is no repeat count".into(), "For a variable part, write [^/]+ and not {name}.".into())
            }
            WayOut::Backslash => {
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
            assert_eq!(fault(path, &[], || false), None, "{path}");
        }
    }

    #[test]
    fn each_way_out_is_named() {
        for (path, expected) in [
            ("/a\nb", WayOut::Character('\n')),
            ("/a\u{2028}", WayOut::Character('\u{2028}')),
            ("/[;]", WayOut::Character(';')),
            ("/a\\\"", WayOut::Character('"')),
            ("/a(", WayOut::Unbalanced('(')),
            ("/a)(", WayOut::Unbalanced(')')),
            ("/a[", WayOut::Unbalanced('[')),
            ("/{id}", WayOut::Brace),
            ("/a{2}}", WayOut::Brace),
            ("/[{]", WayOut::Brace),
            (r"/a\", WayOut::Backslash),
            (r"/a\\", WayOut::Backslash),
            (r"/a\n", WayOut::Backslash),
        ] {
            assert_eq!(fault(path, &[], || false), Some(expected), "{path}");
        }
    }

    #[test]
    fn allow_takes_characters_and_whole_paths() {
        let allow = &["{}".into(), "/a;b".into()];
        assert_eq!(fault("/{id}", allow, || false), None);
        assert_eq!(fault("/a;b", allow, || false), None);
        assert_eq!(fault("/c;d", allow, || false), Some(WayOut::Character(';')));
    }
}
