//! The parser's events for text that is known to be JSON. A YAML parser would refuse some of it,
//! such as long keys and DEL, which kubectl reads.

use std::borrow::Cow;

use granit_parser::{Event, Marker, ParseResult, ScalarStyle, ScanError, Span, StructureStyle};

pub struct Events<'t> {
    text: &'t str,
    offset: usize,
    line: usize,
    column: usize,
}

impl<'t> Events<'t> {
    pub fn new(text: &'t str) -> Self {
        Events { text, offset: 0, line: 1, column: 0 }
    }

    pub fn next_event(&mut self) -> Option<ParseResult<'t>> {
        let is_filler = |byte: &u8| byte.is_ascii_whitespace() || b",:".contains(byte);
        self.advance(self.rest().iter().take_while(|byte| is_filler(byte)).count());
        let length = match self.rest().first()? {
            b'{' | b'}' | b'[' | b']' => 1,
            b'"' => string_length(self.rest()),
            _ => self.rest().iter().take_while(|byte| !is_filler(byte) && !b"]}".contains(byte)).count(),
        };
        let start = self.marker();
        let event = match self.advance(length) {
            "{" => Event::MappingStart(StructureStyle::Flow, 0, None),
            "}" => Event::MappingEnd,
            "[" => Event::SequenceStart(StructureStyle::Flow, 0, None),
            "]" => Event::SequenceEnd,
            token if token.starts_with('"') => match unquote(token) {
                Some(text) => Event::Scalar(text, ScalarStyle::DoubleQuoted, 0, None),
                None => return Some(Err(ScanError::new(start, "a \\u escape is half of a surrogate pair"))),
            },
            token => Event::Scalar(token.into(), ScalarStyle::Plain, 0, None),
        };
        Some(Ok((event, Span::new(start, self.marker()))))
    }

    fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    fn marker(&self) -> Marker {
        Marker::new(0, self.line, self.column).with_byte_offset(Some(self.offset))
    }

    fn advance(&mut self, length: usize) -> &'t str {
        let passed = &self.text[self.offset..][..length];
        self.offset += length;
        for c in passed.chars() {
            (self.line, self.column) = if c == '\n' { (self.line + 1, 0) } else { (self.line, self.column + 1) };
        }
        passed
    }
}

fn string_length(text: &[u8]) -> usize {
    let mut end = 1;
    while text[end] != b'"' {
        end += if text[end] == b'\\' { 2 } else { 1 };
    }
    end + 1
}

fn unquote(token: &str) -> Option<Cow<'_, str>> {
    if token.contains('\\') { serde_json::from_str(token).ok() } else { Some(token[1..token.len() - 1].into()) }
}
