//! Finds records in a log as collectors leave it: compressed, among other lines, wrapped, and cut into pieces.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;

use flate2::bufread::MultiGzDecoder;
use jiff::Timestamp;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::read::Record;

/// Far above any record. It bounds the memory that a file with no line ends can take.
const LONGEST_LINE: usize = 32 << 20;
const BUFFER: usize = 1 << 16;
const GZIP: u8 = 0x1f;
/// Where collectors put the line that they have read, as text or parsed.
const WRAPPED_IN: [&str; 9] =
    ["log", "message", "MESSAGE", "line", "body", "textPayload", "jsonPayload", "log_processed", "_source"];
/// Such as a collector's around a container runtime's.
const MAX_WRAPPERS: usize = 4;

/// What the CRI, Fluentd and Fluent Bit write around a line.
static TEXT_WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\S+ stdout [FP] (.*)|\S+\t\S+\t(\{.*)|\S+: \[[0-9.]+, (\{.*\})\])\r?\n?$").expect("valid")
});

pub struct Lines {
    input: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    /// The start of a record. A container runtime cuts a long line into pieces.
    pieces: String,
    /// How many wrappers were around each.
    wrappers_of_pieces: usize,
    /// How many records were cut short or damaged.
    pub torn: usize,
}

/// With its JSON text.
type Found = (Box<Record>, String);

pub enum Line {
    /// It holds or completes this record.
    Record(Found),
    Other,
    End,
}

impl Lines {
    pub fn new(input: Box<dyn Read>) -> io::Result<Lines> {
        let mut input = BufReader::with_capacity(BUFFER, input);
        if input.fill_buf()?.first() == Some(&GZIP) {
            input = BufReader::with_capacity(BUFFER, Box::new(MultiGzDecoder::new(input)));
        }
        Ok(Lines { input, line: Vec::new(), pieces: String::new(), wrappers_of_pieces: 0, torn: 0 })
    }

    /// Whether the next read may wait, as on `kubectl logs --follow`.
    pub fn may_wait(&self) -> bool {
        !self.input.buffer().contains(&b'\n')
    }

    pub fn next(&mut self) -> io::Result<Line> {
        let mut line = std::mem::take(&mut self.line);
        line.clear();
        let length = (&mut self.input).take(LONGEST_LINE as u64).read_until(b'\n', &mut line)?;
        if length == 0 {
            self.drop_pieces();
            return Ok(Line::End);
        } else if length == LONGEST_LINE && !line.ends_with(b"\n") {
            self.input.skip_until(b'\n')?;
        }
        let found = match str::from_utf8(&line) {
            Ok(text) => self.find(text, 0),
            Err(_) => {
                self.torn += usize::from(json_in(&String::from_utf8_lossy(&line)).is_some());
                None
            }
        };
        self.line = line;
        Ok(found.map_or(Line::Other, Line::Record))
    }

    fn find(&mut self, line: &str, wrappers: usize) -> Option<Found> {
        let json = json_in(line);
        if let Some(found) = json.and_then(record) {
            self.drop_pieces();
            return Some(found);
        } else if !self.pieces.is_empty() && wrappers == self.wrappers_of_pieces {
            // A user's text in it may look like one more wrapper.
            return self.add_piece(line, wrappers);
        } else if wrappers == MAX_WRAPPERS {
            return None;
        } else if let Some(wrapper) = TEXT_WRAPPER.captures(line).filter(|_| json.is_none()) {
            return self.find(wrapper.extract::<1>().1[0], wrappers + 1);
        }
        match json.map(serde_json::from_str::<Value>) {
            Some(Ok(wrapper)) => self.unwrap(&wrapper, wrappers + 1),
            _ if wrappers > 0 => self.add_piece(line, wrappers),
            other => {
                self.torn += usize::from(other.is_some());
                None
            }
        }
    }

    fn unwrap(&mut self, wrapper: &Value, wrappers: usize) -> Option<Found> {
        // A collector may have merged its keys into the record, and so repeated `time`.
        if Record::deserialize(wrapper).is_ok() {
            return record(&wrapper.to_string());
        }
        let inside = WRAPPED_IN.iter().filter_map(|key| wrapper.get(key)).filter(|_| wrapper["stream"] != "stderr");
        inside.into_iter().find_map(|inside| match inside {
            Value::String(line) => self.find(line, wrappers),
            // A collector that parses a record may move its time out.
            Value::Object(members) if !members.contains_key("time") => {
                let mut dated = inside.clone();
                dated["time"] = wrapper["timestamp"].clone();
                self.find(&dated.to_string(), wrappers)
            }
            _ => self.find(&inside.to_string(), wrappers),
        })
    }

    fn add_piece(&mut self, piece: &str, wrappers: usize) -> Option<Found> {
        if piece.starts_with(r#"{"time":"#) {
            self.drop_pieces();
            self.wrappers_of_pieces = wrappers;
        } else if self.pieces.is_empty() || self.pieces.len() > LONGEST_LINE {
            return None;
        }
        self.pieces.push_str(piece.trim_end_matches(['\r', '\n']));
        // Its number comes last.
        let may_be_whole =
            self.pieces.strip_suffix('}').is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit()));
        let found = may_be_whole.then(|| record(&self.pieces))??;
        self.pieces.clear();
        Some(found)
    }

    fn drop_pieces(&mut self) {
        self.torn += usize::from(!std::mem::take(&mut self.pieces).is_empty());
    }
}

fn record(json: &str) -> Option<Found> {
    let record: Box<Record> = serde_json::from_str(json).ok()?;
    record.is_ours().then(|| (record, json.to_owned()))
}

/// The line, if it starts as a JSON object does.
fn json_in(line: &str) -> Option<&str> {
    let (prefix, json) = line.split_at(line.find('{')?);
    let json = json.trim_ascii_end();
    (is_kubectl_prefix(prefix) && (json == "{" || json.starts_with("{\""))).then_some(json)
}

/// Only what `--prefix` and `--timestamps` add, so that a record quoted in a diagnostic is not taken for one.
fn is_kubectl_prefix(prefix: &str) -> bool {
    // Truncating a redirected standard output leaves NULs before the next line.
    let mut words = prefix.trim_start_matches(['\u{feff}', '\0']).split_ascii_whitespace();
    words.all(|word| word.starts_with('[') && word.ends_with(']') || word.parse::<Timestamp>().is_ok())
}
