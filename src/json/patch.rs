//! The JSON patch (RFC 6902) between two trees.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::{Field, Json};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum PatchOp {
    /// Also overwrites a member, so it serves whether that was null or absent.
    Add {
        path: String,
        value: Value,
    },
    Replace {
        path: String,
        value: Value,
    },
    Remove {
        path: String,
    },
}

pub fn diff(before: &Json, after: &Json) -> Vec<PatchOp> {
    let mut patch = Vec::new();
    compare(before, after, &Field::default(), &mut patch);
    patch
}

fn compare(before: &Json, after: &Json, field: &Field, patch: &mut Vec<PatchOp>) {
    match (before, after) {
        (Json::Object(old), Json::Object(new)) => {
            let mut gone: HashMap<&str, &Json> = old.iter().map(|(key, value)| (&**key, value)).collect();
            for (key, value) in new {
                match gone.remove(&**key) {
                    Some(old) if old == value => {}
                    None | Some(Json::Null) => {
                        patch.push(PatchOp::Add { path: field.clone().member(key).pointer(), value: value.to_value() });
                    }
                    Some(old) => compare(old, value, &field.clone().member(key), patch),
                }
            }
            for (key, _) in old.iter().filter(|(key, _)| gone.remove(&**key).is_some()) {
                patch.push(PatchOp::Remove { path: field.clone().member(key).pointer() });
            }
        }
        (Json::Array(old), Json::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate().filter(|(_, (old, new))| old != new) {
                compare(old, new, &field.clone().index(index), patch);
            }
        }
        _ => patch.push(PatchOp::Replace { path: field.pointer(), value: after.to_value() }),
    }
}
