//! Reads a Kubernetes object into a tree of bounded size.

use std::borrow::Cow;

use super::Json;
use super::scanner::{Error, Result, Scanner};

/// An Ingress of 10,000 rules has about 120,000 values.
const MAX_VALUES: usize = 200_000;
/// An Ingress is 10 levels deep.
pub const MAX_DEPTH: usize = 64;

/// How many values may be read, into one tree or several.
pub struct Budget {
    limit: usize,
    left: usize,
}

impl Budget {
    pub const OBJECT: Budget = Budget::of(MAX_VALUES);
    /// For what the API server has stored, which etcd has bounded already. What is too deep comes back as null.
    pub const STORED: Budget = Budget::of(usize::MAX);

    pub const fn of(limit: usize) -> Budget {
        Budget { limit, left: limit }
    }

    fn spend_one(&mut self) -> Result<()> {
        self.left.checked_sub(1).map(|left| self.left = left).ok_or(Error::TooLarge(self.limit))
    }

    /// The root and `metadata` come first, and are the largest. A large tree leaves less room to spare.
    fn likely_length(&self) -> usize {
        match self.limit - self.left {
            ..8 => 8,
            8..200 => 4,
            _ => 2,
        }
    }
}

/// Where a value lies, as far as that matters to reading it.
#[derive(Clone, Copy)]
pub enum Within {
    Object,
    Metadata,
    Annotations,
    ManagedFields,
    FieldSet,
    Elsewhere,
}

impl Within {
    /// Whether the members here are shown to a [`Note`].
    fn is_noted(self) -> bool {
        matches!(self, Within::Object | Within::Metadata | Within::Annotations)
    }

    fn member(self, key: &str) -> Within {
        match (self, key) {
            (Within::Object, "metadata") => Within::Metadata,
            (Within::Metadata, "annotations") => Within::Annotations,
            (Within::Metadata, "managedFields") => Within::ManagedFields,
            (Within::ManagedFields, "fieldsV1") => Within::FieldSet,
            _ => Within::Elsewhere,
        }
    }
}

/// Is shown the text of each member of an object, of its metadata and of its annotations.
pub trait Note<'a> {
    fn note(&mut self, within: Within, key: Cow<'a, str>, text: &'a str);
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        Json::parse_within(text, Budget::OBJECT)
    }

    pub fn parse_within(text: &'a str, mut budget: Budget) -> Result<Self> {
        let mut scanner = Scanner::new(text);
        let json = scanner.value(&mut budget)?;
        scanner.finish().map(|()| json)
    }
}

impl<'a> Scanner<'a> {
    /// The `fieldsV1` of `managedFields`, which repeats every key and means nothing to a rule, comes back empty.
    pub fn value(&mut self, budget: &mut Budget) -> Result<Json<'a>> {
        self.value_at(0, Within::Object, budget)
    }

    /// A value with its text. One that cannot be read is passed over, so that the rest still can be.
    pub fn value_or_skip(&mut self, budget: &mut Budget) -> Result<(Result<Json<'a>>, &'a str)> {
        let start = self.clone();
        let value = self.value(budget);
        if value.is_err() {
            *self = start.clone();
            self.skip()?;
        }
        Ok((value, self.since(&start)))
    }

    /// The same as [`Self::value`].
    pub fn value_noted(&mut self, budget: &mut Budget, note: &mut impl Note<'a>) -> Result<Json<'a>> {
        self.value_noted_at(0, Within::Object, budget, note)
    }

    fn value_noted_at(
        &mut self,
        depth: usize,
        within: Within,
        budget: &mut Budget,
        note: &mut impl Note<'a>,
    ) -> Result<Json<'a>> {
        if !within.is_noted() || self.peek()? != b'{' {
            return self.value_at(depth, within, budget);
        }
        budget.spend_one()?;
        // Enough for the metadata of a stored object, which has about ten members.
        let mut members = Vec::with_capacity(12);
        self.members(|scanner, key| {
            let start = scanner.clone();
            let value = scanner.value_noted_at(depth + 1, within.member(&key), budget, note)?;
            note.note(within, key.clone(), scanner.since(&start));
            members.push((key, value));
            Ok(())
        })?;
        Ok(Json::Object(members))
    }

    /// The same as [`Self::skip`]. `likely` guesses a member's text, which is quicker to confirm than to scan.
    pub fn skip_noted<'l>(
        &mut self,
        within: Within,
        likely: &impl Fn(Within, &str) -> &'l str,
        note: &mut impl Note<'a>,
    ) -> Result<()> {
        if !within.is_noted() || self.peek()? != b'{' {
            return self.skip();
        }
        self.members(|scanner, key| {
            let start = scanner.clone();
            if !scanner.skip_if_it_is(likely(within, &key))? {
                scanner.skip_noted(within.member(&key), likely, note)?;
            }
            note.note(within, key, scanner.since(&start));
            Ok(())
        })
    }

    fn value_at(&mut self, depth: usize, within: Within, budget: &mut Budget) -> Result<Json<'a>> {
        let mut value = Json::Null;
        self.fill(&mut value, depth, within, budget).map(|()| value)
    }

    /// A value is written where it will stay, which is quicker than moving it into its list.
    #[inline(always)]
    fn fill(&mut self, value: &mut Json<'a>, depth: usize, within: Within, budget: &mut Budget) -> Result<()> {
        budget.spend_one()?;
        if depth > MAX_DEPTH {
            return if budget.limit == Budget::STORED.limit { self.skip() } else { Err(Error::TooDeep(MAX_DEPTH)) };
        }
        match self.peek()? {
            b'"' => self.string().map(|text| *value = Json::String(text)),
            b'{' => self.fill_object(value, depth, within, budget),
            b'[' => self.fill_array(value, depth, within, budget),
            _ => self.literal().map(|literal| *value = literal),
        }
    }

    fn fill_object(&mut self, value: &mut Json<'a>, depth: usize, within: Within, budget: &mut Budget) -> Result<()> {
        let mut members = Vec::with_capacity(budget.likely_length());
        self.members(|scanner, key| {
            let within = within.member(&key);
            let (_, value) = members.push_mut((key, Json::Null));
            match within {
                Within::FieldSet if scanner.peek()? == b'{' => {
                    scanner.skip().map(|()| *value = Json::Object(Vec::new()))
                }
                _ => scanner.fill(value, depth + 1, within, budget),
            }
        })?;
        *value = Json::Object(members);
        Ok(())
    }

    fn fill_array(&mut self, value: &mut Json<'a>, depth: usize, within: Within, budget: &mut Budget) -> Result<()> {
        let mut items = Vec::with_capacity(budget.likely_length());
        self.items(|scanner| scanner.fill(items.push_mut(Json::Null), depth + 1, within, budget))?;
        *value = Json::Array(items);
        Ok(())
    }

    fn literal(&mut self) -> Result<Json<'a>> {
        match self.word()? {
            "null" => Ok(Json::Null),
            "true" => Ok(Json::Bool(true)),
            "false" => Ok(Json::Bool(false)),
            number => number.parse().map(Json::Number).map_err(|_| self.expected("a value")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_managed_fields_are_passed_over() {
        let text = r#"{"metadata":{"labels":{"fieldsV1":"kept"},"managedFields":[{"fieldsV1":{"f:a\"}":{}}}]}}"#;
        assert_eq!(Json::parse(text).unwrap().to_value().to_string(), text.replace(r#""f:a\"}":{}"#, ""));
        for text in [
            r#"{"metadata":{"managedFields":[{"fieldsV1":[{"a":1}]}]}}"#,
            r#"{"spec":{"fieldsV1":{"a":1}}}"#,
            r#"{"spec":{"metadata":{"managedFields":[{"fieldsV1":{"a":1}}]}}}"#,
        ] {
            assert_eq!(Json::parse(text).unwrap().to_value().to_string(), text);
        }
    }

    #[test]
    fn limits_are_named() {
        let error = |text: String| Json::parse(&text).unwrap_err().to_string();
        assert!(error("[".repeat(100) + &"]".repeat(100)).contains("more than 64 levels"));
        assert!(error(format!("[{}0]", "0,".repeat(MAX_VALUES))).contains("more than 200000 values"));
    }

    #[test]
    fn long_strings_with_escapes_are_read_as_serde_json_reads_them() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut piece = || match rng.u8(..60) {
                0 => rng.choice([r"\\", r"\n", "\"", "\n", "\\"]).unwrap(),
                _ => rng.choice([r#"\""#, "a", "é", "bc"]).unwrap(),
            };
            let text = format!("\"{}\"", (0..70).map(|_| piece()).collect::<String>());
            assert_eq!(Json::parse(&text).ok().map(|json| json.to_value()), text.parse().ok(), "{text}");
        }
    }

    #[test]
    fn it_reads_and_refuses_what_serde_json_does() {
        let pieces: Vec<&str> = r#"" " " " \ \" \\ \/ \n \b \x \u0026 \ud83d\ude00 \ud83d \ude00 \u12 é 😀 abcdefg { } [ ] , : "k": 0 -1 01 1.5e3 1e999 +1 . true null nul"#
            .split(' ')
            .chain([" ", "\n", "\0"])
            .collect();
        let (mut rng, mut valid) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..100_000 {
            let middle: String = (0..rng.usize(..6)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let (open, close) =
                [("", ""), ("[", "]"), ("{\"k\":", "}"), ("\"", "\""), ("[\"", "\",\"padding\"]")][rng.usize(..5)];
            let text = format!("{open}{middle}{close}");
            let expected = serde_json::from_str::<serde_json::Value>(&text).ok();
            assert_eq!(Json::parse(&text).ok().map(|json| json.to_value()), expected, "{text}");
            let mut scanner = Scanner::new(&text);
            let skipped = scanner.skip().and_then(|()| scanner.finish());
            assert!(skipped.is_ok() || expected.is_none(), "{text}");
            valid += usize::from(expected.is_some());
        }
        assert!(valid > 10_000);
    }
}
