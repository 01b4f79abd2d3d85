//! The cluster's IngressClasses.

use std::collections::BTreeMap;

use super::Metadata;
use crate::json::Json;

const IS_DEFAULT: &str = "ingressclass.kubernetes.io/is-default-class";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Classes(BTreeMap<String, Class>);

#[derive(Clone, Debug, PartialEq)]
struct Class {
    controller: String,
    is_default: bool,
    has_parameters: bool,
}

impl Classes {
    /// From an IngressClass object.
    pub fn store(&mut self, object: &Json) {
        let metadata = Metadata::of(object);
        let class = Class {
            controller: object.get("spec").get("controller").text().to_owned(),
            is_default: metadata.annotation(IS_DEFAULT) == Some("true"),
            has_parameters: object.get("spec").get("parameters").is_object(),
        };
        self.0.insert(metadata.name().to_owned(), class);
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Kubernetes allows several.
    pub fn defaults(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, class)| class.is_default).map(|(name, _)| name.as_str())
    }

    pub fn has_parameters(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|class| class.has_parameters)
    }

    /// The class's `spec.controller`.
    pub fn controller(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|class| class.controller.as_str())
    }
}
