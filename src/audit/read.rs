//! Finds audit records among the lines of a log.

use std::io::{self, BufRead, Read};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// Far above any record. It bounds the memory that a file with no line ends can take.
const LONGEST_LINE: u64 = 32 << 20;

/// What reports need of a record. Other keys, and other releases' values, are tolerated.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub time: Timestamp,
    pub phase: String,
    pub allowed: bool,
    pub operation: Option<String>,
    pub dry_run: Option<bool>,
    pub user: Option<String>,
    /// The first release wrote none, and judged only Ingresses.
    #[serde(default = "ingress")]
    pub kind: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    #[serde(default)]
    pub hosts: Vec<String>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub omitted_findings: usize,
    pub patch: Option<Vec<IgnoredAny>>,
    pub error: Option<String>,
}

fn ingress() -> String {
    crate::kinds::ingress::INGRESS.name.into()
}

#[derive(Deserialize)]
pub struct Finding {
    pub rule: String,
    pub mode: String,
    /// The first release wrote none.
    #[serde(rename = "uncappedMode")]
    pub uncapped_mode: Option<String>,
    #[serde(rename = "override")]
    pub overridden_by: Option<serde_json::Value>,
    #[serde(default)]
    pub existing: bool,
}

pub enum Line<'a> {
    /// With its JSON text.
    Record(Box<Record>, &'a str),
    /// The start of a JSON object, cut short or damaged.
    Torn,
    Other,
}

/// The next line, or `None` at the end.
pub fn next_line<'a>(input: &mut impl BufRead, buffer: &'a mut Vec<u8>) -> io::Result<Option<Line<'a>>> {
    buffer.clear();
    let length = input.take(LONGEST_LINE).read_until(b'\n', buffer)?;
    if length as u64 == LONGEST_LINE && !buffer.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok((length > 0).then(|| classify(buffer)))
}

fn classify(line: &[u8]) -> Line<'_> {
    let Some(start) = line.iter().position(|&byte| byte == b'{') else { return Line::Other };
    let (prefix, json) = (&line[..start], line[start..].trim_ascii_end());
    if !str::from_utf8(prefix).is_ok_and(is_kubectl_prefix) || !(json == b"{" || json.starts_with(b"{\"")) {
        return Line::Other;
    }
    let Ok(json) = str::from_utf8(json) else { return Line::Torn };
    match serde_json::from_str(json) {
        Ok(record) => Line::Record(record, json),
        Err(_) if serde_json::from_str::<IgnoredAny>(json).is_ok() => Line::Other,
        Err(_) => Line::Torn,
    }
}

/// Only what `--prefix` and `--timestamps` add, so that a record quoted in a diagnostic is not taken for one.
fn is_kubectl_prefix(prefix: &str) -> bool {
    // Truncating a redirected standard output leaves NULs before the next line.
    let mut words = prefix.trim_start_matches(['\u{feff}', '\0']).split_ascii_whitespace();
    words.all(|word| word.starts_with('[') && word.ends_with(']') || word.parse::<Timestamp>().is_ok())
}
