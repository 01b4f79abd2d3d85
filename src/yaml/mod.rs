//! Reads YAML and JSON text as kubectl does, and remembers where each value stood.

mod document;
mod hint;
mod json;
mod mapping;
mod scalar;
mod split;
#[cfg(test)]
mod tests;
mod tree;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use rayon::prelude::*;

pub use document::Document;
pub use tree::ALIAS_RESERVE;

/// A text with fewer documents starts no threads.
const BATCH: usize = 512;

/// Both count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A stretch of the text. Its parts are narrow because a document holds two for each value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    start: u32,
    end: u32,
    line: u32,
    column: u32,
}

impl Span {
    const START: Span = Span { start: 0, end: 0, line: 1, column: 1 };

    pub fn position(self) -> Position {
        Position { line: self.line as usize, column: self.column as usize }
    }

    /// Offsets into the text that `documents` was given.
    pub fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    pub position: Position,
}

impl Error {
    pub fn is_about_aliases(&self) -> bool {
        self.message.starts_with(tree::ALIASES_EXPAND)
    }

    fn new(message: impl Into<String>, span: Span) -> Self {
        Error { message: message.into(), position: span.position() }
    }
}

/// Every document that is not empty. A broken one does not hide those before or after it.
pub fn documents(text: &str) -> impl Iterator<Item = Result<Document, Error>> + '_ {
    documents_within(text, Rc::new(Cell::new(ALIAS_RESERVE)))
}

/// `reserve` is what aliases may still copy beyond their document's own share. Several texts can draw on one.
pub fn documents_within(text: &str, reserve: Rc<Cell<usize>>) -> impl Iterator<Item = Result<Document, Error>> + '_ {
    let mut pieces = split::pieces(text);
    let batches = std::iter::from_fn(move || {
        Some(pieces.by_ref().take(BATCH).collect::<Vec<_>>()).filter(|batch| !batch.is_empty())
    });
    batches.flat_map(move |batch| {
        // A document with no anchor draws nothing from the reserve, so it need not wait its turn.
        let read_alone = |piece: &Result<split::Piece, Error>| {
            piece.as_ref().ok().filter(|piece| !piece.text.contains('&')).map(|piece| tree::read(*piece, &Cell::new(0)))
        };
        let mut read: Vec<_> =
            if batch.len() == BATCH { batch.par_iter().map(read_alone).collect() } else { Vec::new() };
        read.resize_with(batch.len(), || None);
        let in_order = batch.into_iter().zip(read).flat_map(|(piece, read)| match piece {
            Ok(piece) => read.unwrap_or_else(|| tree::read(piece, &reserve)),
            Err(error) => vec![Err(error)],
        });
        in_order.collect::<Vec<_>>()
    })
}
