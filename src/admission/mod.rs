//! AdmissionReview in and out.

mod effect;
mod judge;
mod request;
mod response;
#[cfg(test)]
mod tests;

use serde::Serialize;

use crate::json::PatchOp;
use crate::policy::{Decision, Mode, Policy};

pub use effect::Effect;
pub use judge::{Judge, Judged};
pub use request::{Envelope, LARGE, Operation, Review};
pub use response::{respond, respond_plainly};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Mutate,
    Validate,
}

impl Phase {
    pub const ALL: [Phase; 2] = [Phase::Mutate, Phase::Validate];

    pub fn as_str(self) -> &'static str {
        match self {
            Phase::Mutate => "mutate",
            Phase::Validate => "validate",
        }
    }
}

/// All that is answered to a call and recorded of it.
#[derive(Default)]
pub struct Verdict {
    /// The object's, which the request itself may lack.
    pub name: String,
    pub decision: Decision,
    pub patch: Vec<PatchOp>,
    pub effect: Effect,
    /// Why the call was not judged.
    pub error: Option<String>,
    /// The policy denies nothing, or the call is a delete, so the error is a warning.
    pub is_error_waived: bool,
    /// A warning that is no finding.
    pub notice: Option<String>,
}

impl Verdict {
    pub fn allow() -> Verdict {
        Verdict::default()
    }

    pub fn error(message: impl Into<String>) -> Verdict {
        Verdict { error: Some(message.into()), ..Verdict::default() }
    }

    /// The cap on this call. Of one that could not be judged, it is not known which overrides match.
    pub fn max_mode(&self, policy: &Policy) -> Mode {
        let unjudged = || if self.error.is_some() { policy.highest_max_mode() } else { policy.max_mode() };
        self.decision.max_mode.unwrap_or_else(unjudged)
    }

    pub fn allowed(&self) -> bool {
        (self.error.is_none() || self.is_error_waived) && self.decision.allowed()
    }
}
