//! What reports need of a record. Other keys, and other releases' values, are tolerated.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::journal::Event;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub time: Timestamp,
    pub phase: String,
    pub replica: Option<String>,
    pub sequence: Option<u64>,

    // Of the object.
    pub operation: Option<String>,
    pub api_version: Option<String>,
    /// The first release wrote none, and judged only Ingresses.
    #[serde(default = "ingress")]
    pub kind: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    #[serde(default)]
    pub hosts: Vec<String>,
    #[serde(default)]
    pub omitted_hosts: usize,

    // Of the change.
    pub object_uid: Option<String>,
    pub resource_version: Option<u64>,
    pub old_resource_version: Option<u64>,
    pub checksum: Option<u16>,
    #[serde(default)]
    pub after_gap: bool,
    /// Also of a gap.
    pub since: Option<Timestamp>,
    #[serde(default)]
    pub removed_hosts: Vec<String>,
    #[serde(default)]
    pub omitted_removed_hosts: usize,
    pub changes: Option<Box<RawValue>>,
    #[serde(default)]
    pub omitted_changes: usize,

    // Of a call.
    allowed: Option<bool>,
    pub sub_resource: Option<String>,
    pub dry_run: Option<bool>,
    pub user: Option<String>,
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub omitted_findings: usize,
    pub patch: Option<Vec<IgnoredAny>>,
    pub error: Option<String>,
    pub max_mode: Option<String>,

    // Of a replica.
    pub event: Option<Event>,
}

fn ingress() -> String {
    crate::kinds::ingress::INGRESS.name.into()
}

#[derive(Deserialize)]
pub struct Finding {
    pub rule: String,
    pub mode: String,
    /// The first release wrote none.
    #[serde(rename = "uncappedMode")]
    pub uncapped_mode: Option<String>,
    #[serde(rename = "override")]
    pub overridden_by: Option<serde_json::Value>,
    #[serde(default)]
    pub existing: bool,
    pub message: Option<String>,
}

impl Record {
    pub(super) fn is_ours(&self) -> bool {
        self.is_call() || self.number().is_some()
    }

    /// The others are those of `--audit-stored`.
    pub fn is_call(&self) -> bool {
        self.allowed.is_some()
    }

    pub fn is_allowed(&self) -> bool {
        self.allowed == Some(true)
    }

    /// With its replica. The first two releases wrote neither.
    pub fn number(&self) -> Option<(&str, u64)> {
        self.replica.as_deref().zip(self.sequence)
    }

    /// Those that the object has, and then those that the write removed.
    pub fn all_hosts(&self) -> impl Iterator<Item = &String> {
        self.hosts.iter().chain(&self.removed_hosts)
    }
}
