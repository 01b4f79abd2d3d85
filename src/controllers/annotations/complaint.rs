//! What is wrong with a value. Complaints reach the audit log, so they never repeat what may be a credential.

use crate::text::Quoted;

#[derive(Debug)]
pub struct Complaint {
    pub message: String,
    pub help: String,
}

pub type Checked = Result<(), Complaint>;

impl Complaint {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }

    /// For kinds that hold no secret. A value that looks like a misplaced URL, token or payload is still not shown.
    pub fn is_not(value: &str, kind: &str, help: impl Into<String>) -> Self {
        if value.len() > 64 || value.contains(['@', '?', '=', ';', '"']) || value.contains("://") {
            return Self::new(format!("the value is not {kind}"), help);
        }
        Self::new(format!("{} is not {kind}", Quoted(value)), help)
    }
}

/// nginx reads a parameter into 4,096 bytes, and the template adds text around the value.
const LONGEST_PARAMETER: usize = 4000;

pub fn fits(value: &str) -> Checked {
    if value.len() <= LONGEST_PARAMETER {
        return Ok(());
    }
    Err(Complaint::new("the value is too long for one parameter", format!("Keep it within {LONGEST_PARAMETER} bytes.")))
}

pub fn require(valid: bool, value: &str, kind: &str, help: &str) -> Checked {
    if valid { Ok(()) } else { Err(Complaint::is_not(value, kind, help)) }
}

/// Names the first character that is not allowed, and nothing else of the value.
pub fn only(value: &str, allowed: impl Fn(char) -> bool, help: &str) -> Checked {
    let Some((index, found)) = value.chars().enumerate().find(|&(_, c)| !allowed(c)) else { return Ok(()) };
    let name = match found {
        ' ' => "a space".to_owned(),
        '\n' => "a line break".to_owned(),
        '\r' => "a carriage return".to_owned(),
        '"' => "a double quote".to_owned(),
        '\\' => "a backslash".to_owned(),
        _ => Quoted(found.encode_utf8(&mut [0; 4])).to_string(),
    };
    Err(Complaint::new(format!("{name} is not allowed (character {})", index + 1), help))
}

/// ASCII letters and digits, and `punctuation`.
pub fn alphanumeric_or(punctuation: &str) -> impl Fn(char) -> bool {
    move |c| c.is_ascii_alphanumeric() || punctuation.contains(c)
}
