//! How the policy names kinds: by family in `kinds`, and one by one everywhere else.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::{KINDS, Kind, ingress};

/// The families of kinds that are judged.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Families(Vec<String>);

impl Families {
    pub fn all() -> Families {
        Families(Families::names().into_iter().map(Into::into).collect())
    }

    pub fn names() -> Vec<&'static str> {
        let mut names: Vec<&str> = KINDS.iter().map(|kind| kind.family).collect();
        names.dedup();
        names
    }

    /// Those that configure a proxy. A family that is added later is not among them.
    pub fn of_proxies() -> Families {
        Families(["ingress", "gateway-api", "traefik", "traefik-parts"].map(Into::into).into())
    }

    pub fn watched_kinds(&self) -> impl Iterator<Item = &'static Kind> {
        self.kinds().filter(|kind| kind.is_watched())
    }

    /// What to call one of the judged objects.
    pub fn noun(&self) -> &'static str {
        if *self == Families::default() { ingress::INGRESS.name } else { "object" }
    }

    pub fn include(&self, kind: &Kind) -> bool {
        self.0.iter().any(|family| family == kind.family)
    }

    pub fn kinds(&self) -> impl Iterator<Item = &'static Kind> {
        KINDS.iter().copied().filter(|kind| self.include(kind))
    }
}

impl Default for Families {
    fn default() -> Self {
        Families(vec![ingress::INGRESS.family.into()])
    }
}

impl JsonSchema for Families {
    fn schema_name() -> Cow<'static, str> {
        "Families".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "array", "minItems": 1, "items": {"enum": Families::all().0}})
    }
}

/// Kinds by name. The default is Ingress alone.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct KindList(Vec<String>);

impl KindList {
    pub fn has(&self, kind: &Kind) -> bool {
        self.0.iter().any(|name| name == kind.name)
    }

    pub fn kinds(&self) -> impl Iterator<Item = &'static Kind> {
        KINDS.iter().copied().filter(|kind| self.has(kind))
    }
}

impl Default for KindList {
    fn default() -> Self {
        KindList(vec![ingress::INGRESS.name.into()])
    }
}

impl JsonSchema for KindList {
    fn schema_name() -> Cow<'static, str> {
        "KindList".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names: Vec<&str> = KINDS.iter().map(|kind| kind.name).collect();
        json_schema!({"type": "array", "minItems": 1, "items": {"enum": names}})
    }
}
