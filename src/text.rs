//! Puts users' text into messages so that it stays text: on one line, short, with no escape codes.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};
use std::hash::{BuildHasher, Hash, RandomState};
use std::io;
use std::sync::LazyLock;

/// A name or key, as it is. The cut leaves the longest valid key (317 characters) whole.
pub struct Plain<'a>(pub &'a str);

/// A value, in quotes.
pub struct Quoted<'a>(pub &'a str);

const LONGEST_NAME: usize = 320;

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        escape(f, self.0, LONGEST_NAME, false)
    }
}

impl<'a> Plain<'a> {
    /// Whether it displays the text itself, and JSON would escape nothing in that.
    pub fn is_json_as_it_is(&self) -> bool {
        let is_safe = |byte| matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\');
        self.0.len() <= LONGEST_NAME && has_only(self.0, is_safe)
    }

    /// What it displays.
    pub fn text(&self) -> Cow<'a, str> {
        if self.0.len() <= LONGEST_NAME && is_plain(self.0) { self.0.into() } else { self.to_string().into() }
    }
}

impl serde::Serialize for Plain<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text())
    }
}

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_char('"')?;
        escape(f, self.0, 100, true)?;
        f.write_char('"')
    }
}

fn is_plain(text: &str) -> bool {
    has_only(text, |byte| matches!(byte, b' '..=b'~') & (byte != b'"'))
}

/// By blocks, which the compiler tests at once. The last one overlaps the one before.
fn has_only(text: &str, test: impl Fn(u8) -> bool) -> bool {
    let passes = |bytes: &[u8]| bytes.iter().fold(true, |all, byte| all & test(*byte));
    match text.as_bytes().last_chunk::<16>() {
        Some(last) => passes(last) && text.as_bytes().as_chunks::<16>().0.iter().all(|block| passes(block)),
        None => passes(text.as_bytes()),
    }
}

fn escape(f: &mut fmt::Formatter, text: &str, limit: usize, quoted: bool) -> fmt::Result {
    if text.len() <= limit && is_plain(text) {
        return f.write_str(text);
    }
    let mut chars = text.chars();
    for c in chars.by_ref().take(limit) {
        match c {
            '"' if quoted => f.write_str("\\\"")?,
            '"' | '\'' | '\\' => f.write_char(c)?,
            _ => write!(f, "{}", c.escape_debug())?,
        }
    }
    chars.next().map_or(Ok(()), |_| f.write_str("..."))
}

/// Stands for `value` within this process. The key is random, so nobody can choose two that collide.
pub fn digest(value: impl Hash) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(value)
}

/// Sixteen hex digits that stand for `bytes` in every process.
pub fn sha256_prefix(bytes: &[u8]) -> String {
    format!("{:016x}", sha256_number(bytes))
}

pub fn sha256_number(bytes: &[u8]) -> u64 {
    u64::from_be_bytes(sha256_start(bytes))
}

pub fn sha256_start<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes).as_ref().first_chunk().expect("32 bytes")
}

/// At most `limit` bytes of `text`, cut between characters.
pub fn clip(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// The candidate that `word` most likely is a slip for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = clip(word, 100).to_ascii_lowercase();
    let distances = candidates.into_iter().map(|name| (strsim::osa_distance(&word, &name.to_ascii_lowercase()), name));
    distances.min().filter(|(distance, name)| *distance <= name.len().max(word.len()).div_ceil(3)).map(|(_, name)| name)
}

/// `a`, `a or b`, `a, b or c`.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `1 rule`, `2 rules`, `2 Ingresses`.
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 { format!("1 {noun}") } else { format!("{number} {}", plural(noun)) }
}

/// Columns that are as wide as their widest cell.
pub fn table<const N: usize>(heads: [&str; N], mut rows: Vec<[String; N]>, out: &mut dyn io::Write) -> io::Result<()> {
    rows.insert(0, heads.map(String::from));
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    rows.iter().try_for_each(|row| {
        let padded = row.iter().zip(widths).take(N - 1).map(|(cell, width)| format!("{cell:width$}  "));
        writeln!(out, "{}{}", padded.collect::<String>(), row[N - 1])
    })
}

pub fn plural(noun: &str) -> String {
    // A kind may have its group behind it.
    let (noun, group) = noun.split_at(noun.find('.').unwrap_or(noun.len()));
    format!("{noun}{}{group}", if noun.ends_with('s') { "es" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_on_one_line() {
        assert_eq!(Quoted("a\n\x1b[2J\"\u{202e}é").to_string(), r#""a\n\u{1b}[2J\"\u{202e}é""#);
        assert_eq!(Quoted(&"é".repeat(500)).to_string(), format!("\"{}...\"", "é".repeat(100)));
    }

    #[test]
    fn only_near_names_are_suggested() {
        assert_eq!(nearest("snipets", ["schema", "snippets"]), Some("snippets"));
        assert_eq!(nearest("banana", ["schema", "snippets"]), None);
    }
}
