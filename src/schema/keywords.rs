//! Finds mistyped keywords. A schema ignores a keyword that it does not know, so `requierd` would require nothing.

use serde_json::Value;

use crate::text::{self, Quoted};

/// Their value is a schema, or a list of them.
const WITH_SCHEMAS: &str = "items prefixItems additionalItems unevaluatedItems contains additionalProperties \
    unevaluatedProperties propertyNames allOf anyOf oneOf not if then else contentSchema $ref";
/// Their value has a schema for each name.
const WITH_NAMED_SCHEMAS: &str = "properties patternProperties dependentSchemas dependencies definitions $defs";
const OTHERS: &str = "$schema $id id $anchor $dynamicRef $dynamicAnchor $recursiveRef $recursiveAnchor $vocabulary \
    $comment type enum const multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern \
    maxItems minItems uniqueItems maxContains minContains maxProperties minProperties required dependentRequired format \
    contentEncoding contentMediaType title description default deprecated readOnly writeOnly examples example \
    errorMessage";

/// A sentence for each keyword that no draft knows, but that is near one.
pub fn mistyped(schema: &Value) -> Vec<String> {
    let known = || [WITH_SCHEMAS, WITH_NAMED_SCHEMAS, OTHERS].into_iter().flat_map(str::split_whitespace);
    let is_among = |list: &str, keyword: &str| list.split_whitespace().any(|word| word == keyword);
    let mut found: Vec<String> = schema.as_array().into_iter().flatten().flat_map(mistyped).collect();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        if is_among(WITH_SCHEMAS, keyword) {
            found.extend(mistyped(value));
        } else if is_among(WITH_NAMED_SCHEMAS, keyword) {
            found.extend(value.as_object().into_iter().flatten().flat_map(|(_, schema)| mistyped(schema)));
        } else if !is_among(OTHERS, keyword)
            && !keyword.starts_with("x-")
            && let Some(nearest) = text::nearest(keyword, known())
        {
            found
                .push(format!("the keyword {} is unknown, and does nothing. Did you mean {nearest}?", Quoted(keyword)));
        }
    }
    found
}
