//! A kind's schema as the API server has it, and ways to reach any field of an object by it.

use serde_json::{Map, Value, json};

use crate::harness::cluster::Cluster;
use crate::objects::Object;

/// Optional in some schemas, though nothing works without them.
const NEEDED: [&str; 7] = ["name", "address", "endpoints", "services", "service", "fallback", "status"];

/// The schema of the `spec` of this object's kind.
pub fn of(cluster: &Cluster, object: &Object) -> Value {
    let (group, version) = object.0["apiVersion"].as_str().unwrap().split_once('/').unwrap();
    if object.kind() == "Ingress" {
        let document = cluster.api.get(&format!("/openapi/v3/apis/{group}/{version}")).ok();
        return inlined(&document["components"]["schemas"]["io.k8s.api.networking.v1.IngressSpec"], &document);
    }
    let collection = object.collection();
    let (_, plural) = collection.rsplit_once('/').unwrap();
    let crd =
        cluster.api.get(&format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.{group}")).ok();
    let served = crd["spec"]["versions"].as_array().unwrap().iter().find(|one| one["name"] == version).unwrap();
    served["schema"]["openAPIV3Schema"]["properties"]["spec"].clone()
}

fn inlined(schema: &Value, document: &Value) -> Value {
    match (schema["allOf"][0]["$ref"].as_str(), schema.as_object()) {
        (Some(pointer), _) => inlined(document.pointer(&pointer[1..]).unwrap(), document),
        (None, Some(members)) => members.iter().map(|(key, member)| (key.clone(), inlined(member, document))).collect(),
        (None, None) => schema.clone(),
    }
}

/// A place in a schema. The items of a list have the list's key.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub key: &'a str,
    pub schema: &'a Value,
}

/// Gives the text that works under a key.
pub type Sound<'a> = dyn Fn(&str) -> String + 'a;

impl<'a> Field<'a> {
    pub fn is(self, sort: &str) -> bool {
        self.schema["type"] == sort
    }

    pub fn takes_numbers(self) -> bool {
        self.is("integer") || self.schema["x-kubernetes-int-or-string"] == true
    }

    pub fn choices(self) -> &'a [Value] {
        self.schema["enum"].as_array().map_or(&[], Vec::as_slice)
    }

    /// An object's members, or a list's items.
    pub fn children(self) -> Vec<Field<'a>> {
        match self.schema["properties"].as_object() {
            Some(members) => members.iter().map(|(key, schema)| Field { key, schema }).collect(),
            None if self.is("array") => vec![Field { key: self.key, schema: &self.schema["items"] }],
            None => Vec::new(),
        }
    }

    /// The way down to each field that takes a number.
    pub fn numbers(self) -> Vec<Vec<Field<'a>>> {
        let below = self.children().into_iter().flat_map(Field::numbers);
        let ways = below.chain(self.takes_numbers().then(Vec::new));
        ways.map(|way| [vec![self], way].concat()).collect()
    }

    /// The least value that works.
    pub fn plain(self, sound: &Sound) -> Value {
        if let Some(default) = self.schema.get("default").filter(|_| !self.is("object")).or(self.choices().first()) {
            return default.clone();
        }
        match self.schema["type"].as_str() {
            Some("object") => {
                let members = self.children().into_iter().filter(|member| self.needs(*member));
                Value::Object(members.map(|member| (member.key.into(), member.plain(sound))).collect::<Map<_, _>>())
            }
            Some("array") => json!([self.children()[0].plain(sound)]),
            Some("boolean") => true.into(),
            Some("string") => sound(self.key).into(),
            _ if self.key == "port" || self.key == "number" => 80.into(),
            _ => 2.into(),
        }
    }

    fn needs(self, member: Field) -> bool {
        let is_required = self.schema["required"].as_array().is_some_and(|keys| keys.contains(&member.key.into()));
        let is_a_backends_port = member.key == "port" && self.schema["properties"].get("name").is_some();
        is_required || is_a_backends_port || (NEEDED.contains(&member.key) && self.key != "spec")
    }

    /// The child's place in `value`, which is this field's. What is missing on the way is filled in.
    pub fn enter<'v>(self, value: &'v mut Value, child: Field, sound: &Sound) -> &'v mut Value {
        if value.is_null() || *value == json!([]) {
            *value = self.plain(sound);
        }
        if self.is("array") {
            return value.as_array_mut().unwrap().last_mut().unwrap();
        }
        // In a union, `type` names the one member that is set.
        let types = Field { key: "type", schema: &self.schema["properties"]["type"] }.choices();
        let type_for = |key: &str| types.iter().find(|name| name.as_str().unwrap().eq_ignore_ascii_case(key));
        if let Some(name) = type_for(child.key) {
            value.as_object_mut().unwrap().retain(|key, _| key == child.key || type_for(key).is_none());
            value["type"] = name.clone();
        }
        &mut value[child.key]
    }
}
