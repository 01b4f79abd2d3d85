//! What a decision consists of.

use std::borrow::{Borrow, Cow};
use std::sync::Arc;

use serde::Serialize;

use crate::controllers::Loss;
use crate::hosts::Guard;
use crate::json::Field;
use crate::model::Claimant;
use crate::rules::Mode;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub rule: Cow<'static, str>,
    pub mode: Mode,
    /// What the mode would be without `maxMode`.
    #[serde(rename = "uncappedMode")]
    pub uncapped_mode: Mode,
    pub field: Field,
    /// The host that it is about, where its rule says so.
    #[serde(skip)]
    pub host: Option<Arc<str>>,
    /// What it costs, where it is about a setting that is ignored.
    #[serde(skip)]
    pub loss: Option<Loss>,
    pub message: String,
    pub help: String,
    /// The override that changed the rule's mode.
    #[serde(rename = "override", skip_serializing_if = "Option::is_none")]
    pub changed_by: Option<Arc<str>>,
    /// The stored object had it too, so it is at most a warning.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub existing: bool,
}

impl Finding {
    /// One that no rule's check made: a limit, or a step that failed. Only `maxMode` keeps it from denying.
    pub fn new(
        rule: &'static str,
        mode: Mode,
        field: Field,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Finding {
            rule: rule.into(),
            mode,
            uncapped_mode: Mode::Deny,
            field,
            host: None,
            loss: None,
            message: message.into(),
            help: help.into(),
            changed_by: None,
            existing: false,
        }
    }
}

/// About `limit` of them. Every rule keeps its share, so that one rule's many findings crowd out no other rule.
pub fn fair_share<F: Borrow<Finding>>(findings: &[F], limit: usize) -> Vec<&Finding> {
    let by_rule = || findings.chunk_by(|a, b| a.borrow().rule == b.borrow().rule);
    let each = if findings.len() <= limit { limit } else { (limit / by_rule().count()).max(1) };
    by_rule().flat_map(|findings| findings.iter().take(each)).map(Borrow::borrow).collect()
}

#[derive(Default)]
pub struct Decision {
    pub findings: Vec<Finding>,
    /// How many findings are past their rule's cap, by mode. Their rule has others of that mode in `findings`.
    pub(super) omitted: [usize; 4],
    /// The object's claims.
    pub claimant: Claimant,
    /// What the stored object holds, on an update that may need a reservation.
    pub old_claimant: Option<Claimant>,
    /// Empty where the write needs no reservation.
    pub guarded: Vec<Guarded>,
}

/// A rule that is on, and that a reservation enforces.
pub struct Guarded {
    pub guard: Guard,
    pub rule: &'static str,
    /// The strictest that it has for any host.
    pub mode: Mode,
    pub uncapped_mode: Mode,
    /// The hosts for which an override makes it milder. An empty one stands for what is about no host.
    pub excused: Vec<Arc<str>>,
}

impl Decision {
    pub fn omitted(&self) -> usize {
        self.omitted.iter().sum()
    }

    pub fn omitted_in(&self, mode: Mode) -> usize {
        self.omitted[mode as usize]
    }

    /// Whether it would be allowed without `maxMode`.
    pub fn allowed_uncapped(&self) -> bool {
        self.findings.iter().all(|finding| finding.uncapped_mode != Mode::Deny)
    }

    pub fn allowed(&self) -> bool {
        self.findings.iter().all(|finding| finding.mode != Mode::Deny)
    }
}

impl From<Finding> for Decision {
    fn from(finding: Finding) -> Self {
        Decision { findings: vec![finding], ..Decision::default() }
    }
}
