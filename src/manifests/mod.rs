//! Judging objects outside the webhook: manifests in files, or a cluster's listing.

mod find;
mod input;
mod installed;
mod items;
mod judge;
mod listing;
mod replay;
mod report;
mod stored;

pub use input::{Input, is_stdin};
pub use installed::installed_policy;
pub use items::Item;
pub use judge::Checker;
pub use listing::Listing;
pub use replay::{blind_spots, replay};
pub use report::{Options, Report, ignore_closed_pipe};
pub use stored::Existing;

use crate::model::names;

/// Reads the value of a `--namespace` flag.
pub fn namespace_name(text: &str) -> Result<String, &'static str> {
    let rule = "a namespace has up to 63 lower-case letters, digits and -, with a letter or digit at both ends";
    names::is_dns_label(text).then(|| text.to_owned()).ok_or(rule)
}
