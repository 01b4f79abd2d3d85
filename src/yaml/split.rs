//! Cuts a text into documents before any is parsed, as kubectl does: at each line that starts with
//! `---`, and after each JSON object.

use serde::de::IgnoredAny;

use super::{Error, Span};

const BOM: char = '\u{feff}';

#[derive(Clone, Copy)]
pub struct Piece<'t> {
    pub text: &'t str,
    pub origin: Span,
    pub is_json: bool,
}

pub fn pieces(text: &str) -> impl Iterator<Item = Result<Piece<'_>, Error>> {
    let too_long = u32::try_from(text.len() + 1).is_err();
    let mut rest = Piece { text: if too_long { "" } else { text }, origin: Span::START, is_json: false };
    let refusal = too_long.then(|| Err(Error::new("the text is 4 GiB or longer", Span::START)));
    refusal.into_iter().chain(std::iter::from_fn(move || rest.next_document()))
}

impl<'t> Piece<'t> {
    fn next_document(&mut self) -> Option<Result<Piece<'t>, Error>> {
        loop {
            if let Some(text) = self.text.strip_prefix(BOM) {
                self.text = text;
                self.origin.start += BOM.len_utf8() as u32;
            }
            if !self.text.starts_with("---") {
                break;
            }
            let line = self.cut(self.text.find(['\n', '\r']).unwrap_or(self.text.len()));
            self.cut(["\r\n", "\n"].iter().find(|end| self.text.starts_with(*end)).map_or(0, |end| end.len()));
            if line.text["---".len()..].trim_start().starts_with(|c| c != '#') {
                return Some(Err(Error::new("only a comment may follow --- on its line", line.origin)));
            }
        }
        match json_object_length(self.text) {
            Some(length) => Some(Ok(Piece { is_json: true, ..self.cut(length) })),
            None => (!self.text.is_empty()).then(|| Ok(self.cut(length_to_separator(self.text)))),
        }
    }

    fn cut(&mut self, length: usize) -> Piece<'t> {
        let (text, rest) = self.text.split_at(length);
        let piece = Piece { text, ..*self };
        self.text = rest;
        self.origin.start += length as u32;
        self.origin.line += text.bytes().filter(|byte| *byte == b'\n').count() as u32;
        self.origin.column = match text.rsplit_once('\n') {
            Some((_, last)) => 1 + last.chars().count() as u32,
            None => self.origin.column + text.chars().count() as u32,
        };
        piece
    }
}

fn json_object_length(text: &str) -> Option<usize> {
    if !text.trim_ascii_start().starts_with('{') {
        return None;
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok().map(|_| values.byte_offset())
}

fn length_to_separator(text: &str) -> usize {
    let mut line_starts = text.match_indices('\n').map(|(at, _)| at + 1);
    let is_separator = |line: &str| line.strip_prefix(BOM).unwrap_or(line).starts_with("---");
    line_starts.find(|at| is_separator(&text[*at..])).unwrap_or(text.len())
}
