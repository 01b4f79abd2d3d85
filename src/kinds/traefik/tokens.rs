//! The tokens of a Traefik rule. Traefik hands a rule to Go's own parser, so these are Go's.

use std::str::Chars;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    Text(String),
    And,
    Or,
    Not,
    Open,
    Close,
    Comma,
    End,
}

pub struct Tokens<'a> {
    rest: &'a str,
    /// Go ends a statement at a line break that follows a name, a string or a `)`.
    may_end: bool,
    pub has_passed_a_comment: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Tokens { rest: text, may_end: false, has_passed_a_comment: false }
    }

    pub fn next(&mut self) -> Result<Token<'a>, &'static str> {
        let passed_a_line_break = self.skip_space()?;
        let mut chars = self.rest.chars();
        let Some(first) = chars.next() else { return Ok(Token::End) };
        if passed_a_line_break && self.may_end {
            return Err("a line may break only after &&, ||, !, ( or a comma");
        }
        let token = match first {
            '(' => Token::Open,
            ')' => Token::Close,
            ',' => Token::Comma,
            '!' => Token::Not,
            '&' if chars.next() == Some('&') => Token::And,
            '|' if chars.next() == Some('|') => Token::Or,
            '`' => Token::Text(raw_string(&mut chars)?),
            '"' => Token::Text(quoted_string(&mut chars)?),
            'a'..='z' | 'A'..='Z' => {
                let length = self.rest.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(self.rest.len());
                chars = self.rest[length..].chars();
                Token::Name(&self.rest[..length])
            }
            '\'' => return Err("a value takes backticks or double quotes, not single quotes"),
            _ => return Err("it has a character that is no operator, outside any quotes"),
        };
        self.rest = chars.as_str();
        self.may_end = matches!(token, Token::Name(_) | Token::Text(_) | Token::Close);
        Ok(token)
    }

    /// Passes over white space and comments, and says whether a line break was among them.
    fn skip_space(&mut self) -> Result<bool, &'static str> {
        let start = self.rest;
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n']);
            if let Some(comment) = self.rest.strip_prefix("//") {
                self.rest = comment.trim_start_matches(|c| c != '\n');
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                self.rest = comment.split_once("*/").ok_or("a comment is not closed")?.1;
            } else {
                return Ok(start[..start.len() - self.rest.len()].contains('\n'));
            }
            self.has_passed_a_comment = true;
        }
    }
}

const UNCLOSED: &str = "a quote is not closed";

fn raw_string(chars: &mut Chars) -> Result<String, &'static str> {
    let (text, rest) = chars.as_str().split_once('`').ok_or(UNCLOSED)?;
    *chars = rest.chars();
    Ok(text.replace('\r', ""))
}

fn quoted_string(chars: &mut Chars) -> Result<String, &'static str> {
    let mut bytes = Vec::new();
    loop {
        match chars.next().filter(|c| *c != '\n').ok_or(UNCLOSED)? {
            '"' => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
            '\\' => escape(chars, &mut bytes).ok_or("a backslash starts no escape; use backticks around a regex")?,
            plain => bytes.extend(plain.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
}

fn escape(chars: &mut Chars, bytes: &mut Vec<u8>) -> Option<()> {
    let first = chars.next()?;
    let mut digits = |count, radix, start| {
        (0..count).try_fold(start, |sum: u32, _| Some(sum * radix + chars.next()?.to_digit(radix)?))
    };
    match first {
        'x' => bytes.push(digits(2, 16, 0)?.try_into().ok()?),
        '0'..='7' => bytes.push(digits(2, 8, first.to_digit(8)?)?.try_into().ok()?),
        'u' | 'U' => {
            let character = char::from_u32(digits(if first == 'u' { 4 } else { 8 }, 16, 0)?)?;
            bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
        _ => bytes.push(b"\x07\x08\x0c\n\r\t\x0b\\\""["abfnrtv\\\"".find(first)?]),
    }
    Some(())
}
