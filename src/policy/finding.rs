//! What a decision consists of.

use std::borrow::{Borrow, Cow};
use std::sync::Arc;

use serde::Serialize;

use super::LIMITS;
use super::reserving::Guarded;
use super::settings::Setting;
use crate::controllers::Loss;
use crate::hosts::Conflict;
use crate::json::Field;
use crate::model::Claimant;
use crate::rules::{About, Mode, Report, Violation};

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
    /// Its rule has more of its sort than are kept.
    #[serde(skip)]
    pub is_one_of_too_many: bool,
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
            is_one_of_too_many: false,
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
    /// The cap on the whole object, if the decision came as far as to know it.
    pub max_mode: Option<Mode>,
    /// The object's claims.
    pub claimant: Claimant,
    /// Whatever the modes of their rules.
    pub(super) conflicts: Vec<Conflict>,
    /// Empty where the write needs no reservation.
    pub(super) guarded: Vec<Guarded>,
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

    /// Notes the cap, and holds to it the findings that no rule has made.
    pub(super) fn capped(mut self, max_mode: Mode) -> Decision {
        self.max_mode = Some(max_mode);
        self.findings.iter_mut().filter(|finding| finding.rule == LIMITS).for_each(|finding| finding.mode = max_mode);
        self
    }

    pub(super) fn add(&mut self, setting: &Setting, report: Report) {
        let sorts =
            [(report.new, Mode::Deny, false), (report.advice, Mode::Warn, false), (report.old, Mode::Warn, true)];
        for (offences, most, existing) in sorts {
            let (mode, uncapped_mode) = (setting.mode.min(most), setting.uncapped_mode.min(most));
            self.omitted[mode as usize] += offences.omitted;
            let is_one_of_too_many = offences.omitted > 0;
            for Violation { field, host, loss, message, mut help } in offences.kept {
                help.extend(setting.help.iter().flat_map(|own| [" ", own]));
                let (rule, changed_by) = (setting.id.clone(), setting.changed_by.clone());
                let finding = Finding {
                    rule,
                    mode,
                    uncapped_mode,
                    field,
                    host,
                    loss,
                    message,
                    help,
                    changed_by,
                    existing,
                    is_one_of_too_many,
                };
                self.findings.push(finding);
            }
        }
    }

    /// A field of the wrong type or name also looks absent to a later rule, which would say so again.
    pub(super) fn drop_echoes(&mut self) {
        let is_echo = |finding: &Finding| {
            let Some(first_rule) = About::of(&finding.rule).and_then(|about| about.echoes) else { return false };
            self.findings
                .iter()
                .filter(|first| first.rule == first_rule && first.uncapped_mode >= finding.uncapped_mode)
                .any(|first| first.field.starts_with(&finding.field) || finding.field.starts_with(&first.field))
        };
        let echoes: Vec<bool> = self.findings.iter().map(is_echo).collect();
        let findings = std::mem::take(&mut self.findings).into_iter().zip(echoes);
        self.findings = findings.filter_map(|(finding, is_echo)| (!is_echo).then_some(finding)).collect();
    }
}

impl From<Finding> for Decision {
    fn from(finding: Finding) -> Self {
        Decision { findings: vec![finding], ..Decision::default() }
    }
}
