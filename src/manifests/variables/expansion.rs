//! The forms of `${NAME}` that Flux knows. They are a shell's only in part, and a test holds them to `flux envsubst`.

use std::collections::HashMap;

use super::trim;

/// Of expressions within expressions.
const DEEPEST: usize = 32;

type Values = HashMap<String, String>;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("Flux refuses a ${{...}} in this text. For a dollar sign, write $$")]
    Malformed,
    #[error("substituting variables takes more than 8 MiB for this object, or 256 MiB for all")]
    TooLarge,
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_at(text) == text
}

/// As Flux wants the name of a variable that is given a value.
fn name_at(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    &text[..if text.starts_with(|c: char| c.is_ascii_digit()) { 0 } else { end }]
}

pub fn first_name_in(text: &str) -> Option<&str> {
    text.split("${").skip(1).map(name_at).find(|name| !name.is_empty())
}

/// `budget` is in bytes that are read of values or written. A variable with no value and no default stays as it is.
pub fn expand(text: &str, values: &Values, budget: &mut usize) -> Result<String, Refusal> {
    let (mut reader, mut result) = (Reader { rest: text, values, budget, depth: 0 }, String::new());
    while !reader.rest.is_empty() {
        result += &reader.piece(&[], &["$$"])?;
    }
    Ok(result)
}

struct Reader<'a> {
    rest: &'a str,
    values: &'a Values,
    budget: &'a mut usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    /// The first of `signs` that comes next.
    fn take(&mut self, signs: &[&'static str]) -> Option<&'static str> {
        let sign = signs.iter().find(|sign| self.rest.starts_with(**sign))?;
        self.rest = &self.rest[sign.len()..];
        Some(sign)
    }

    fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !is_taken(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Refusal> {
        let left = self.budget.checked_sub(bytes);
        *self.budget = left.unwrap_or(0);
        left.map(drop).ok_or(Refusal::TooLarge)
    }

    /// One expression, or some text up to one or up to any of `ends`. An escape stands for its second character.
    fn piece(&mut self, ends: &[char], escapes: &[&'static str]) -> Result<String, Refusal> {
        if self.rest.starts_with("${") {
            return self.expression();
        }
        let mut text = String::new();
        while let Some(next) = self.rest.chars().next().filter(|c| !ends.contains(c) && !self.rest.starts_with("${")) {
            match self.take(escapes) {
                Some(escape) => text += &escape[1..],
                None => {
                    text.push(next);
                    self.rest = &self.rest[next.len_utf8()..];
                }
            }
        }
        if text.is_empty() { Err(Refusal::Malformed) } else { Ok(text) }
    }

    fn expression(&mut self) -> Result<String, Refusal> {
        let start = self.rest;
        self.rest = &start["${".len()..];
        let is_length = self.take(&["#"]).is_some();
        let name = self.take_while(|c| c.is_alphanumeric() || c == '_');
        if name.is_empty() || self.depth == DEEPEST {
            return Err(Refusal::Malformed);
        }
        let known = self.values.get(name);
        let value = known.map_or("", String::as_str);
        self.spend(value.len())?;

        self.depth += 1;
        let has_default = !is_length && self.take(&[":=", ":-", ":?", ":+", "="]).is_some();
        let result = match (is_length, has_default) {
            (true, _) => value.len().to_string(),
            (_, true) => self.or_default(value)?,
            _ => self.changed(value)?,
        };
        self.depth -= 1;
        self.take(&["}"]).ok_or(Refusal::Malformed)?;
        Ok(if known.is_some() || has_default { result } else { start[..start.len() - self.rest.len()].to_owned() })
    }

    fn or_default(&mut self, value: &str) -> Result<String, Refusal> {
        let mut default = String::new();
        while !self.rest.starts_with('}') {
            default += &self.piece(&['}'], &[])?;
        }
        Ok(if value.is_empty() { default } else { value.to_owned() })
    }

    fn changed(&mut self, value: &str) -> Result<String, Refusal> {
        let (first, others) = value.split_at(value.ceil_char_boundary(1));
        let signs = ["^^", ",,", "^,", ",^", "^", ",", ":", "//", "/#", "/%", "/", "##", "#", "%%", "%"];
        Ok(match self.take(&signs).unwrap_or_default() {
            "^^" => value.to_uppercase(),
            ",," => value.to_lowercase(),
            "^" => first.to_uppercase() + others,
            "," => first.to_lowercase() + others,
            ":" => self.part_of(value)?,
            sign if sign.starts_with('/') => self.replaced(value, sign)?,
            sign if sign.starts_with(['#', '%']) => {
                let glob = self.piece(&['}'], &[])?;
                self.spend(value.len().saturating_mul(glob.len()))?;
                trim::by_glob(value, sign, &glob)
            }
            _ => value.to_owned(),
        })
    }

    /// `OFFSET` or `OFFSET:LENGTH`, in bytes.
    fn part_of(&mut self, value: &str) -> Result<String, Refusal> {
        let (offset, all) = (self.piece(&[':', '}'], &[])?.parse::<i64>(), value.len() as i64);
        let has_length = !self.take_while(|c| c == ':').is_empty();
        let length = if has_length { self.piece(&['}'], &[])?.parse() } else { Ok(all) };
        let (Ok(offset), Ok(length)) = (offset, length) else { return Ok(value.to_owned()) };
        let start = if offset < 0 { (all + offset).max(0) } else { offset };
        let [start, end] = [start, start.saturating_add(length)].map(|at| usize::try_from(at.min(all)).ok());
        let part = start.zip(end).and_then(|(start, end)| value.as_bytes().get(start..end));
        Ok(String::from_utf8_lossy(part.ok_or(Refusal::Malformed)?).into_owned())
    }

    /// `OLD/NEW`, after `//` for all, `/#` for the start, or `/%` for the end.
    fn replaced(&mut self, value: &str, sign: &str) -> Result<String, Refusal> {
        const ESCAPES: [&str; 3] = ["$$", r"\/", r"\\"];
        let old = self.piece(&['/'], &ESCAPES)?;
        if self.take_while(|c| c == '/').is_empty() {
            return Err(Refusal::Malformed);
        }
        let new = (!self.rest.starts_with('}')).then(|| self.piece(&['}'], &ESCAPES)).transpose()?;
        let replaced = match (sign, new) {
            ("//", new) => {
                let new = new.unwrap_or_default();
                self.spend(value.matches(&old).count().saturating_mul(new.len()))?;
                Some(value.replace(&old, &new))
            }
            ("/", new) => Some(value.replacen(&old, &new.unwrap_or_default(), 1)),
            ("/#", Some(new)) => value.strip_prefix(&old).map(|rest| new + rest),
            ("/%", Some(new)) => value.strip_suffix(&old).map(|rest| rest.to_owned() + &new),
            _ => None,
        };
        Ok(replaced.unwrap_or_else(|| value.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_expands_and_what_has_no_value_stays() {
        let values = [("HOST", "a.Example.com"), ("EMPTY", "")].map(|(name, value)| (name.into(), value.into())).into();
        for (written, expected) in [
            ("x.${HOST}${EMPTY}", "x.a.Example.com"),
            ("${NONE:=b} ${EMPTY:-c} ${NONE=${HOST:0:1}} ${HOST:+d}", "b c a a.Example.com"),
            (
                "${HOST/./-} ${HOST//./-} ${HOST/#a./} ${HOST/%com/org}",
                "a-Example.com a-Example-com a.Example.com a.Example.org",
            ),
            (
                "${HOST^} ${HOST^^} ${HOST,,} ${#HOST} ${HOST:2}",
                "A.Example.com A.EXAMPLE.COM a.example.com 13 Example.com",
            ),
            ("${HOST#[a-z].} ${HOST##*.} ${HOST%.*} ${HOST%%.*}", "Example.com com a.Example a"),
            ("$${HOST} $$ ${NONE:=$$}", "${HOST} $ $$"),
            ("/$1 $HOST ${1} ${NONE} ${NONE/./-}", "/$1 $HOST ${1} ${NONE} ${NONE/./-}"),
        ] {
            assert_eq!(expand(written, &values, &mut 1000).as_deref(), Ok(expected));
        }
        for written in ["${HOST?}", "${HOST", "${NONE-x}", "${HOST/a}", &"${NONE:=".repeat(100_000)] {
            assert_eq!(expand(written, &values, &mut 1000), Err(Refusal::Malformed), "{written:.20}");
        }
    }
}
