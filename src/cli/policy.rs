//! Where `check`, `scan` and `hosts` find their policy.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::source::ClusterArgs;
use crate::kinds::Families;
use crate::policy::{Policy, PolicyError, Sources};
use crate::text::Plain;

#[derive(clap::Args)]
#[group(id = "policy_file", multiple = false)]
pub struct PolicyFile {
    /// The policy [default: the baseline preset]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The chart's values, which have the policy under the key policy
    #[arg(long, value_name = "FILE")]
    values: Option<PathBuf>,
    /// The baseline preset for these families of kinds, with commas between them
    #[arg(long, value_name = "FAMILIES", value_delimiter = ',', value_parser = PossibleValuesParser::new(Families::names()))]
    kinds: Vec<String>,
}

impl PolicyFile {
    pub fn load(&self) -> Result<Policy, PolicyError> {
        if !self.kinds.is_empty() {
            return Policy::parse(&json!({"kinds": self.kinds}).to_string(), Path::new(""), &Sources::default());
        }
        self.values.as_deref().map_or_else(|| Policy::load(self.policy.as_deref()), Policy::load_values)
    }
}

#[derive(clap::Args)]
pub struct PolicyArgs {
    #[command(flatten)]
    file: PolicyFile,
    /// Use the policy that the chart installed
    #[arg(long, conflicts_with = "policy_file")]
    live_policy: bool,
}

impl PolicyArgs {
    pub fn is_given(&self) -> bool {
        self.live_policy || self.file.policy.is_some() || self.file.values.is_some()
    }

    /// Also says where it is from.
    pub fn load(&self, cluster: &ClusterArgs) -> anyhow::Result<(Result<Policy, PolicyError>, String)> {
        if self.live_policy {
            let connection = cluster.connect()?;
            let installation = connection.installation()?;
            return Ok((
                connection.run(installation.policy())?,
                format!("the cluster's, in {}", installation.policy_name()),
            ));
        }
        let origin = match self.file.policy.as_ref().or(self.file.values.as_ref()) {
            Some(path) => Plain(&path.to_string_lossy()).to_string(),
            None => NO_POLICY.into(),
        };
        Ok((self.file.load(), origin))
    }
}

const NO_POLICY: &str = "the baseline preset, and NOT the cluster's. For that, pass --live-policy or, as a tenant, run \
                         `kubectl get reports.openreports.io ingress-guard -o yaml`";
