//! The file of `--vars`: lines of `NAME=VALUE`, a YAML mapping, or the objects from which Flux takes variables.

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::assignment;
use super::expansion::is_name;
use crate::json::{Json, Member};
use crate::text::{Plain, Quoted};
use crate::yaml;

type Assignments = Vec<(String, String)>;

pub fn parse(text: &str) -> Result<Assignments> {
    let lines = text
        .lines()
        .flat_map(|line| line.split('\r'))
        .map(str::trim)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let mut lines = lines.peekable();
    if lines.peek().is_some_and(|(line, _)| of_line(line).is_some()) {
        return lines
            .map(|(line, number)| of_line(line).with_context(|| format!("line {number} is not NAME=VALUE")))
            .collect();
    }
    let mut all = Vec::new();
    for document in yaml::documents(text) {
        let document = document.map_err(|error| anyhow!("line {}: {error}", error.position.line))?;
        all.extend(of_document(&document.value)?);
    }
    Ok(all)
}

fn of_line(line: &str) -> Option<(String, String)> {
    let (name, value) = assignment(line.strip_prefix("export ").unwrap_or(line)).ok()?;
    let between = |quote: char| {
        let rest = value.strip_prefix(quote)?;
        let (end, _) = rest.match_indices(quote).find(|(at, _)| before_comment(&rest[at + 1..]).is_empty())?;
        Some(&rest[..end])
    };
    Some((name, between('"').or_else(|| between('\'')).unwrap_or(before_comment(&value)).to_owned()))
}

/// As in a shell, a comment starts after white space.
fn before_comment(text: &str) -> &str {
    let comment = text.match_indices('#').find(|(at, _)| text[..*at].ends_with([' ', '\t']));
    comment.map_or(text, |(at, _)| text[..at].trim_end())
}

fn of_document(document: &Json) -> Result<Assignments> {
    ensure!(document.is_object(), "it is neither lines of NAME=VALUE nor a YAML mapping");
    ensure!(!document.get("sops").is_object(), "it is encrypted; pass what `sops --decrypt` makes of it");
    if document.get("apiVersion").is_null() {
        return of_mapping(document);
    }
    match document.get("kind").text() {
        "ConfigMap" => of_mapping(document.get("data")),
        "Kustomization" => of_mapping(document.get("spec").get("postBuild").get("substitute")),
        "Secret" => {
            let decode = |(name, encoded): (String, String)| {
                let bytes = BASE64_STANDARD.decode(encoded).ok().with_context(|| format!("{name} is not in base64"))?;
                Ok((name, String::from_utf8_lossy(&bytes).into_owned()))
            };
            let decoded: Result<Assignments> = of_mapping(document.get("data"))?.into_iter().map(decode).collect();
            Ok([decoded?, of_mapping(document.get("stringData"))?].concat())
        }
        kind => bail!("it has a {}, which is no ConfigMap, Secret or Flux Kustomization", Quoted(kind)),
    }
}

fn of_mapping(mapping: &Json) -> Result<Assignments> {
    let read = |(name, value): &Member| {
        ensure!(is_name(name), "{} is not a name of letters, digits and _", Quoted(name));
        let text = match value {
            Json::Null | Json::String(_) => value.text().to_owned(),
            Json::Bool(_) | Json::Number(_) => value.to_value().to_string(),
            Json::Array(_) | Json::Object(_) => bail!("the value of {} is not text", Plain(name)),
        };
        Ok((name.to_string(), text))
    };
    mapping.members().iter().map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_line_endings_are_no_part_of_a_value() {
        for ending in ["\n", "\r\n", "\r"] {
            let lines = ["A=a.org  # prod", "B=\"x # y\" # \"z\"", "export C='c'", "D=#fff", "E=a#b", "F= # none"];
            let values: Vec<String> = parse(&lines.join(ending)).unwrap().into_iter().map(|(_, value)| value).collect();
            assert_eq!(values, ["a.org", "x # y", "c", "#fff", "a#b", ""]);
        }
    }
}
