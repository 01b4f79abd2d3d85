//! Reads a Kubernetes object into a tree of bounded size.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::Json;

/// An Ingress of 10,000 rules has about 110,000 values.
pub const MAX_VALUES: usize = 200_000;
/// An Ingress is 10 levels deep.
pub const MAX_DEPTH: usize = 64;

impl<'a> Json<'a> {
    /// Reads one object. `metadata.managedFields[].fieldsV1`, which repeats every key and means
    /// nothing to a rule, comes back empty.
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        Json::parse_up_to(text, MAX_VALUES)
    }

    /// For what the API server has stored, which etcd has bounded already.
    pub fn parse_stored(text: &'a str) -> serde_json::Result<Self> {
        Json::parse_up_to(text, usize::MAX)
    }

    fn parse_up_to(text: &'a str, values: usize) -> serde_json::Result<Self> {
        let mut deserializer = serde_json::Deserializer::from_str(text);
        let values = Cell::new(values);
        let json = Reader { values: &values, depth: 0, place: Place::Root }.deserialize(&mut deserializer)?;
        deserializer.end().map(|()| json)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Root,
    Metadata,
    ManagedFields,
    Elsewhere,
}

#[derive(Clone, Copy)]
struct Reader<'c> {
    /// How many more may be read.
    values: &'c Cell<usize>,
    depth: usize,
    place: Place,
}

impl Reader<'_> {
    fn inside(self, place: Place) -> Self {
        Reader { depth: self.depth + 1, place, ..self }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json<'de>, D::Error> {
        let left = self.values.get().checked_sub(1);
        self.values.set(left.ok_or_else(|| Error::custom(format_args!("more than {MAX_VALUES} values")))?);
        if self.depth > MAX_DEPTH {
            return Err(Error::custom(format_args!("nested more than {MAX_DEPTH} levels deep")));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json<'de>, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'de>, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'de>, E> {
        Ok(Json::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'de>, E> {
        Ok(serde_json::Number::from_f64(number).map_or(Json::Null, Json::Number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Json<'de>, E> {
        Ok(Json::String(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'de>, E> {
        Ok(text.to_owned().into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Json<'de>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(self.inside(self.place))? {
            items.push(item);
        }
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json<'de>, A::Error> {
        // The root and `metadata` would each outgrow a Vec's first allocation.
        let mut members = Vec::with_capacity(if self.place == Place::Elsewhere { 0 } else { 8 });
        while let Some(Key(key)) = map.next_key()? {
            let value = match (self.place, &*key) {
                (Place::Root, "metadata") => map.next_value_seed(self.inside(Place::Metadata))?,
                (Place::Metadata, "managedFields") => map.next_value_seed(self.inside(Place::ManagedFields))?,
                (Place::ManagedFields, "fieldsV1") => map.next_value().map(|IgnoredAny| Json::Object(Vec::new()))?,
                _ => map.next_value_seed(self.inside(Place::Elsewhere))?,
            };
            members.push((key, value));
        }
        Ok(Json::Object(members))
    }
}

/// A bare `Cow` would always be copied.
#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_managed_fields_are_passed_over() {
        let text = r#"{"metadata":{"labels":{"fieldsV1":"kept"},"managedFields":[{"fieldsV1":{"f:a":{}}}]}}"#;
        assert_eq!(Json::parse(text).unwrap().to_value().to_string(), text.replace(r#""f:a":{}"#, ""));
    }

    #[test]
    fn limits_are_named() {
        let error = |text: String| Json::parse(&text).unwrap_err().to_string();
        assert!(error("[".repeat(100) + &"]".repeat(100)).contains("more than 64 levels"));
        assert!(error(format!("[{}0]", "0,".repeat(MAX_VALUES))).contains("more than 200000 values"));
    }
}
