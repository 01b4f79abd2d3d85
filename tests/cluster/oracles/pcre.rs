//! A regex path is denied exactly where `pcregrep`, which has PCRE 1 as ingress-nginx does, cannot compile it.

use super::{assert_denied_where_refused, with_paths};
use crate::harness::process::run;
use crate::harness::tools;
use crate::objects::Object;

/// With a space between two. Left out are the two things that only PCRE 1 takes, which `path-regex` refuses: an escape
/// with no meaning, such as `\y`, and `\K` in a lookaround.
const PIECES: &str = r"a . \d [a-z] [[:alpha:]] []a] [^]a] a? a* a{2} a{2,3} a{2}? (a|b) (a|bc) (?:ab|cd) \x41 \x{41} \o{101}
    \Qa(\E \b \R \X \N \h \cA (a)\1 (a)\g1 (a)\g{-1} \g{+1}(a) (?<n>a)\k<n> (?P<n>a) (?'n'a) (?=a*) (?!a) (?>a) (?|a|b)
    (?<a23456789012345678901234567890123>a) (?i)a (?-i)a (?i:a) (?x)a (?J)a (?U)a (?^)a (?^i:a) (?n)a (?n:a) (?#a)
    (*pla:a) (*positive_lookahead:a) (*atomic:a) (*sr:a) (*napla:a) (?*a) (?<*a) (*PRUNE) (*SKIP) (*F) (*MARK:a)
    (*COMMIT:a) (?C1) (?C'a') (?(VERSION>=10)a) \p{L} \p{Lu} \pL \p{Greek} \p{greek} \p{sc=Greek} \p{Alphabetic}
    ( ) [a a** [z-a] (?<n>a)(?<n>b)";

fn refusal(object: &Object) -> Option<String> {
    let path = object.0["spec"]["rules"][0]["http"]["paths"][0]["path"].as_str().unwrap();
    let finished = run(tools::command("pcregrep").args(["-i", "-e", &format!("^{path}"), "/dev/null"]), "");
    (finished.code == Some(2)).then_some(finished.stderr)
}

#[test]
fn each_construct_alone_and_in_a_lookbehind() {
    let patterns = PIECES.split_whitespace().flat_map(|piece| [format!("~/{piece}"), format!("~/(?<=x{piece})y")]);
    let objects = patterns.map(|path| with_paths(&[&path]).annotated("nginx/use-regex", "true"));
    assert_denied_where_refused("path-regex", objects.collect(), refusal);
}
