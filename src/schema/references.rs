//! Resolves `$ref`s: within a schema and to files beside it, never to the network.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use jsonschema::{Registry, Retrieve, Uri};
use serde_json::{Map, Value};

/// Reads a schema file, by its path from the referring schema's folder.
pub type ReadFile = Arc<dyn Fn(&Path) -> Result<Value, String> + Send + Sync>;

/// Where a schema with no `$id` is taken to be.
const FOLDER: &str = "file:///beside/";
pub const BASE: &str = "file:///beside/(root)";

#[derive(Clone)]
pub struct Beside {
    read: ReadFile,
    /// A schema's `$id` moves its relative references to that address. They still mean its folder.
    folders: Vec<String>,
}

impl Beside {
    pub fn new(schema: &Value, read: ReadFile) -> Self {
        let id = schema.get("$id").or(schema.get("id")).and_then(Value::as_str);
        let own = id.and_then(|id| id.rsplit_once('/')).map(|(folder, _)| format!("{folder}/"));
        Beside { read, folders: own.into_iter().chain([FOLDER.to_owned()]).collect() }
    }
}

impl Retrieve for Beside {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn Error + Send + Sync>> {
        let address = percent_encoding::percent_decode_str(uri.as_str()).decode_utf8()?;
        let name = self.folders.iter().find_map(|folder| address.strip_prefix(folder.as_str()));
        let name = name.ok_or("a $ref may only name a file beside the schema; nothing is fetched")?;
        Ok((self.read)(Path::new(name.trim_start_matches('/')))?)
    }
}

/// `schema` with the target of each `$ref` in place of its address. A cycle is followed once.
pub fn expand(schema: &Value, beside: Beside) -> Result<Value, jsonschema::ReferencingError> {
    let draft = jsonschema::Draft::default().detect(schema);
    let registry = Registry::new().retriever(beside).draft(draft).add(BASE, schema)?.prepare()?;
    let root = registry.resolver(jsonschema::uri::from_str(BASE)?);
    Ok(inline(schema, &root.in_subresource(draft.create_resource_ref(schema))?, &mut Vec::new()))
}

fn inline(schema: &Value, resolver: &referencing::Resolver, open: &mut Vec<*const Value>) -> Value {
    let members = match schema {
        Value::Object(members) if !open.contains(&std::ptr::from_ref(schema)) => members,
        Value::Array(schemas) => return schemas.iter().map(|schema| inline(schema, resolver, open)).collect(),
        _ => return Value::Null,
    };
    open.push(schema);
    let mut expanded = Map::new();
    for (keyword, value) in members {
        let value = match (keyword.as_str(), value) {
            ("definitions" | "$defs" | "description", _) => continue,
            ("$ref", Value::String(address)) => resolver
                .lookup(address)
                .map_or(Value::Null, |target| inline(target.contents(), target.resolver(), open)),
            ("properties" | "patternProperties" | "dependentSchemas" | "dependencies", Value::Object(named)) => {
                named.iter().map(|(name, schema)| (name.clone(), inline(schema, resolver, open))).collect()
            }
            (
                "items"
                | "prefixItems"
                | "contains"
                | "additionalProperties"
                | "propertyNames"
                | "allOf"
                | "anyOf"
                | "oneOf"
                | "not"
                | "if"
                | "then"
                | "else",
                _,
            ) => inline(value, resolver, open),
            _ => value.clone(),
        };
        expanded.insert(keyword.clone(), value);
    }
    open.pop();
    expanded.into()
}
