//! A cursor over JSON text, which can read a value or pass over it and say where it lay.
//!
//! With serde_json, finding the object in a review and then reading it took half of a call's instructions.

use std::borrow::Cow;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("expected {expected} at byte {at}")]
    Syntax { expected: &'static str, at: usize },
    #[error("unexpected EOF")]
    End,
    #[error("more than {0} values")]
    TooLarge(usize),
    #[error("nested more than {0} levels deep")]
    TooDeep(usize),
}

impl Error {
    pub fn is_limit(&self) -> bool {
        matches!(self, Error::TooLarge(_) | Error::TooDeep(_))
    }
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone)]
pub struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Scanner { text, at: 0 }
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(byte @ b'!'..) => return Ok(*byte),
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(byte) => return Ok(*byte),
                None => return Err(Error::End),
            }
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.peek().map_or(Ok(()), |_| Err(self.expected("no trailing characters")))
    }

    /// The text from where `earlier` stood to here.
    pub fn since(&self, earlier: &Scanner) -> &'a str {
        self.text[earlier.at..self.at].trim_ascii_start()
    }

    pub(super) fn expected(&self, expected: &'static str) -> Error {
        Error::Syntax { expected, at: self.at }
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8, name: &'static str) -> Result<()> {
        if self.peek()? != byte {
            return Err(self.expected(name));
        }
        self.at += 1;
        Ok(())
    }

    /// `each` gets a member's key, and must read or skip its value.
    #[inline]
    pub fn members(&mut self, mut each: impl FnMut(&mut Self, Cow<'a, str>) -> Result<()>) -> Result<()> {
        self.expect(b'{', "an object")?;
        self.until(b'}', |scanner| {
            let key = scanner.string()?;
            scanner.expect(b':', "a colon")?;
            each(scanner, key)
        })
    }

    #[inline]
    pub fn items(&mut self, each: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.expect(b'[', "a list")?;
        self.until(b']', each)
    }

    #[inline]
    fn until(&mut self, close: u8, mut each: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.peek()? != close {
            loop {
                each(self)?;
                if self.peek()? != b',' {
                    break;
                }
                self.at += 1;
            }
        }
        self.expect(close, "a comma or a closing bracket")
    }

    /// Passes over one value of any size and depth. Only its strings and its count of brackets are checked.
    pub fn skip(&mut self) -> Result<()> {
        if !matches!(self.peek()?, b'"' | b'{' | b'[') {
            return self.word().map(drop);
        }
        // A copy's position can stay in a register.
        let (mut ahead, mut depth) = (self.clone(), 0_usize);
        loop {
            match ahead.next_byte()? {
                b'"' => {
                    while ahead.pass_plain_run()? == b'\\' {
                        ahead.next_byte()?;
                    }
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                *self = ahead;
                return Ok(());
            }
        }
    }

    /// `value` is the text of a whole value, or empty.
    pub(super) fn skip_if_it_is(&mut self, value: &str) -> Result<bool> {
        // A number could be the start of a longer one.
        let is_there = matches!(self.peek()?, b'"' | b'{' | b'[')
            && !value.is_empty()
            && self.text.as_bytes()[self.at..].starts_with(value.as_bytes());
        self.at += if is_there { value.len() } else { 0 };
        Ok(is_there)
    }

    /// What may be a number, `true`, `false` or `null`.
    pub(super) fn word(&mut self) -> Result<&'a str> {
        let rest = &self.text[self.at..];
        let length =
            rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.')).count();
        self.at += length;
        if length == 0 { Err(self.expected("a value")) } else { Ok(&rest[..length]) }
    }

    #[inline(always)]
    pub(super) fn string(&mut self) -> Result<Cow<'a, str>> {
        self.expect(b'"', "a string")?;
        match self.plain_run()? {
            (run, b'"') => Ok(Cow::Borrowed(run)),
            (run, _) => self.rest_of_string(run).map(Cow::Owned),
        }
    }

    /// From just after the first backslash. It copies whole words, and takes back what was too much.
    #[inline(never)]
    fn rest_of_string(&mut self, start: &str) -> Result<String> {
        let bytes = self.text.as_bytes();
        let mut text = Vec::with_capacity(start.len() + if start == "{" { 1024 } else { 16 });
        text.extend_from_slice(start.as_bytes());
        let mut at = self.at - 1;
        at += copy_with_quotes(&bytes[at..], &mut text);
        loop {
            if let Some(word) = bytes[at..].first_chunk() {
                let (length, plain) = (text.len(), plain_bytes(word));
                text.extend_from_slice(word);
                text.truncate(length + plain);
                at += plain;
                if plain == word.len() {
                    continue;
                }
            }
            match bytes[at..] {
                [] => return Err(Error::End),
                [b'"' | ..b' ', ..] => break,
                [b'\\', b'"', ..] => {
                    text.push(b'"');
                    at += 2;
                }
                [b'\\', ..] => {
                    self.at = at + 1;
                    text.extend_from_slice(self.escaped()?.encode_utf8(&mut [0; 4]).as_bytes());
                    at = self.at;
                }
                [byte, ..] => {
                    text.push(byte);
                    at += 1;
                }
            }
        }
        self.at = at;
        self.plain_run()?;
        if text.capacity() > 2 * text.len() {
            text.shrink_to_fit();
        }
        String::from_utf8(text).map_err(|_| self.expected("UTF-8"))
    }

    fn escaped(&mut self) -> Result<char> {
        Ok(match self.next_byte()? {
            byte @ (b'"' | b'\\' | b'/') => byte.into(),
            b'n' => '\n',
            b't' => '\t',
            b'r' => '\r',
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'u' => {
                let first = self.code_unit()?;
                let is_paired =
                    (0xD800..0xDC00).contains(&first) && self.next_byte()? == b'\\' && self.next_byte()? == b'u';
                let second = if is_paired { self.code_unit()? } else { 0 };
                let decoded = char::decode_utf16([first, second]).next().and_then(|decoded| decoded.ok());
                decoded.ok_or(self.expected("both halves of a surrogate pair"))?
            }
            _ => return Err(self.expected("an escape")),
        })
    }

    fn code_unit(&mut self) -> Result<u16> {
        (0..4).try_fold(0, |unit, _| {
            let digit = char::from(self.next_byte()?).to_digit(16).ok_or(self.expected("a hex digit"))?;
            Ok(unit << 4 | digit as u16)
        })
    }

    #[inline]
    fn next_byte(&mut self) -> Result<u8> {
        let byte = *self.text.as_bytes().get(self.at).ok_or(Error::End)?;
        self.at += 1;
        Ok(byte)
    }

    /// Inside a string: the text up to the next quote or backslash, and which of the two it was.
    #[inline(always)]
    fn plain_run(&mut self) -> Result<(&'a str, u8)> {
        let start = self.at;
        let stop = self.pass_plain_run()?;
        Ok((&self.text[start..self.at - 1], stop))
    }

    #[inline(always)]
    fn pass_plain_run(&mut self) -> Result<u8> {
        while let Some(word) = self.text.as_bytes()[self.at..].first_chunk() {
            let plain = plain_bytes(word);
            self.at += plain;
            if plain < word.len() {
                break;
            }
        }
        loop {
            match self.next_byte()? {
                stop @ (b'"' | b'\\') => return Ok(stop),
                ..b' ' => return Err(self.expected("a control character to be escaped")),
                _ => {}
            }
        }
    }
}

/// Unescapes the blocks at the start of `bytes` whose only escapes are quotes, and returns their length. `bytes` starts
/// with a backslash. Nearly always this is kubectl's copy of the manifest, which has a quote every few bytes.
fn copy_with_quotes(bytes: &[u8], text: &mut Vec<u8>) -> usize {
    const BLOCK: usize = 32;
    let fits = |[byte, next]: &[u8; 2]| (*byte >= b' ') & ((*byte == b'\\') == (*next == b'"'));
    let mut at = 0;
    while let Some(block) = bytes[at..].first_chunk::<{ BLOCK + 1 }>()
        && block.array_windows().fold(true, |all, pair| all & fits(pair))
    {
        let (start, mut count) = (text.len(), 0);
        text.extend_from_slice(&[0; BLOCK]);
        let kept = &mut text[start..][..BLOCK];
        for byte in &block[..BLOCK] {
            kept[count % BLOCK] = *byte;
            count += usize::from(*byte != b'\\');
        }
        text.truncate(start + count);
        at += BLOCK;
    }
    // An escape that the last block cut in two is left whole.
    at - usize::from(bytes[..at].ends_with(b"\\"))
}

/// How many of eight bytes come before the first quote, backslash or control character.
#[inline(always)]
fn plain_bytes(word: &[u8; 8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let word = u64::from_le_bytes(*word);
    // The lowest set bit marks the first byte that is below `limit`.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    (below(word, b' ') | equal(b'"') | equal(b'\\')).trailing_zeros() as usize / 8
}
