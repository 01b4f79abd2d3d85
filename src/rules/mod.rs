//! The rules. A new one is a file and a line in [`REGISTRY`]: its struct is its options, its doc
//! comment its manual, and its examples its tests.

mod context;
#[cfg(test)]
mod examples_test;
mod report;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use context::{Context, Origin};
pub use report::{Report, Violation};

mod allowed_classes;
mod allowed_hosts;
mod annotation_values;
mod backend_ports;
mod catch_all;
mod class_mismatch;
mod cross_namespace_refs;
mod deprecated_api;
mod duplicate_route;
mod host_ownership;
mod kubernetes;
mod path_regex;
mod path_type;
mod require_tls;
mod required_metadata;
mod risky_annotations;
mod safe_path;
mod schema;
mod snippets;
mod unknown_annotations;
mod unused_tls_host;
mod wildcard_host;
mod wildcard_overlap;

/// In the order in which findings are reported.
pub static REGISTRY: &[Descriptor] = &[
    Descriptor::of::<schema::Schema>(),
    Descriptor::of::<kubernetes::Kubernetes>(),
    Descriptor::of::<deprecated_api::DeprecatedApi>(),
    Descriptor::of::<safe_path::SafePath>(),
    Descriptor::of::<path_regex::PathRegex>(),
    Descriptor::of::<path_type::PathType>(),
    Descriptor::of::<snippets::Snippets>(),
    Descriptor::of::<annotation_values::AnnotationValues>(),
    Descriptor::of::<unknown_annotations::UnknownAnnotations>(),
    Descriptor::of::<risky_annotations::RiskyAnnotations>(),
    Descriptor::of::<cross_namespace_refs::CrossNamespaceRefs>(),
    Descriptor::of::<class_mismatch::ClassMismatch>(),
    Descriptor::of::<host_ownership::HostOwnership>(),
    Descriptor::of::<allowed_hosts::AllowedHosts>(),
    Descriptor::of::<wildcard_overlap::WildcardOverlap>(),
    Descriptor::of::<duplicate_route::DuplicateRoute>(),
    Descriptor::of::<wildcard_host::WildcardHost>(),
    Descriptor::of::<catch_all::CatchAll>(),
    Descriptor::of::<allowed_classes::AllowedClasses>(),
    Descriptor::of::<require_tls::RequireTls>(),
    Descriptor::of::<unused_tls_host::UnusedTlsHost>(),
    Descriptor::of::<required_metadata::RequiredMetadata>(),
    Descriptor::of::<backend_ports::BackendPorts>(),
];

pub const SCHEMA: &str = schema::Schema::ABOUT.id;
pub const KUBERNETES: &str = kubernetes::Kubernetes::ABOUT.id;
pub const ANNOTATION_VALUES: &str = annotation_values::AnnotationValues::ABOUT.id;
pub const HOST_OWNERSHIP: &str = host_ownership::HostOwnership::ABOUT.id;
pub const ALLOWED_HOSTS: &str = allowed_hosts::AllowedHosts::ABOUT.id;
pub const WILDCARD_OVERLAP: &str = wildcard_overlap::WildcardOverlap::ABOUT.id;
/// The rules whose findings depend on other Ingresses.
pub const READ_THE_INDEX: [&str; 3] = [HOST_OWNERSHIP, WILDCARD_OVERLAP, duplicate_route::DuplicateRoute::ABOUT.id];

/// Whether setting this option makes its rule find less. The others make it find more.
pub fn option_makes_exceptions(id: &str, option: &str) -> bool {
    option.starts_with("except")
        || option == "satisfiedBy"
        || (id == safe_path::SafePath::ABOUT.id && option == "allow")
}

/// What a finding does: `deny` refuses, `warn` is printed by kubectl, `audit` is only recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Ignore,
    Audit,
    Warn,
    Deny,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Mode::Ignore => "ignore",
            Mode::Audit => "audit",
            Mode::Warn => "warn",
            Mode::Deny => "deny",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Structure,
    Safety,
    Tenancy,
    Convention,
}

/// A rule does not know its mode: it only says what it finds.
pub trait Check: Send + Sync {
    fn check(&self, cx: &Context, report: &mut Report);

    /// An option without which the rule cannot be switched on.
    fn missing_option(&self) -> Option<&'static str> {
        None
    }
}

trait Rule: Check + DeserializeOwned + JsonSchema + 'static {
    const ABOUT: About;
}

pub struct About {
    pub id: &'static str,
    pub group: Group,
    pub baseline: Mode,
    pub strict: Mode,
    pub example: Example,
}

/// Lines of `field: value` that change a valid Ingress, `blog/web` on `blog.example.com`.
pub struct Example {
    /// What the example needs in the policy, if anything.
    pub policy: &'static str,
    pub fails: &'static str,
    pub passes: &'static str,
}

pub type OptionsError = serde_path_to_error::Error<serde_json::Error>;

pub struct Descriptor {
    pub about: About,
    pub configure: fn(Value) -> Result<Arc<dyn Check>, OptionsError>,
    /// Of its options. The description is the rule's manual.
    pub schema: fn() -> Value,
}

impl Descriptor {
    const fn of<R: Rule>() -> Descriptor {
        Descriptor {
            about: R::ABOUT,
            configure: |options| Ok(Arc::new(serde_path_to_error::deserialize::<_, R>(options)?)),
            schema: crate::schema::of_type::<R>,
        }
    }
}

/// What every rule's file needs.
mod prelude {
    pub(super) use schemars::JsonSchema;
    pub(super) use serde::Deserialize;

    pub(super) use super::Mode::*;
    pub(super) use super::{About, Check, Context, Example, Group, Report, Rule};
    pub(super) use crate::glob::Globs;
    pub(super) use crate::json::Field;
    pub(super) use crate::text::{self, Plain, Quoted};
}
