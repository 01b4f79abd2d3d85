//! Whether nginx would load a regex. The pattern is compiled and never run.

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
    let error = pcre2::bytes::RegexBuilder::new().caseless(true).build(pattern).err()?.to_string();
    // The crate offers the reason only after a preamble: "PCRE2: error compiling pattern at offset 3: ".
    Some(error.splitn(3, ": ").last().unwrap_or(&error).to_owned())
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
