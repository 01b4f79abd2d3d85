//! Judging objects outside the webhook: manifests in files, or a cluster's listing.

mod certificates;
mod change;
mod files;
pub mod find;
mod input;
mod installed;
mod items;
mod judge;
mod kustomize;
mod listing;
mod publish;
mod replay;
mod report;
mod stored;
mod variables;

pub use certificates::Certificates;
pub use change::Change;
pub use files::{Exclusion, is_stdin};
pub use input::Reader;
pub use installed::Installation;
pub use items::{Item, as_stored};
pub use judge::Checker;
pub use listing::{Listing, Wanted, plain};
pub use publish::publish;
pub use replay::{blind_spots, replay};
pub use report::{Options, PolicyUsed, Problem, Report, ignore_closed_pipe};
pub use stored::Existing;
pub use variables::{Variables, assignment};

use crate::model::names;

/// Reads the value of a `--namespace` flag.
pub fn namespace_name(text: &str) -> Result<String, &'static str> {
    let rule = "a namespace has up to 63 lower-case letters, digits and -, with a letter or digit at both ends";
    names::is_dns_label(text).then(|| text.to_owned()).ok_or(rule)
}
