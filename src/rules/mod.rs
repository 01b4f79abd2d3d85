//! The rules. A new one is a file and a line in [`REGISTRY`]: its struct is its options, its doc
//! comment its manual, and its examples its tests.

mod context;
#[cfg(test)]
mod examples_test;
mod inspection;
mod report;
mod scope;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::controllers::Assignments;
use crate::hosts::Guard;

pub use context::{Circumstances, Context, IngressContext, Origin};
pub use report::{FINDINGS_KEPT, Report, Violation};
pub use scope::HostGroups;

mod allowed_classes;
mod allowed_hosts;
mod annotation_values;
mod backend_exists;
mod backend_ports;
mod breaks_controller;
mod catch_all;
mod class_mismatch;
mod cross_namespace_refs;
mod deprecated_api;
mod duplicate_route;
mod host_ownership;
mod hostless_route;
mod isolation;
mod kubernetes;
mod name_collision;
mod no_effect;
mod path_regex;
mod path_type;
mod require_tls;
mod required_metadata;
mod risky_annotations;
mod safe_path;
mod safe_value;
mod schema;
mod sharing;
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
    Descriptor::of::<safe_value::SafeValue>(),
    Descriptor::of::<path_regex::PathRegex>(),
    Descriptor::of::<path_type::PathType>(),
    Descriptor::of::<snippets::Snippets>(),
    Descriptor::of::<annotation_values::AnnotationValues>(),
    Descriptor::of::<unknown_annotations::UnknownAnnotations>(),
    Descriptor::of::<risky_annotations::RiskyAnnotations>(),
    Descriptor::of::<cross_namespace_refs::CrossNamespaceRefs>(),
    Descriptor::of::<class_mismatch::ClassMismatch>(),
    Descriptor::of::<breaks_controller::BreaksController>(),
    Descriptor::of::<no_effect::NoEffect>(),
    Descriptor::of::<host_ownership::HostOwnership>(),
    Descriptor::of::<hostless_route::HostlessRoute>(),
    Descriptor::of::<isolation::Isolation>(),
    Descriptor::of::<name_collision::NameCollision>(),
    Descriptor::of::<allowed_hosts::AllowedHosts>(),
    Descriptor::of::<wildcard_overlap::WildcardOverlap>(),
    Descriptor::of::<duplicate_route::DuplicateRoute>(),
    Descriptor::of::<sharing::Sharing>(),
    Descriptor::of::<wildcard_host::WildcardHost>(),
    Descriptor::of::<catch_all::CatchAll>(),
    Descriptor::of::<allowed_classes::AllowedClasses>(),
    Descriptor::of::<require_tls::RequireTls>(),
    Descriptor::of::<unused_tls_host::UnusedTlsHost>(),
    Descriptor::of::<required_metadata::RequiredMetadata>(),
    Descriptor::of::<backend_ports::BackendPorts>(),
    Descriptor::of::<backend_exists::BackendExists>(),
];

pub const SCHEMA: &str = schema::Schema::ABOUT.id;
pub const HOST_OWNERSHIP: &str = host_ownership::HostOwnership::ABOUT.id;
pub const ISOLATION: &str = isolation::Isolation::ABOUT.id;
pub const NO_EFFECT: &str = no_effect::NoEffect::ABOUT.id;
pub const BACKEND_EXISTS: &str = backend_exists::BackendExists::ABOUT.id;

const IF_IT_FAILS: &str = "If that write fails, the reservation lapses, by default after a minute; retry then.";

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
    /// For an object of any kind.
    fn check(&self, _: &Context, _: &mut Report) {}

    fn check_ingress(&self, _: &IngressContext, _: &mut Report) {}

    /// Hands over the values of its [`About::cluster_options`].
    fn describe_cluster(&self, _: &mut Assignments) {}

    /// An option without which the rule cannot be switched on.
    fn missing_option(&self) -> Option<&'static str> {
        None
    }

    /// Adds the rule's findings to `report`.
    fn add_to(&self, cx: &Context, report: &mut Report) {
        self.check(cx, report);
        if let Some(cx) = cx.of_ingress() {
            self.check_ingress(&cx, report);
        }
    }

    fn fill(&self, cx: &Context, mut report: Report) -> Report {
        self.add_to(cx, &mut report);
        report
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
    /// The promise of `isolated` rests on it.
    pub isolates: bool,
    /// What its examples need in the policy, if anything.
    pub example_policy: &'static str,
    /// Lines of `field: value` that change a valid Ingress, `blog/web` on `blog.example.com`. After
    /// `kind: HTTPRoute`, they change a like route.
    pub fails: &'static str,
    pub passes: &'static str,
    /// The conflicts that it reports, and that a reservation guards against.
    pub guards: Option<Guard>,
    /// Its findings depend on other objects, so they may go once the watch has caught up.
    pub reads_the_index: bool,
    /// It finds what the API server would refuse, so no default may cause one of its findings.
    pub predicts_the_api_server: bool,
    /// The policy's default annotations must pass it.
    pub judges_defaults: bool,
    /// It finds fault with an annotation's key, whatever its value.
    pub judges_keys: bool,
    /// Its findings at a field that this other rule has refused only say the same again.
    pub echoes: Option<&'static str>,
    /// It words the [`Answer`](crate::hosts::Answer), which says what is new.
    pub words_the_answer: bool,
    /// Its old findings count as new whenever the spec, a label or an annotation changes.
    pub renewed_by_any_change: bool,
    /// Options that make it find less. The others make it find more.
    pub relaxing_options: &'static [&'static str],
    /// Options that describe the cluster, which no override may change.
    pub cluster_options: &'static [&'static str],
}

impl About {
    /// What most rules have beside their id, group, modes and examples.
    pub const PLAIN: About = About {
        id: "",
        group: Group::Convention,
        baseline: Mode::Ignore,
        strict: Mode::Ignore,
        isolates: false,
        example_policy: "",
        fails: "",
        passes: "",
        guards: None,
        reads_the_index: false,
        predicts_the_api_server: false,
        judges_defaults: false,
        judges_keys: false,
        echoes: None,
        words_the_answer: false,
        renewed_by_any_change: false,
        relaxing_options: &[],
        cluster_options: &[],
    };

    pub fn isolated(&self) -> Mode {
        if self.isolates { Mode::Deny } else { self.baseline }
    }

    pub fn of(id: &str) -> Option<&'static About> {
        REGISTRY.iter().map(|rule| &rule.about).find(|about| about.id == id)
    }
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
    pub(super) use super::{About, Check, Context, Group, IngressContext, Report, Rule};
    pub(super) use crate::glob::Globs;
    pub(super) use crate::hosts::Guard;
    pub(super) use crate::json::Field;
    pub(super) use crate::text::{self, Plain, Quoted};
}
