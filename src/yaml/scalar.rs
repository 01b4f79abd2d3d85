//! What a scalar means to kubectl, which reads YAML 1.1 and then converts it to JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use granit_parser::{ScalarStyle, Tag};
use serde_json::Number;

use crate::json::Json;
use crate::text::Quoted;

pub enum Scalar {
    Null,
    Bool(bool),
    Integer(Number),
    Float(f64),
    Text(String),
}

impl Scalar {
    pub fn read(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Scalar, String> {
        let Some(tag) = tag else {
            let typed = if style == ScalarStyle::Plain { typed(text) } else { None };
            return Ok(typed.unwrap_or_else(|| Scalar::Text(text.to_owned())));
        };
        let kind = tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default();
        match (&*kind, typed(text)) {
            ("null", Some(scalar @ Scalar::Null))
            | ("bool", Some(scalar @ Scalar::Bool(_)))
            | ("int" | "float", Some(scalar @ Scalar::Integer(_)))
            | ("float", Some(scalar @ Scalar::Float(_))) => Ok(scalar),
            ("null" | "bool" | "int" | "float", _) => Err(format!("{} is no !!{kind}", Quoted(text))),
            ("binary", _) => match BASE64_STANDARD.decode(text.replace('\n', "")) {
                Ok(bytes) => Ok(Scalar::Text(String::from_utf8_lossy(&bytes).into_owned())),
                Err(_) => Err("a !!binary value must be base64".to_owned()),
            },
            _ => Ok(Scalar::Text(text.to_owned())),
        }
    }

    pub fn into_value(self) -> Result<Json<'static>, String> {
        Ok(match self {
            Scalar::Null => Json::Null,
            Scalar::Bool(flag) => Json::Bool(flag),
            Scalar::Integer(number) => Json::Number(number),
            // Go writes 80.0 as 80, so the API server takes it for an integer.
            Scalar::Float(number) if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => {
                Json::Number((number as i64).into())
            }
            Scalar::Float(number) => {
                Json::Number(Number::from_f64(number).ok_or("JSON has no infinity or NaN; quote the value")?)
            }
            Scalar::Text(text) => text.into(),
        })
    }

    pub fn into_key(self) -> Result<String, String> {
        match self {
            Scalar::Null => Err("a key cannot be null or empty; quote it".to_owned()),
            Scalar::Bool(flag) => Ok(flag.to_string()),
            Scalar::Integer(number) => Ok(number.to_string()),
            Scalar::Float(number) => Ok(float_key(number as f32)),
            Scalar::Text(text) => Ok(text),
        }
    }
}

/// The meaning of unquoted text, unless it is a string. Timestamps and `1:30` are strings.
fn typed(text: &str) -> Option<Scalar> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Scalar::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Scalar::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Scalar::Bool(false),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Scalar::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Scalar::Float(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Scalar::Float(f64::NAN),
        _ if matches!(text.as_bytes(), [b'0'..=b'9' | b'+' | b'-', ..] | [b'.', b'0'..=b'9', ..]) => {
            let bare = text.replace('_', "");
            let float = || bare.parse().ok().filter(|number: &f64| number.is_finite()).map(Scalar::Float);
            return integer(&bare).map(Scalar::Integer).or_else(float);
        }
        _ => return None,
    })
}

fn integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let size = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Number::from_i128(if text.starts_with('-') { -size } else { size })
}

/// Go's shortest `%g` of a 32-bit float.
fn float_key(number: f32) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((_, -4..6)) => number.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => scientific.to_lowercase().replace("inf", ".inf").replace("nan", ".nan"),
    }
}
