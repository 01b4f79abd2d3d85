//! The JSON Schema of each Ingress version, built from its field names and types.
//!
//! Every type admits `null`, which the API server sends and accepts for an absent value.

use std::sync::OnceLock;

use serde_json::{Map, Value, json};

use super::Schema;
use crate::kinds::ingress::Version;

/// How far unknown fields are refused.
#[derive(Clone, Copy, PartialEq)]
pub enum Closed {
    Everywhere,
    /// The Ingress API is frozen, but a newer API server may add metadata and status fields.
    InSpec,
}

pub fn schema(version: Version, closed: Closed) -> &'static Schema {
    static SCHEMAS: [[OnceLock<Schema>; 2]; 3] = [const { [const { OnceLock::new() }; 2] }; 3];
    SCHEMAS[version as usize][closed as usize].get_or_init(|| Schema::own(ingress(version, closed)))
}

fn ingress(version: Version, closed: Closed) -> Value {
    let mut schema = object([
        ("apiVersion", json!({"enum": [version.as_str(), null]})),
        ("kind", json!({"enum": ["Ingress", null]})),
        ("metadata", metadata(version)),
        ("status", status()),
    ]);
    if closed == Closed::InSpec {
        open(&mut schema);
    }
    schema["properties"]["spec"] = spec(version, closed);
    schema
}

fn spec(version: Version, closed: Closed) -> Value {
    let path = object([("path", string()), ("pathType", string()), ("backend", backend(version))]);
    let rule = |path: Value, http: &[&str]| {
        object([("host", string()), ("http", requiring(http, object([("paths", list(path))])))])
    };
    let required: &[&str] = if version.is_beta() { &["backend"] } else { &["pathType", "backend"] };
    let rule = if version.is_beta() || closed == Closed::InSpec {
        // v1beta1 stores anything under a wildcard host, and an API server lets v1 updates of such an object through.
        let mut rule = rule(path, &[]);
        rule["if"] = json!({"required": ["host"], "properties": {"host": {"type": "string", "pattern": r"^\*"}}});
        let paths = json!({"items": {"required": required}});
        rule["else"] = json!({"properties": {"http": {"required": ["paths"], "properties": {"paths": paths}}}});
        rule
    } else {
        rule(requiring(required, path), &["paths"])
    };
    object([
        ("ingressClassName", string()),
        (version.default_backend_key(), backend(version)),
        ("tls", list(object([("hosts", list(string())), ("secretName", string())]))),
        ("rules", list(rule)),
    ])
}

fn backend(version: Version) -> Value {
    let resource = object([("apiGroup", string()), ("kind", string()), ("name", string())]);
    if version.is_beta() {
        let mut port = int32();
        port["type"] = json!(["integer", "string", "null"]);
        object([("serviceName", string()), ("servicePort", port), ("resource", resource)])
    } else {
        let port = object([("name", string()), ("number", int32())]);
        object([("service", object([("name", string()), ("port", port)])), ("resource", resource)])
    }
}

fn metadata(version: Version) -> Value {
    let strings = || json!({"type": ["object", "null"], "additionalProperties": string()});
    let owner = object([
        ("apiVersion", string()),
        ("kind", string()),
        ("name", string()),
        ("uid", string()),
        ("controller", typed("boolean")),
        ("blockOwnerDeletion", typed("boolean")),
    ]);
    let managed = object([
        ("manager", string()),
        ("operation", string()),
        ("apiVersion", string()),
        ("time", time()),
        ("fieldsType", string()),
        ("fieldsV1", json!({})),
        ("subresource", string()),
    ]);
    let mut metadata = object([
        ("name", string()),
        ("generateName", string()),
        ("namespace", string()),
        ("selfLink", string()),
        ("uid", string()),
        ("resourceVersion", string()),
        ("generation", typed("integer")),
        ("creationTimestamp", time()),
        ("deletionTimestamp", time()),
        ("deletionGracePeriodSeconds", typed("integer")),
        ("labels", strings()),
        ("annotations", strings()),
        ("ownerReferences", list(owner)),
        ("finalizers", list(string())),
        ("managedFields", list(managed)),
    ]);
    if version.is_beta() {
        // Removed from Kubernetes after the last release that served v1beta1.
        metadata["properties"]["clusterName"] = string();
    }
    metadata
}

fn status() -> Value {
    let port = object([("port", int32()), ("protocol", string()), ("error", string())]);
    let address = object([("ip", string()), ("hostname", string()), ("ports", list(port))]);
    object([("loadBalancer", object([("ingress", list(address))]))])
}

fn open(schema: &mut Value) {
    if let Value::Object(members) = schema {
        members.retain(|key, value| !(key == "additionalProperties" && *value == json!(false)));
        members.values_mut().for_each(open);
    }
}

fn object<const N: usize>(properties: [(&str, Value); N]) -> Value {
    let properties: Map<String, Value> = properties.into_iter().map(|(name, schema)| (name.into(), schema)).collect();
    json!({"type": ["object", "null"], "properties": properties, "additionalProperties": false})
}

fn requiring(names: &[&str], mut object: Value) -> Value {
    if !names.is_empty() {
        object["required"] = json!(names);
    }
    object
}

fn list(items: Value) -> Value {
    json!({"type": ["array", "null"], "items": items})
}

fn typed(name: &str) -> Value {
    json!({"type": [name, "null"]})
}

fn string() -> Value {
    typed("string")
}

fn int32() -> Value {
    json!({"type": ["integer", "null"], "minimum": i32::MIN, "maximum": i32::MAX})
}

fn time() -> Value {
    json!({"type": ["string", "null"], "format": "date-time"})
}
