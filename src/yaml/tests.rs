//! Expected values are what kubectl 1.34 made of the same text.

use fastrand::Rng;
use serde_json::{Value, json};

use super::*;
use crate::json::Field;

fn values(text: &str) -> Vec<Value> {
    documents(text).map(|document| document.unwrap_or_else(|e| panic!("{e:?} in {text:?}")).value.to_value()).collect()
}

fn first(text: &str) -> Document {
    documents(text).next().unwrap().unwrap()
}

fn error(text: &str) -> Error {
    documents(text).find_map(Result::err).unwrap_or_else(|| panic!("{text:?} was read"))
}

fn at(line: usize, column: usize) -> Position {
    Position { line, column }
}

#[test]
fn scalars_are_those_of_yaml_1_1() {
    let cases = [
        ("[y, On, YES, n, OFF, ~, Null]", json!([true, true, true, false, false, null, null])),
        ("[010, 0o10, 08, 0x1F, -0X1f, 0b11, +1, 1_000, -0]", json!([8, 8, 8, 31, -31, 3, 1, 1000, 0])),
        ("[1e3, 80.0, 1., .5, +.5, 1_0.5, 1e21]", json!([1000, 80, 1, 0.5, 0.5, 10.5, 1e21])),
        ("[yEs, nULL, _1, ._5, 1:30, 2001-01-01]", json!(["yEs", "nULL", "_1", "._5", "1:30", "2001-01-01"])),
        ("[1e400, 0x, +inf, 1e, <<, '1', \"on\"]", json!(["1e400", "0x", "+inf", "1e", "<<", "1", "on"])),
        ("[!!str 1, !!int '1', !!float 1, !foo 1, ! 1, !!binary aGk=]", json!(["1", 1, 1, "1", "1", "hi"])),
        (
            "{0x10: a, on: b, 1.0: c, 1e6: d, '<<': e}",
            json!({"16": "a", "true": "b", "1": "c", "1e+06": "d", "<<": "e"}),
        ),
        ("{3.14159265358979: a, 0.00001: b, .inf: c}", json!({"3.1415927": "a", "1e-05": "b", ".inf": "c"})),
        ("a:\nb: |\n  x", json!({"a": null, "b": "x"})),
    ];
    for (text, expected) in cases {
        assert_eq!(values(text), [expected], "{text}");
    }
}

#[test]
fn what_kubectl_refuses_is_an_error_with_its_cause() {
    let cases = [
        ("a: .inf", "infinity"),
        ("~: a", "key cannot be null"),
        ("a: {{ .Values.a }}", "render it first"),
        ("a: !!int b", "is no !!int"),
        ("<<: a", "<< takes a mapping"),
        ("a: &a [*a]", "hold itself"),
        ("a: *b", "anchor"),
        ("---\na:\u{a0}b\nc: d", "line 2 has a no-break space"),
        ("```yaml\na: b\n```", "line 1 is a Markdown fence"),
        ("// note\n{\n  \"a\": 1\n}", "line 1 is a comment"),
        ("a: 1\n<<<<<<< HEAD\nb: 2", "line 2 marks a merge conflict"),
        ("a: b\x01c", "character"),
        ("a: b\n\0c: d", "character"),
        ("--- {a: b}", "only a comment"),
        ("%YAML 1.1\n---\na: b", "directives"),
    ];
    for (text, cause) in cases {
        assert!(error(text).message.contains(cause), "{text}: {}", error(text));
    }
}

#[test]
fn the_last_of_a_key_counts_even_from_a_merge() {
    let document = first("a: {x: 1}\nb: [{k: 1, k: 2}]\na: {z: 2}");
    assert_eq!(serde_json::to_string(&document.value).unwrap(), r#"{"a":{"z":2},"b":[{"k":2}]}"#);
    let twice = [(Field::new("a"), at(3, 1)), (Field::new("b").index(0).then("k"), at(2, 12))];
    assert_eq!(document.duplicate_keys(), twice);

    let document = first("- &m {a: m, b: m}\n- {<<: [*m, {b: x, c: x}], a: own}\n- {a: own, <<: *m}");
    assert_eq!(document.value.to_value()[1], json!({"a": "own", "b": "m", "c": "x"}));
    assert_eq!(document.value.to_value()[2], json!({"a": "m", "b": "m"}));
    assert_eq!(document.duplicate_keys(), []);
    assert_eq!(document.position(&Field::default().index(1).then("b")), at(1, 16));
}

#[test]
fn positions_count_characters_through_the_whole_text() {
    let text = "\u{feff}a: 1\r\n--- # next\r\né:\r\n  - {ü: \"x\"}\r\n";
    assert_eq!(first(text).key_position(&Field::new("a")), at(1, 1));
    let document = documents(text).nth(1).unwrap().unwrap();
    let field = Field::default().member("é").index(0).member("ü");
    assert_eq!((document.key_position(&field), document.position(&field)), (at(4, 6), at(4, 9)));
    assert_eq!(&text[document.span(&field).bytes()], "\"x\"");
    assert_eq!(&text[document.span(&Field::default().member("é").index(7)).bytes()], "é");
    assert_eq!(documents(r#"{"é":1} {"b":2}"#).nth(1).unwrap().unwrap().position(&Field::new("b")), at(1, 14));
}

#[test]
fn a_broken_document_hides_no_other() {
    let read: Vec<_> = documents("a: 1\n---\n\n---\nb: \"open\n---\nc: 3\n---\n").collect();
    assert_eq!(read.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, true]);
    assert_eq!(read[1].as_ref().unwrap_err().position.line, 5);
}

#[test]
fn json_may_be_concatenated_and_indented_with_tabs() {
    let text = "{\n\t\"a\":\t\"\\ud83d\\ude00\\/\"\n}{\"b\":80.0}\n---\n\u{feff}{\"c\"\n:3}\nd: 4\n\u{feff}---\ne: 5";
    assert_eq!(
        values(text),
        [json!({"a": "😀/"}), json!({"b": 80}), json!({"c": 3}), json!({"d": 4}), json!({"e": 5})]
    );
    let long = json!({"k".repeat(5000): 1});
    assert_eq!(values(&long.to_string()), [long]);
}

#[test]
fn expansion_and_depth_are_bounded() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let bomb = "a0: &a0 x\n".to_owned() + &(1..30).map(level).collect::<String>();
    assert!(error(&bomb).message.contains("aliases expand"));
    let after = documents(&format!("{bomb}---\n[&a x, *a]")).last().unwrap().unwrap();
    assert_eq!(after.value.to_value(), json!(["x", "x"]));

    let chain: String = (1..100).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    for deep in [format!("a0: &a0 x\n{chain}"), "[".repeat(100_000), "- ".repeat(100_000), "{\"a\":".repeat(100_000)] {
        assert!(error(&deep).message.contains("64 levels"), "{}", error(&deep));
    }
    let shared = format!("- &a {{x: [1, 2, 3]}}\n{}", "- {name: web, spec: *a}\n".repeat(100_000));
    assert_eq!(first(&shared).into_items().count(), 100_001);
}

const FRAGMENTS: &[&str] = &[
    "a", "on", "1", "0x", ".5", "é", "😀", " ", "  ", "\t", "\n", "\n", "\r\n", "\r", ": ", ":", "- ", "? ", ",", "[",
    "]", "{", "}", "\"", "'", "\\", "#", "&a ", "*a", "<<: ", "!!int ", "!", "|", ">-", "---", "...", "%", "\u{feff}",
    "\0", "\u{7f}", "\u{85}", "\u{2028}", "{}", "~",
];

fn noise(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(..most)).map(|_| FRAGMENTS[rng.usize(..FRAGMENTS.len())]).collect()
}

fn any_value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 5 } else { 7 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i64(..).into(),
        3 => (f64::from(rng.i16(..)) + 0.5).into(),
        4 => noise(rng, 6).into(),
        5 => (0..rng.u8(..4)).map(|_| any_value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4)).map(|_| (noise(rng, 4), any_value(rng, depth - 1))).collect(),
    }
}

#[test]
fn any_text_gives_spans_inside_it_or_an_error() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..50_000 {
        let text = noise(&mut rng, 16);
        for document in documents(&text).flatten() {
            let keys = document.value.members().iter().map(|(key, _)| Field::default().member(key));
            for field in keys.chain([Field::default(), Field::default().index(0)]) {
                assert!(text.get(document.span(&field).bytes()).is_some(), "{text:?}");
            }
        }
    }
}

#[test]
fn any_value_comes_back_from_json_and_from_yaml() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..2_000 {
        let value = json!({"root": any_value(&mut rng, 4)});
        let pretty = format!("{value:#}");
        let saved = format!("\u{feff}{}", pretty.replace('\n', " \t\r\n\t"));
        for text in [value.to_string(), pretty, saved, serde_saphyr::to_string(&value).unwrap()] {
            assert_eq!(values(&text), std::slice::from_ref(&value), "{text:?}");
        }
    }
}
