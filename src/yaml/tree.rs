//! Builds documents from the parser's events, and expands aliases within a budget.

use std::cell::Cell;
use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, StrInput};

use super::document::{Node, Place};
use super::hint::with_hint;
use super::mapping::{self, Member};
use super::scalar::Scalar;
use super::split::Piece;
use super::{Document, Error, Span, json};
use crate::json::{Json, MAX_DEPTH};
use crate::text::Plain;

/// Anchors and aliases may copy this many times a document's length, and beyond that draw on a
/// reserve that the whole run shares. So time and memory stay linear in the input.
const ALIAS_FACTOR: usize = 32;
pub const ALIASES_EXPAND: &str = "aliases expand";
pub const ALIAS_RESERVE: usize = 16 << 20;
/// What a copied value counts for, besides its text.
const VALUE_SIZE: usize = 32;

struct Anchor {
    node: Node,
    size: usize,
    height: usize,
}

enum Events<'t> {
    Yaml(Box<Parser<'t, StrInput<'t>>>),
    Json(json::Events<'t>),
}

struct Builder<'t> {
    events: Events<'t>,
    piece: Piece<'t>,
    anchors: HashMap<usize, Anchor>,
    budget: usize,
    has_duplicates: bool,
}

/// A piece holds more than one document only where `...` ends the first.
pub fn read(piece: Piece, reserve: &Cell<usize>) -> Vec<Result<Document, Error>> {
    let options = granit_parser::options! {
        emit_comments: false,
        disallow_directives: true,
        block_scalar_eof_without_line_feed: true,
    };
    let mut builder = Builder {
        events: if piece.is_json {
            Events::Json(json::Events::new(piece.text))
        } else {
            Events::Yaml(Box::new(Parser::new_from_str_with_options(piece.text, options)))
        },
        piece,
        anchors: HashMap::new(),
        budget: piece.text.len().saturating_mul(ALIAS_FACTOR).saturating_add(reserve.get()),
        has_duplicates: false,
    };
    let mut documents = Vec::with_capacity(1);
    while !matches!(documents.last(), Some(Err(_))) {
        let Some(document) = builder.document().transpose() else { break };
        documents.push(document);
    }
    reserve.update(|left| builder.budget.min(left));
    documents
}

impl<'t> Builder<'t> {
    fn document(&mut self) -> Result<Option<Document>, Error> {
        loop {
            match self.event()? {
                (Event::StreamEnd, _) => return Ok(None),
                (event, span) if event.is_node() => {
                    let (value, place) = self.node(event, span, 0)?;
                    // Stray text after the value shows only now, and spoils the document.
                    self.event()?;
                    if !value.is_null() {
                        return Ok(Some(Document::new(value, place, self.has_duplicates)));
                    }
                }
                _ => {}
            }
        }
    }

    fn node(&mut self, event: Event<'t>, span: Span, depth: usize) -> Result<Node, Error> {
        let too_deep = || Error::new(format!("nested more than {MAX_DEPTH} levels deep"), span);
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let anchor = event.anchor_id();
        let (value, children) = match event {
            Event::Scalar(text, style, _, tag) => {
                let value = Scalar::read(&text, style, tag.as_deref()).and_then(Scalar::into_value);
                (value.map_err(|message| Error::new(message, span))?, Box::default())
            }
            Event::SequenceStart(..) => self.sequence(depth)?,
            Event::MappingStart(..) => self.mapping(depth)?,
            Event::Alias(id) => {
                let anchor = self.anchors.get(&id).ok_or_else(|| Error::new("an anchor cannot hold itself", span))?;
                if depth + anchor.height > MAX_DEPTH {
                    return Err(too_deep());
                }
                spend(&mut self.budget, anchor.size, span)?;
                (anchor.node.0.clone(), anchor.node.1.children.clone())
            }
            _ => return Err(Error::new("expected a value", span)),
        };
        let node = (value, Place { key: span, value: span, repeated: false, children });
        if let Some(id) = anchor {
            self.remember(id, &node)?;
        }
        Ok(node)
    }

    fn remember(&mut self, id: usize, node: &Node) -> Result<(), Error> {
        let (size, height) = measure(&node.0);
        spend(&mut self.budget, size, node.1.value)?;
        self.anchors.insert(id, Anchor { node: node.clone(), size, height });
        Ok(())
    }

    fn sequence(&mut self, depth: usize) -> Result<(Json<'static>, Box<[Place]>), Error> {
        let (mut items, mut places) = (Vec::new(), Vec::new());
        loop {
            let (event, span) = self.event()?;
            if matches!(event, Event::SequenceEnd) {
                items.shrink_to_fit();
                return Ok((Json::Array(items), places.into()));
            }
            let (item, place) = self.node(event, span, depth + 1)?;
            items.push(item);
            places.push(place);
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<(Json<'static>, Box<[Place]>), Error> {
        let mut entries = Vec::new();
        loop {
            let (event, key_span) = self.event()?;
            let key = match event {
                Event::MappingEnd => break,
                Event::Scalar(text, ScalarStyle::Plain, _, None) if text == "<<" => None,
                event => Some(self.key(event, key_span)?),
            };
            let (event, span) = self.event()?;
            let mut node = self.node(event, span, depth + 1)?;
            node.1.key = key_span;
            match key {
                Some(key) => entries.push(Member { key: key.into(), node, merged: false }),
                None => mapping::merge(node, &mut entries)?,
            }
        }
        let (value, places) = mapping::finish(entries);
        self.has_duplicates |= places.iter().any(|place| place.repeated);
        Ok((value, places))
    }

    fn key(&mut self, event: Event<'t>, span: Span) -> Result<String, Error> {
        let key = match event {
            Event::Scalar(text, style, 0, tag) => Scalar::read(&text, style, tag.as_deref()).and_then(Scalar::into_key),
            Event::Scalar(..) | Event::Alias(_) => match self.node(event, span, 0)?.0 {
                Json::String(text) => Ok(text.into_owned()),
                scalar @ (Json::Bool(_) | Json::Number(_)) => Ok(scalar.to_value().to_string()),
                _ => Err("a key must be a string, a number or a boolean".to_owned()),
            },
            _ => Err(with_hint("a key cannot be a list or a mapping", self.piece)),
        };
        key.map_err(|message| Error::new(message, span))
    }

    fn event(&mut self) -> Result<(Event<'t>, Span), Error> {
        let next = match &mut self.events {
            Events::Yaml(parser) => parser.next_event(),
            Events::Json(events) => events.next_event(),
        };
        match next {
            Some(Ok((event, span))) => Ok((event, self.span(&span.start, &span.end))),
            Some(Err(error)) => Err(self.syntax_error(&error)),
            None => Ok((Event::StreamEnd, self.piece.origin)),
        }
    }

    fn span(&self, start: &Marker, end: &Marker) -> Span {
        let origin = self.piece.origin;
        let offset = |marker: &Marker| origin.start + marker.byte_offset().unwrap_or_default() as u32;
        Span {
            start: offset(start),
            end: offset(end).max(offset(start)),
            line: origin.line + start.line().saturating_sub(1) as u32,
            column: start.col() as u32 + if start.line() <= 1 { origin.column } else { 1 },
        }
    }

    fn syntax_error(&self, error: &ScanError) -> Error {
        let message = match error.kind() {
            ErrorKind::RecursionLimitExceeded => format!("nested more than {MAX_DEPTH} levels deep"),
            ErrorKind::DirectiveDisallowed => "kubectl does not read % directives; remove the line".to_owned(),
            _ => with_hint(&Plain(&error.info()).to_string(), self.piece),
        };
        Error::new(message, self.span(error.marker(), error.marker()))
    }
}

fn spend(budget: &mut usize, size: usize, span: Span) -> Result<(), Error> {
    let refusal = || Error::new(format!("{ALIASES_EXPAND} the document more than {ALIAS_FACTOR} times"), span);
    *budget = budget.checked_sub(size).ok_or_else(refusal)?;
    Ok(())
}

/// The size of a copy, and the number of levels below the value.
fn measure(value: &Json) -> (usize, usize) {
    let members = value.members().iter().map(|(key, member)| (key.len(), member));
    let children = members.chain(value.items().iter().map(|item| (0, item)));
    children.fold((VALUE_SIZE + value.text().len(), 0), |(size, height), (key, child)| {
        let (child_size, child_height) = measure(child);
        (size + key + child_size, height.max(child_height + 1))
    })
}
