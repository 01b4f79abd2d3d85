//! The policy file as it is written, and its JSON Schema.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use super::defaults::Defaults;
use super::overrides::Match;
use crate::controllers::ControllerIds;
use crate::glob::Globs;
use crate::hosts::HostEntry;
use crate::kinds::{Families, KindList};
use crate::rules::{About, Mode, REGISTRY};

/// The policy of ingress-guard. Every key is optional.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PolicyFile {
    /// The version of this format.
    #[schemars(schema_with = "version_schema")]
    #[serde(default, rename = "version")]
    _version: Option<u32>,
    /// The mode of each rule that `rules` does not name. By default `baseline`; `none` ignores them all.
    pub preset: Option<Preset>,
    /// Caps every rule, unless an override has a cap of its own. `warn` or `audit` makes a safe first rollout.
    pub max_mode: Option<MaxMode>,
    /// The families of kinds to judge. By default `[ingress]`, and under `isolated` also `gateway-api`, `traefik` and
    /// `traefik-parts`.
    pub kinds: Option<Families>,
    /// The controller that serves each class, where its IngressClass does not tell.
    pub controllers: Option<ControllerIds>,
    #[serde(default)]
    #[schemars(schema_with = "rules_schema")]
    pub rules: Rules,
    /// Globs of the namespaces that run the proxy, and what tenants share.
    #[serde(default)]
    pub platform_namespaces: Globs,
    /// Which namespaces may use which host names.
    #[serde(default)]
    pub hosts: Vec<HostEntry>,
    /// How long a host is kept for its namespace after its object has left it, such as `30m`. By default `0s`, and under
    /// `isolated` `1h`.
    #[schemars(with = "Option<String>", pattern(r"^([0-9]{1,6}[smhd])+$"), extend("errorMessage" = "write a duration such as 0s, 30m or 1d"))]
    #[serde(default, deserialize_with = "duration")]
    pub hold_deleted_hosts: Option<Duration>,
    /// House rules in JSON Schema.
    #[serde(default)]
    pub schemas: Vec<SchemaEntry>,
    #[serde(default)]
    pub defaults: Defaults,
    /// Exceptions, in order. A later one wins.
    #[serde(default)]
    pub overrides: Vec<OverrideEntry>,
    /// The users that create cert-manager's HTTP-01 solvers.
    pub acme_solver_users: Option<Vec<String>>,
    /// ingress-nginx's `--annotations-prefix`, if it has one. The usual prefix still counts.
    #[schemars(pattern(r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?/?$"))]
    pub nginx_annotation_prefix: Option<String>,
}

const HELP: &str = "A sentence or a link of your own, which is added to each finding's help.";

pub type Rules = BTreeMap<String, RuleEntry>;

#[derive(Clone, Default, Deserialize)]
pub struct RuleEntry {
    pub mode: Option<Mode>,
    pub help: Option<String>,
    #[serde(flatten)]
    pub options: Map<String, Value>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    #[default]
    Baseline,
    Strict,
    Isolated,
    None,
}

impl Preset {
    /// Those that are judged where the policy names none. The chart derives the same.
    pub fn families(self) -> Families {
        if let Preset::Isolated = self { Families::of_proxies() } else { Families::default() }
    }

    pub fn hold(self) -> Duration {
        if let Preset::Isolated = self { Duration::from_hours(1) } else { Duration::ZERO }
    }

    pub fn mode_of(self, rule: &About) -> Mode {
        match self {
            Preset::Baseline => rule.baseline,
            Preset::Strict => rule.strict,
            Preset::Isolated => rule.isolated(),
            Preset::None => Mode::Ignore,
        }
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MaxMode {
    Audit,
    Warn,
    Deny,
}

impl From<MaxMode> for Mode {
    fn from(cap: MaxMode) -> Mode {
        match cap {
            MaxMode::Audit => Mode::Audit,
            MaxMode::Warn => Mode::Warn,
            MaxMode::Deny => Mode::Deny,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SchemaEntry {
    /// The rule's id is `schema/NAME`.
    #[schemars(pattern(r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$"))]
    pub name: String,
    /// By default `deny`.
    pub mode: Option<Mode>,
    /// The kinds that it judges, such as `HTTPRoute`. By default, Ingress alone.
    pub kinds: Option<KindList>,
    /// The schema itself. Give this or `file`.
    pub schema: Option<Map<String, Value>>,
    /// A JSON or YAML file, by its path from the policy's folder.
    pub file: Option<PathBuf>,
    /// What a finding says, where the schema has no `errorMessage` of its own.
    pub message: Option<String>,
    #[schemars(description = HELP, length(max = 320))]
    pub help: Option<String>,
    /// Its findings count as new whenever the spec, a label or an annotation changes.
    #[serde(default)]
    pub every_change: bool,
    /// The schema's `default` keywords fill absent fields.
    #[serde(default)]
    pub apply_defaults: bool,
    /// Judge cert-manager's HTTP-01 solver too.
    #[serde(default)]
    pub include_acme_solver: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct OverrideEntry {
    #[serde(rename = "match")]
    pub matcher: Match,
    /// In place of the policy's own.
    pub max_mode: Option<MaxMode>,
    /// Findings that only warn, by their fingerprints. `init` writes these.
    #[serde(default)]
    #[schemars(inner(pattern("^[0-9a-f]{32,40}$")))]
    pub accept: Vec<String>,
    #[serde(default)]
    #[schemars(schema_with = "rules_schema")]
    pub rules: Rules,
    #[serde(default)]
    pub defaults: Defaults,
    /// Why. It is written to the audit log with each finding whose mode this changes.
    pub reason: Option<String>,
    /// The day or the time from which this no longer applies: `2030-01-31` or `2030-01-31T18:00Z`. With no offset, it is
    /// in UTC.
    #[schemars(with = "Option<String>", pattern(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([Tt ][0-9]{2}:[0-9:.Zz+-]+)?$"), extend("errorMessage" = "write a day as YYYY-MM-DD, or a time as YYYY-MM-DDTHH:MMZ"))]
    #[serde(default, deserialize_with = "time")]
    pub expires: Option<Timestamp>,
}

fn time<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
    let text = String::deserialize(from)?;
    let pieces = Pieces::parse(&text).map_err(D::Error::custom)?;
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    Ok(Some(pieces.to_numeric_offset().unwrap_or(Offset::UTC).to_timestamp(civil).unwrap_or(Timestamp::MAX)))
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    humantime::parse_duration(&String::deserialize(from)?).map(Some).map_err(D::Error::custom)
}

fn version_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"enum": [1, null]})
}

fn rules_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let mode = crate::schema::of_type::<Option<Mode>>();
    let entry = |mut options: Value| {
        let manual = options["description"].as_str().unwrap_or_default();
        options["description"] = manual.split("\n\n").next().unwrap_or_default().replace('\n', " ").into();
        options["type"] = json!(["object", "null"]);
        options["properties"]["mode"] = mode.clone();
        options["properties"]["help"] = json!({"description": HELP, "type": ["string", "null"], "maxLength": 320});
        options
    };
    let rules: Map<_, _> = REGISTRY.iter().map(|rule| (rule.about.id.into(), entry((rule.schema)()))).collect();
    let house_rule = entry(json!({"description": "One of `schemas`.", "additionalProperties": false}));
    schemars::json_schema!({
        "description": "Modes and options, by rule id.",
        "type": ["object", "null"],
        "properties": rules,
        "patternProperties": {"^schema/": house_rule},
        "additionalProperties": false,
    })
}

/// For editors, for Helm, and for this program's own first look at a policy.
pub fn schema() -> Value {
    let mut schema = Map::new();
    schema.insert("$schema".into(), "http://json-schema.org/draft-07/schema#".into());
    schema.extend(crate::schema::of_type::<PolicyFile>().as_object().cloned().unwrap_or_default());
    schema.into()
}
