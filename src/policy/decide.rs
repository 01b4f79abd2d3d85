//! The one decision behind the webhook, `check` and `scan`. It does no I/O and reads no clock.

use std::borrow::Cow;
use std::cell::{LazyCell, OnceCell};

use jiff::Timestamp;

use super::settings::Setting;
use super::{Decision, Finding, Ownership, Policy, Subject};
use crate::hosts::{Conflict, Facts, Holder};
use crate::ingress::Ingress;
use crate::json::Field;
use crate::rules::{self, Check, Context, Group, Mode, Report, Violation};

/// The rule id under which a request past a limit is refused.
pub const LIMITS: &str = "limits";
pub const MAX_PATHS: usize = 10_000;

/// How an update differs from the stored object.
struct Update<'a> {
    old: Context<'a>,
    is_unchanged: bool,
    changes_class: bool,
    adds_host: bool,
    adds_route: bool,
}

impl Update<'_> {
    /// Whether an offence that the stored object had now does more harm than it did.
    fn renews(&self, id: &str, group: Group) -> bool {
        self.changes_class
            || (group == Group::Safety && self.adds_host)
            || (id == rules::ALLOWED_HOSTS && self.adds_route)
    }
}

impl Policy {
    pub fn decide(&self, subject: &Subject, facts: &Facts, now: Timestamp) -> Decision {
        self.decide_with(subject, facts, now, &[])
    }

    /// `late_conflicts` are those that the reservation ledger found.
    pub fn decide_with(
        &self,
        subject: &Subject,
        facts: &Facts,
        now: Timestamp,
        late_conflicts: &[Conflict],
    ) -> Decision {
        let ingress = Ingress::read(subject.object, subject.version);
        let old = subject.old.map(|old| Ingress::read(old, subject.version));
        let paths = ingress.paths().count();
        if paths > MAX_PATHS {
            return match old {
                Some(old) if old.configures_the_same_as(&ingress) => Decision::default(),
                _ => self
                    .refusal(Field::new("spec.rules"), format!("{paths} paths are more than the limit of {MAX_PATHS}"))
                    .into(),
            };
        }
        let settings = self.settings_for(subject, &ingress, facts, now);
        let is_solver = self.is_acme_solver(subject, &ingress);
        let cx = Context { late_conflicts, ..self.context(subject, &ingress, old.as_ref(), facts) };
        // Most writes have no finding, and need no look at the stored object.
        let update = LazyCell::new(|| {
            old.as_ref().map(|old| Update::between(self.context(subject, old, Some(old), facts), &cx))
        });

        let (mut decision, mut empty) = (Decision::default(), Report::default());
        let mut run =
            |id: &str, owned_id: &dyn Fn() -> Cow<'static, str>, group, check: &dyn Check, setting: &Setting| {
                check.check(&cx, &mut empty);
                if empty.is_empty() {
                    return;
                }
                let mut report = std::mem::take(&mut empty);
                match &*update {
                    Some(update) if update.is_unchanged => report.old = std::mem::take(&mut report.new),
                    Some(update) if !update.renews(id, group) => {
                        report = report_of(check, &cx, Report::after(report_of(check, &update.old, Report::default())));
                    }
                    _ => {}
                }
                for (offences, existing) in [(report.new, false), (report.old, true)] {
                    let mode = if existing { setting.mode.min(Mode::Warn) } else { setting.mode };
                    decision.omitted[mode as usize] += offences.omitted;
                    decision.findings.extend(offences.kept.into_iter().map(|Violation { field, message, help }| {
                        Finding {
                            rule: owned_id(),
                            mode,
                            field,
                            message,
                            help,
                            changed_by: setting.changed_by.clone(),
                            existing,
                        }
                    }));
                }
            };
        for (about, check, setting) in &settings.rules {
            if setting.mode != Mode::Ignore && !(is_solver && about.group == Group::Convention) {
                run(about.id, &|| about.id.into(), about.group, &**check, setting);
            }
        }
        for (rule, setting) in self.house_rules.iter().zip(&settings.house_rules) {
            if setting.mode != Mode::Ignore && (!is_solver || rule.include_acme_solver) {
                run(&rule.id, &|| rule.id.clone().into(), Group::Convention, rule, setting);
            }
        }
        drop_echoes(&mut decision.findings);
        let (host_ownership, wildcard_overlap) =
            (settings.mode_of(rules::HOST_OWNERSHIP), settings.mode_of(rules::WILDCARD_OVERLAP));
        Decision { holder: cx.holder, ownership: Some(Ownership { host_ownership, wildcard_overlap }), ..decision }
    }

    /// For an object too large to judge.
    pub fn refusal(&self, field: Field, message: String) -> Finding {
        Finding::new(LIMITS, self.max_mode, field, message, "Split the Ingress into smaller ones.")
    }

    pub(super) fn context<'a>(
        &'a self,
        subject: &Subject<'a>,
        ingress: &'a Ingress<'a>,
        old: Option<&'a Ingress<'a>>,
        facts: &'a Facts,
    ) -> Context<'a> {
        Context {
            ingress,
            old,
            namespace: subject.namespace,
            origin: subject.origin,
            sent_as: subject.sent_as,
            nginx_prefix: &self.nginx_prefix,
            view: self.view(facts),
            late_conflicts: &[],
            holder: Holder::of(ingress, subject.namespace, 0),
            conflicts: OnceCell::new(),
            annotations: OnceCell::new(),
        }
    }
}

impl<'a> Update<'a> {
    fn between(old: Context<'a>, new: &Context) -> Self {
        Update {
            is_unchanged: old.ingress.configures_the_same_as(new.ingress),
            changes_class: old.ingress.classes() != new.ingress.classes(),
            adds_host: new.holder.claims.iter().any(|claim| old.holder.claim(&claim.host).is_none()),
            adds_route: !new.holder.added_since(Some(&old.holder)).is_empty(),
            old,
        }
    }
}

pub(super) fn report_of(check: &dyn Check, cx: &Context, mut report: Report) -> Report {
    check.check(cx, &mut report);
    report
}

/// A field of the wrong type or name also looks absent to `kubernetes`, which would say so again.
fn drop_echoes(findings: &mut Vec<Finding>) {
    let causes: Vec<(Field, Mode)> = findings
        .iter()
        .filter(|finding| finding.rule == rules::SCHEMA)
        .map(|finding| (finding.field.clone(), finding.mode))
        .collect();
    findings.retain(|finding| {
        let is_echo = |(field, mode): &(Field, Mode)| {
            *mode >= finding.mode && (field.starts_with(&finding.field) || finding.field.starts_with(field))
        };
        finding.rule != rules::KUBERNETES || !causes.iter().any(is_echo)
    });
}
