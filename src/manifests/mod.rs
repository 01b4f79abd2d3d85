//! Judging Ingresses outside the webhook: manifests in files, or a cluster's listing.

mod find;
mod input;
mod judge;
mod listing;
mod replay;
mod report;

use std::path::PathBuf;

use anyhow::bail;

pub use input::{Input, is_stdin};
pub use judge::Checker;
pub use listing::Listing;
pub use replay::replay;
pub use report::{Options, Report, ignore_closed_pipe};

use crate::hosts::Facts;
use crate::ingress::names;

/// The facts of a cluster that held the Ingresses and Namespaces under `paths`.
pub fn load_existing(paths: &[PathBuf], default_namespace: &str) -> anyhow::Result<Facts> {
    let mut input = Input::read(paths, false);
    let stored = judge::Stored::new(&mut input, default_namespace);
    if !input.errors.is_empty() {
        bail!("{}", input.errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
    }
    Ok(stored.facts)
}

/// Reads the value of a `--namespace` flag.
pub fn namespace_name(text: &str) -> Result<String, &'static str> {
    let rule = "a namespace has up to 63 lower-case letters, digits and -, with a letter or digit at both ends";
    names::is_dns_label(text).then(|| text.to_owned()).ok_or(rule)
}
