//! Whether nginx would load a regex. The pattern is compiled and never run.

use crate::work::{self, Work};

/// nginx reads no longer parameter, and the limit bounds PCRE2's work.
const LONGEST_PATTERN: usize = 4096;

/// PCRE2's reason for refusing the pattern, compiled as nginx does: as bytes, and caseless.
pub fn compile_error(pattern: &str) -> Option<String> {
    if pattern.len() > LONGEST_PATTERN {
        return Some(format!("it is longer than {LONGEST_PATTERN} bytes"));
    }
    // Most paths are plain text, which always compiles.
    if !pattern.contains(['\\', '(', ')', '[', '{', '*', '+', '?']) {
        return None;
    }
    if !work::spend(Work::Regexes, cost(pattern)) {
        return None;
    }
    let error = pcre2::bytes::RegexBuilder::new().caseless(true).build(pattern).err()?.to_string();
    // The crate offers the reason only after a preamble: "PCRE2: error compiling pattern at offset 3: ".
    Some(error.splitn(3, ": ").last().unwrap_or(&error).to_owned())
}

/// An estimate from above, by the text alone.
fn cost(pattern: &str) -> usize {
    // PCRE2 writes a group out once for each repeat, and refuses a result of more than 64 KiB.
    let counts = pattern.split('{').skip(1).filter(|_| pattern.contains(')')).map(|rest| {
        let numbers = rest.split('}').next().unwrap_or_default().split(',');
        numbers.filter_map(|number| number.trim().parse().ok()).fold(1, usize::max)
    });
    let size = counts.fold(pattern.len(), usize::saturating_mul).min(1 << 16);
    // For each call of a group, or reference to one, it searches all that it has written.
    let is_plain = |rest: &str| rest.starts_with([':', '=', '!']) || rest.starts_with("i)");
    let refers = pattern.split("(?").skip(1).any(|rest| !is_plain(rest))
        || pattern.split('\\').skip(1).any(|rest| rest.starts_with(|c| matches!(c, '1'..='9' | 'g' | 'k')));
    // `(*UTF)` makes it look up the other case of every character in a range.
    let ranges = if pattern.starts_with("(*") { pattern.matches('-').count() } else { 0 };
    2000 + 60 * size + usize::from(refers) * size * size / 32 + 20_000_000 * ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_pcre_takes_compiles() {
        for pattern in ["/", "/a|^$]}", "/shop(/|$)(.*)", "/(?!admin)(?<=/)x", r"/(a)\1", "/a++", "/é+", "/(a+)+$"] {
            assert_eq!(compile_error(pattern), None, "{pattern}");
        }
    }

    #[test]
    fn a_refusal_gives_pcres_reason() {
        assert_eq!(compile_error("/news/[z-a]").unwrap(), "range out of order in character class");
        assert_eq!(compile_error("/a(b").unwrap(), "missing closing parenthesis");
        for pattern in ["/**/*", "*", "/a\\", "/a)", "/a{2,1}", r"/\x{100}"] {
            assert!(compile_error(pattern).is_some(), "{pattern}");
        }
    }

    #[test]
    fn work_is_bounded() {
        assert_eq!(compile_error(&"a".repeat(4097)).unwrap(), "it is longer than 4096 bytes");
        assert!(compile_error(&format!("{}{}", "(".repeat(2000), ")".repeat(2000))).unwrap().contains("nested"));
        assert!(compile_error("(((a{1000}){1000}){1000}){1000}").unwrap().contains("too large"));
    }
}
