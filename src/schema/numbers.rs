//! Finds numeric keywords on annotations and labels. Their values are strings, so `maximum: 300` admits `"9999"`.

use serde_json::Value;

const NUMERIC: [&str; 5] = ["maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum", "multipleOf"];

/// A sentence for each.
pub fn on_texts(schema: &Value) -> Vec<String> {
    let mut found = Vec::new();
    search(schema, false, &mut found);
    found
}

fn search(schema: &Value, is_text: bool, found: &mut Vec<String>) {
    schema.as_array().into_iter().flatten().for_each(|item| search(item, is_text, found));
    for (key, value) in schema.as_object().into_iter().flatten() {
        if is_text && NUMERIC.contains(&&**key) && value.is_number() {
            let most = value.as_u64().filter(|_| key.ends_with("aximum"));
            let most = most.and_then(|most| most.checked_sub((key == "exclusiveMaximum").into()));
            let example = most.unwrap_or(300);
            found.push(format!(
                "{key}: {value} does nothing, since an annotation or a label is a string. For 0 to {example}, write pattern: '{}'",
                up_to(example)
            ));
        }
        search(value, is_text || key == "annotations" || key == "labels", found);
    }
}

/// Matches the numbers with fewer digits, and those that start alike and then have a lower digit.
fn up_to(most: u64) -> String {
    let digits = most.to_string();
    let shorter = (digits.len() > 1).then(|| format!("[0-9]{{1,{}}}", digits.len() - 1));
    let lower =
        digits.bytes().enumerate().filter(|(_, digit)| *digit > b'0').map(|(at, digit)| {
            format!("{}[0-{}]{}", &digits[..at], digit - b'1', "[0-9]".repeat(digits.len() - at - 1))
        });
    format!("^({})$", shorter.into_iter().chain(lower).chain([digits.clone()]).collect::<Vec<_>>().join("|"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_pattern_matches_up_to_the_limit() {
        for most in [0, 7, 10, 99, 300, 1024] {
            let pattern = regex::Regex::new(&up_to(most)).unwrap();
            assert!((0..2000).all(|number| pattern.is_match(&number.to_string()) == (number <= most)), "{pattern}");
        }
    }

    #[test]
    fn only_a_keyword_on_a_text_is_warned_of() {
        let of = |name: &str| on_texts(&json!({"properties": {name: {"additionalProperties": {"maximum": 300}}}}));
        assert!(of("annotations")[0].ends_with("write pattern: '^([0-9]{1,2}|[0-2][0-9][0-9]|300)$'"));
        assert_eq!(of("ports"), [""; 0]);
    }
}
