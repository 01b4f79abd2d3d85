//! A record's JSON, written member by member. Each review pays for it, and serde would search every key for escapes.

use serde::Serialize;

use crate::text::Plain;

/// An object that is not closed yet.
pub struct Draft(Vec<u8>);

impl Draft {
    pub fn new() -> Draft {
        let mut json = Vec::with_capacity(1024);
        json.push(b'{');
        Draft(json)
    }

    pub fn bytes(&self) -> usize {
        self.0.capacity()
    }

    pub fn into_line(mut self) -> Vec<u8> {
        self.close(b'}');
        self.0.push(b'\n');
        self.0
    }

    pub fn value(&mut self, key: &'static str, value: impl Serialize) {
        self.key(key);
        serde_json::to_writer(&mut self.0, &value).expect("every key is a string");
        self.0.push(b',');
    }

    pub fn value_if(&mut self, key: &'static str, value: Option<impl Serialize>) {
        value.into_iter().for_each(|value| self.value(key, value));
    }

    /// How many items were left out of a list, if any were.
    pub fn omitted(&mut self, key: &'static str, count: usize) {
        self.value_if(key, (count > 0).then_some(count));
    }

    /// A user's text, made [`Plain`].
    pub fn text(&mut self, key: &'static str, text: &str) {
        self.key(key);
        self.plain(text);
    }

    pub fn texts<'t>(&mut self, key: &'static str, texts: impl Iterator<Item = &'t str>) {
        self.key(key);
        self.0.push(b'[');
        texts.for_each(|text| self.plain(text));
        self.close(b']');
        self.0.push(b',');
    }

    pub fn objects<T>(&mut self, key: &'static str, items: &[T], members: impl Fn(&mut Draft, &T)) {
        self.key(key);
        self.0.push(b'[');
        for item in items {
            self.0.push(b'{');
            members(self, item);
            self.close(b'}');
            self.0.push(b',');
        }
        self.close(b']');
        self.0.push(b',');
    }

    fn key(&mut self, key: &str) {
        self.0.push(b'"');
        self.0.extend_from_slice(key.as_bytes());
        self.0.extend_from_slice(b"\":");
    }

    fn plain(&mut self, text: &str) {
        if Plain(text).is_json_as_it_is() {
            self.0.push(b'"');
            self.0.extend_from_slice(text.as_bytes());
            self.0.push(b'"');
        } else {
            serde_json::to_writer(&mut self.0, &Plain(text)).expect("it is a string");
        }
        self.0.push(b',');
    }

    fn close(&mut self, bracket: u8) {
        self.0.pop_if(|last| *last == b',');
        self.0.push(bracket);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn it_writes_what_serde_would() {
        for text in (0..200)
            .filter_map(char::from_u32)
            .map(|c| format!("{}{c}", "a".repeat(c as usize % 40)))
            .chain(["".into(), "x".repeat(400)])
        {
            let mut draft = Draft::new();
            draft.text("a", &text);
            draft.texts("b", [&*text, ","].into_iter());
            draft.texts("c", std::iter::empty());
            draft.objects("d", &[0, 1], |draft, count| draft.omitted("e", *count));
            let expected = json!({"a": Plain(&text), "b": [Plain(&text), ","], "c": [], "d": [{}, {"e": 1}]});
            assert_eq!(draft.into_line(), format!("{expected}\n").as_bytes());
        }
    }
}
