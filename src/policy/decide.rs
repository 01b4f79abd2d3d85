//! The one decision behind the webhook, `check` and `scan`. It does no I/O and reads no clock.
//!
//! A write is first judged as if it were a create. Only if that finds something is the stored object read, to set apart
//! what it had too.

use jiff::Timestamp;

use super::selection::{Applied, Selection};
use super::{Decision, Finding, Policy, Subject};
use crate::controllers::Served;
use crate::hosts::View;
use crate::kinds::Object;
use crate::rules::{About, Circumstances, Context, Group, Report};
use crate::schema::remembering_tries;
use crate::work::{self, Allowance, Meter};

/// What the rules have found in one object.
#[derive(Default)]
struct Judgement<'s> {
    /// Of the rules that found anything.
    reports: Vec<(Applied<'s>, Report)>,
    /// The limit that the object goes past, though it could be read.
    excess: Option<Finding>,
}

impl Policy {
    pub fn decide(&self, subject: &Subject, view: &View, now: Timestamp) -> Decision {
        let object = subject.read();
        let overrides = self.matching(subject, &object, &view.facts.namespaces, now);
        // A rule may run again on the same object: for an update, and for each expired override.
        remembering_tries(|| {
            let mut decision = self.decide_under(&overrides.in_force, subject, &object, view);
            self.mention_expired(&mut decision, &overrides, |others| self.decide_under(others, subject, &object, view));
            decision
        })
    }

    pub(super) fn decide_under(
        &self,
        overrides: &[usize],
        subject: &Subject,
        object: &Object,
        view: &View,
    ) -> Decision {
        self.find_under(overrides, subject, object, view).capped(self.max_mode_under(overrides))
    }

    fn find_under(&self, overrides: &[usize], subject: &Subject, object: &Object, view: &View) -> Decision {
        if !object.kind.concerns(object.json) {
            return Decision::default();
        }
        let (view, second_view) = (&view.for_one_review(), &view.for_one_review());
        let is_solver = self.is_acme_solver(subject, object);
        let circumstances = Circumstances { is_solver, ..self.circumstances(subject, view) };
        // What is stored past a limit can still be deleted, or lose its finalizers.
        let refuse = |excess: Finding| if subject.leaves_alone(object) { Decision::default() } else { excess.into() };
        if let Some(excess) = self.past_a_size_limit(object) {
            return refuse(excess);
        }
        // A solver is judged by what it will hold, which may be nothing.
        let mut new =
            if is_solver { self.as_stored(circumstances, object) } else { self.as_written(circumstances, object) };
        if new.reading.allowance.is_spent() {
            return refuse(self.too_many_claims());
        }

        new.answer = view.ask(new.written(), None);
        let selection = self.select(overrides, &new);
        let mut judgement = self.run_rules(&selection, &new);
        if (!judgement.reports.is_empty() || judgement.excess.is_some())
            && let Some(old) = subject.read_old()
        {
            // The stored object, and the new one's second run, have a review's allowance each.
            new.circumstances.view = second_view;
            self.set_old_apart(&mut judgement, &mut new, &old, &selection);
        }
        if self.is_renewal(subject, object) {
            judgement.reports.iter_mut().for_each(|(_, report)| report.make_all_old());
        }

        let (claimant, conflicts) = (new.claimant, new.answer.conflicts);
        let mut decision = Decision { claimant, conflicts, guarded: selection.guarded(), ..Decision::default() };
        for (applied, report) in judgement.reports {
            decision.add(applied.rule, report);
        }
        self.accept(overrides, object, subject.origin, &view.facts.classes, &mut decision);
        decision.drop_echoes();
        decision.findings.splice(..0, judgement.excess);
        decision
    }

    fn as_written<'a>(&'a self, circumstances: Circumstances<'a>, object: &'a Object<'a>) -> Context<'a> {
        let served = Served::new(object, self.setup(&circumstances.view.facts.classes));
        Context::new(circumstances, served.read(Allowance::for_claims()), served)
    }

    fn as_stored<'a>(&'a self, circumstances: Circumstances<'a>, object: &'a Object<'a>) -> Context<'a> {
        let served = Served::new(object, self.setup(&circumstances.view.facts.classes));
        Context::new(circumstances, served.read_held(Allowance::for_claims()), served)
    }

    fn run_rules<'s>(&self, selection: &'s Selection, cx: &Context) -> Judgement<'s> {
        let (mut judgement, meter) = (Judgement::default(), Meter::default());
        // Most rules find nothing, and leave it as it is for the next.
        let mut report = Report::default();
        meter.run(|| {
            for applied in selection.rules(cx.is_solver) {
                report.only = selection.scope_of(applied);
                applied.rule.check.add_to(cx, &mut report);
                if !report.is_empty() {
                    judgement.reports.push((applied, std::mem::take(&mut report)));
                }
                if let Some(work) = work::over_budget() {
                    judgement.excess.get_or_insert_with(|| self.too_much_work(work, &applied.rule.id));
                }
                if work::is_given_up() {
                    break;
                }
            }
        });
        judgement.excess = judgement.excess.or_else(|| self.past_an_index_limit(cx));
        judgement
    }

    /// Marks the findings that the stored object had too.
    fn set_old_apart(&self, judgement: &mut Judgement, new: &mut Context, old: &Object, selection: &Selection) {
        if old.configures_the_same_as(new.object) {
            judgement.excess = None;
            judgement.reports.iter_mut().for_each(|(_, report)| report.make_all_old());
            return;
        }
        let old_view = new.view.for_one_review();
        let old = self.as_stored(Circumstances { view: &old_view, ..new.circumstances }, old);
        if judgement.reports.iter().any(|(applied, _)| applied.rule.about.words_the_answer) {
            new.answer = new.view.ask(new.written(), Some(old.written()));
        }

        // Past its budget, the stored object only excuses less.
        let (old_meter, new_meter) = (Meter::default(), Meter::default());
        let may_be_old = |(applied, _): &&mut (Applied, Report)| !does_more_harm(applied.rule.about, new, &old);
        for (applied, report) in judgement.reports.iter_mut().filter(may_be_old) {
            let (about, check, only) = (applied.rule.about, &applied.rule.check, selection.scope_of(*applied));
            // A convention that is broken in the same way on a renamed host harms nobody anew.
            let is_by_host = matches!(about.group, Group::Safety | Group::Tenancy) || only.is_some();
            let report_on = |cx: &Context| if is_by_host { Report::by_host(cx) } else { Report::default() };
            let stored = old_meter.run(|| check.fill(&old, report_on(&old)));
            let second = new_meter.run(|| check.fill(new, report_on(new).after(stored).within(only)));
            if !new.view.allowance.is_spent() {
                *report = second;
            }
        }
    }

    pub(super) fn circumstances<'a>(&'a self, subject: &Subject<'a>, view: &'a View<'a>) -> Circumstances<'a> {
        Circumstances {
            namespace: subject.namespace,
            origin: subject.origin,
            old: subject.old,
            sent_as: subject.sent_as.ingress_version,
            nginx_prefix: self.nginx_prefix(),
            is_solver: false,
            view,
        }
    }
}

/// Whether the update makes all of a rule's findings new, also those that the stored object had.
fn does_more_harm(about: &About, new: &Context, old: &Context) -> bool {
    let (new_ingress, old_ingress) = (new.object.ingress.as_ref(), old.object.ingress.as_ref());
    let is_moved = new.claimant.class != old.claimant.class
        || new_ingress.map(|ingress| ingress.classes()) != old_ingress.map(|ingress| ingress.classes());
    let adds_host = || {
        let mut written = new.reading.mentions.iter().filter(|one| one.role.holds() && !one.role.is_implied());
        written
            .any(|mention| old.claimant.claim(&mention.name).is_none() && new.claimant.claim(&mention.name).is_some())
    };
    about.renewed_by_any_change || is_moved || (about.group == Group::Safety && adds_host())
}
