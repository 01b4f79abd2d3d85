//! The one decision behind the webhook, `check` and `scan`. It does no I/O and reads no clock.

use std::borrow::Cow;

use jiff::Timestamp;
use parking_lot::RwLock;

use super::settings::{Setting, Settings};
use super::{Decision, Finding, Guarded, Policy, Subject};
use crate::controllers::Served;
use crate::hosts::{Conflict, Facts};
use crate::kinds::Object;
use crate::rules::{About, Check, Circumstances, Context, Group, Mode, Report, Violation};
use crate::work::{self, Meter};

/// How a write stands to what is stored.
enum Change<'a> {
    Create,
    /// An update of nothing that a controller reads. Every finding is old.
    Nothing,
    Update(Box<Context<'a>>),
}

struct Write<'a> {
    new: Context<'a>,
    change: Change<'a>,
    meter: Meter,
    /// For the work on the stored object. Past its budget it excuses less, and refuses nothing.
    old_meter: Meter,
    /// For the second look at the new object, which costs what the first did.
    second_meter: Meter,
}

impl Policy {
    pub fn decide(&self, subject: &Subject, facts: &RwLock<Facts>, now: Timestamp) -> Decision {
        self.decide_with(subject, facts, now, &[])
    }

    /// `late_conflicts` are those that the reservation ledger found.
    pub fn decide_with(
        &self,
        subject: &Subject,
        facts: &RwLock<Facts>,
        now: Timestamp,
        late_conflicts: &[Conflict],
    ) -> Decision {
        let (object, old) = subject.read();
        let is_unchanged = old.as_ref().is_some_and(|old| old.configures_the_same_as(&object));
        // What is stored past a limit can still be deleted, or lose its finalizers.
        let refuse = |finding: Finding| if is_unchanged { Decision::default() } else { finding.into() };
        if let Some(finding) = self.past_a_limit(&object) {
            return refuse(finding);
        }

        let classes = facts.read().classes.clone();
        let is_solver = self.is_acme_solver(subject, &object, old.as_ref());
        let circumstances = Circumstances { is_solver, ..self.circumstances(subject, old.as_ref(), facts) };
        let context = |object, is_as_stored: bool| {
            let served = Served::new(object, self.setup(&classes));
            let mut reading = served.read();
            if is_as_stored {
                reading.drop_what_is_not_held();
            }
            Context::new(circumstances, served, reading)
        };
        let (meter, old_meter, second_meter): (Meter, Meter, Meter) = Default::default();
        let mut new = meter.run(|| context(&object, is_solver));
        if let Some(work) = meter.over_budget() {
            return refuse(self.over_budget(work, ""));
        }
        new.late_conflicts = late_conflicts;
        let change = match &old {
            None => Change::Create,
            Some(_) if is_unchanged => Change::Nothing,
            Some(old) => {
                let old = old_meter.run(|| context(old, true));
                new.matches_more = new.holder.matches_more_than(&old.holder);
                Change::Update(Box::new(old))
            }
        };
        let write = Write { new, change, meter, old_meter, second_meter };
        self.judge(write, &self.settings_for(subject, &object, facts, now))
    }

    fn judge(&self, write: Write, settings: &Settings) -> Decision {
        let (mut decision, is_solver) = (Decision::default(), write.new.is_solver);
        let mut excess = None;
        let mut note_excess = |rule: &str| {
            if let Some(work) = write.meter.over_budget().filter(|_| !matches!(write.change, Change::Nothing)) {
                excess.get_or_insert_with(|| self.over_budget(work, rule));
            }
        };
        for (about, check, setting) in settings.rules.iter().filter(|(.., setting)| setting.mode != Mode::Ignore) {
            if !(is_solver && about.group == Group::Convention) {
                decision.add(|| about.id.into(), setting, write.report(about, &**check));
                note_excess(about.id);
            }
            if let Some(guard) = about.guards.filter(|_| !matches!(write.change, Change::Nothing)) {
                decision.guarded.push(Guarded { guard, rule: about.id, mode: setting.mode });
            }
        }
        for (rule, setting) in self.house_rules.iter().zip(&settings.house_rules) {
            if setting.mode != Mode::Ignore && (!is_solver || rule.include_acme_solver) {
                decision.add(|| rule.id.clone().into(), setting, write.report(&About::PLAIN, rule));
                note_excess(&rule.id);
            }
        }
        drop_echoes(&mut decision.findings);
        decision.findings.splice(..0, excess);
        let old_holder = match write.change {
            Change::Update(old) => Some(old.holder),
            Change::Create | Change::Nothing => None,
        };
        Decision { holder: write.new.holder, old_holder, ..decision }
    }

    pub(super) fn circumstances<'a>(
        &'a self,
        subject: &Subject<'a>,
        old: Option<&'a Object<'a>>,
        facts: &'a RwLock<Facts>,
    ) -> Circumstances<'a> {
        Circumstances {
            namespace: subject.namespace,
            origin: subject.origin,
            old,
            sent_as: subject.sent_as.ingress_version,
            nginx_prefix: self.nginx_prefix(),
            is_solver: false,
            facts,
            table: &self.hosts,
        }
    }
}

impl Write<'_> {
    /// One rule's findings, with those that the stored object had set apart.
    fn report(&self, about: &About, check: &(dyn Check + 'static)) -> Report {
        if !work::weigh(0) {
            return Report::default();
        }
        let report = self.meter.run(|| check.fill(&self.new, Report::default()));
        match &self.change {
            _ if report.is_empty() => report,
            Change::Create => report,
            Change::Nothing => report.all_old(),
            Change::Update(old) if self.renews(about, old) => report,
            Change::Update(old) => {
                let stored = self.old_meter.run(|| check.fill(old, Report::default()));
                self.second_meter.run(|| check.fill(&self.new, Report::after(stored)))
            }
        }
    }

    /// Whether an offence that the stored object had now does more harm than it did.
    fn renews(&self, about: &About, old: &Context) -> bool {
        let new = &self.new;
        let both_classes = |cx: &Context| {
            cx.object.ingress.as_ref().map(|ingress| ingress.classes().map(|both| both.map(str::to_owned)))
        };
        let adds_host = || {
            let mut written = new.reading.mentions.iter().filter(|one| one.role.holds() && !one.role.is_implied());
            written
                .any(|mention| old.holder.claim(&mention.name).is_none() && new.holder.claim(&mention.name).is_some())
        };
        let adds_route = || new.holder.claims_added_since(Some(&old.holder)).iter().any(|claim| !claim.host.is_empty());
        new.holder.class != old.holder.class
            || both_classes(new) != both_classes(old)
            || (about.group == Group::Safety && adds_host())
            || (about.renewed_by_routes && adds_route())
    }
}

impl Decision {
    fn add(&mut self, rule: impl Fn() -> Cow<'static, str>, setting: &Setting, report: Report) {
        if report.is_empty() {
            return;
        }
        for (offences, existing) in [(report.new, false), (report.old, true)] {
            let mode = if existing { setting.mode.min(Mode::Warn) } else { setting.mode };
            self.omitted[mode as usize] += offences.omitted;
            for Violation { field, message, help } in offences.kept {
                let changed_by = setting.changed_by.clone();
                self.findings.push(Finding { rule: rule(), mode, field, message, help, changed_by, existing });
            }
        }
    }
}

/// A field of the wrong type or name also looks absent to a later rule, which would say so again.
fn drop_echoes(findings: &mut Vec<Finding>) {
    let is_echo = |finding: &Finding| {
        let Some(first_rule) = About::of(&finding.rule).and_then(|about| about.echoes) else { return false };
        findings
            .iter()
            .filter(|first| first.rule == first_rule && first.mode >= finding.mode)
            .any(|first| first.field.starts_with(&finding.field) || finding.field.starts_with(&first.field))
    };
    let mut echoes = findings.iter().map(is_echo).collect::<Vec<_>>().into_iter();
    findings.retain(|_| echoes.next() == Some(false));
}
