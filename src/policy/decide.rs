//! The one decision behind the webhook, `check` and `scan`. It does no I/O and reads no clock.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::RwLock;

use super::selection::Selection;
use super::settings::Setting;
use super::{Decision, Finding, Guarded, Policy, Subject};
use crate::controllers::Served;
use crate::hosts::{Conflict, Facts, ObjectId, Revision};
use crate::kinds::Object;
use crate::model::{Claimant, Classes};
use crate::rules::{About, Check, Circumstances, Context, Group, Mode, Report, Violation};
use crate::work::{self, Meter};

/// Whether the claims of an admitted write go on to be reserved.
#[derive(Clone, Copy)]
pub enum Reservations<'a> {
    Off,
    /// With the conflicts that the ledger has found, if it has been asked.
    On(&'a [Conflict]),
}

/// How a write stands to what is stored.
enum Change<'a> {
    Create,
    /// An update of nothing that a controller reads. Every finding is old.
    Nothing,
    Update(Box<Context<'a>>),
}

/// A rule as it is set for one group of hosts.
type Configured<'a> = (&'a (dyn Check + 'static), &'a Setting);

struct Write<'new, 'old> {
    new: Context<'new>,
    /// The first call reads the stored object.
    change: &'new dyn Fn() -> &'new Change<'old>,
    meter: Meter,
    /// For the work on the stored object. Past its budget it excuses less, and refuses nothing.
    old_meter: &'new Meter,
    /// For the second look at the new object, which costs what the first did.
    second_meter: Meter,
}

impl Policy {
    pub fn decide(&self, subject: &Subject, facts: &RwLock<Facts>, now: Timestamp) -> Decision {
        self.decide_with(subject, facts, now, Reservations::Off)
    }

    pub fn decide_with(
        &self,
        subject: &Subject,
        facts: &RwLock<Facts>,
        now: Timestamp,
        reservations: Reservations,
    ) -> Decision {
        let mut matching = Default::default();
        let mut decision = self.decide_under(subject, facts, reservations, |object| {
            matching = self.matching(subject, object, facts, now);
            matching.in_force.clone()
        });
        self.mention_expired(&mut decision, (&matching.in_force, &matching.expired), |overrides| {
            self.decide_under(subject, facts, reservations, |_| overrides)
        });
        decision
    }

    /// `overrides` picks those that apply.
    pub(super) fn decide_under(
        &self,
        subject: &Subject,
        facts: &RwLock<Facts>,
        reservations: Reservations,
        overrides: impl FnOnce(&Object) -> Vec<usize>,
    ) -> Decision {
        let object = subject.read();
        // What is stored past a limit can still be deleted, or lose its finalizers.
        let refuse =
            |finding: Finding| if subject.leaves_alone(&object) { Decision::default() } else { finding.into() };
        if let Some(finding) = self.past_a_limit(&object) {
            return refuse(finding);
        }

        let classes = facts.read().classes.clone();
        let is_solver = self.is_acme_solver(subject, &object);
        let circumstances = Circumstances { is_solver, ..self.circumstances(subject, facts) };
        let (meter, old_meter, second_meter): (Meter, Meter, Meter) = Default::default();
        let old = LazyCell::new(|| subject.read_old());
        let change = LazyCell::new(|| match &*old {
            None => Change::Create,
            Some(old) if old.configures_the_same_as(&object) => Change::Nothing,
            Some(old) => Change::Update(Box::new(old_meter.run(|| self.context(circumstances, old, &classes, true)))),
        });
        let (change, old_claimant) = (|| &*change, || change.old_claimant());
        let mut new = meter.run(|| self.context(circumstances, &object, &classes, is_solver));
        if let Some(work) = meter.over_budget() {
            return refuse(self.over_budget(work, ""));
        }
        new.old_claimant = &old_claimant;
        if let Reservations::On(conflicts) = reservations {
            new.late_conflicts = conflicts;
        }
        let selection = self.select(&overrides(&object), &new);
        let write = Write { new, change: &change, meter, old_meter: &old_meter, second_meter };
        let mut decision = self.judge(&write, &selection);
        if matches!(reservations, Reservations::On(_)) && write.may_add_claims() {
            decision.guarded = write.guarded(&selection);
            decision.old_claimant = old_claimant().cloned();
        }
        Decision { claimant: write.new.claimant, ..decision }
    }

    fn context<'a>(
        &'a self,
        circumstances: Circumstances<'a>,
        object: &'a Object<'a>,
        classes: &'a Classes,
        is_as_stored: bool,
    ) -> Context<'a> {
        let served = Served::new(object, self.setup(classes));
        let mut reading = served.read();
        if is_as_stored {
            reading.drop_what_is_not_held();
        }
        Context::new(circumstances, served, reading)
    }

    fn judge(&self, write: &Write, selection: &Selection) -> Decision {
        let (mut decision, mut excess, is_solver) = (Decision::default(), None, write.new.is_solver);
        // Most rules find nothing, and leave it as it is for the next.
        let mut report = Report::default();
        let mut run = |id: &dyn Fn() -> Cow<'static, str>, about: &About, groups: &[Configured]| {
            // The rule runs once for each group of hosts, unless all have the same settings for it.
            let is_uniform = groups[1..].iter().all(|(_, setting)| setting.layers == groups[0].1.layers);
            for (group, (check, setting)) in groups.iter().enumerate().take(if is_uniform { 1 } else { groups.len() }) {
                if setting.mode == Mode::Ignore || !work::weigh(0) {
                    continue;
                }
                report.only = selection.groups.clone().filter(|_| !is_uniform).map(|groups| (groups, group));
                write.meter.run(|| check.add_to(&write.new, &mut report));
                if !report.is_empty() {
                    decision.add(id, setting, write.set_old_apart(std::mem::take(&mut report), about, *check));
                }
            }
            if let Some(work) = write.meter.over_budget().filter(|_| !write.changes_nothing()) {
                excess.get_or_insert_with(|| self.over_budget(work, &id()));
            }
        };
        let mut groups: Vec<Configured> = Vec::new();
        for (index, (about, ..)) in selection.settings[0].rules.iter().enumerate() {
            groups.clear();
            groups.extend(selection.settings.iter().map(|all| (&*all.rules[index].1, &all.rules[index].2)));
            if !(is_solver && about.group == Group::Convention) {
                run(&|| about.id.into(), about, &groups);
            }
        }
        for (index, rule) in self.house_rules.iter().enumerate() {
            groups.clear();
            groups.extend(selection.settings.iter().map(|all| (rule as &dyn Check, &all.house_rules[index])));
            if !is_solver || rule.include_acme_solver {
                run(&|| rule.id.clone().into(), &rule.about, &groups);
            }
        }
        drop_echoes(&mut decision.findings);
        decision.findings.splice(..0, excess);
        decision
    }

    pub(super) fn circumstances<'a>(&'a self, subject: &Subject<'a>, facts: &'a RwLock<Facts>) -> Circumstances<'a> {
        Circumstances {
            namespace: subject.namespace,
            origin: subject.origin,
            old: subject.old,
            sent_as: subject.sent_as.ingress_version,
            nginx_prefix: self.nginx_prefix(),
            is_solver: false,
            facts,
            table: &self.hosts,
        }
    }
}

impl Change<'_> {
    fn old_claimant(&self) -> Option<&Claimant> {
        match self {
            Change::Update(old) => Some(&old.claimant),
            Change::Create | Change::Nothing => None,
        }
    }
}

impl Write<'_, '_> {
    fn changes_nothing(&self) -> bool {
        matches!((self.change)(), Change::Nothing)
    }

    /// An update carries the resourceVersion of the object that it replaces, and the index has usually read that one.
    fn may_add_claims(&self) -> bool {
        let Context { claimant, object, .. } = &self.new;
        let revision = Revision::new(object.metadata.uid(), object.metadata.resource_version());
        let is_known_to_add_none = self.new.ask(|view| {
            view.facts
                .index
                .at_revision(ObjectId::from(claimant), revision)
                .is_some_and(|old| old.holds_the_same_as(claimant))
        });
        !is_known_to_add_none && !self.changes_nothing()
    }

    /// Sets those of one rule's findings apart that the stored object had too.
    fn set_old_apart(&self, report: Report, about: &About, check: &(dyn Check + 'static)) -> Report {
        match (self.change)() {
            Change::Create => report,
            Change::Nothing => report.all_old(),
            Change::Update(old) if self.renews(about, old) => report,
            Change::Update(old) => {
                let stored = self.old_meter.run(|| check.fill(old, Report::default()));
                let mut excusing = Report::after(stored);
                excusing.only = report.only;
                self.second_meter.run(|| check.fill(&self.new, excusing))
            }
        }
    }

    /// What the ledger is to enforce.
    fn guarded(&self, selection: &Selection) -> Vec<Guarded> {
        let of_rule = |index: usize| {
            let about = selection.settings[0].rules[index].0;
            let guard = about.guards?;
            let setting_in = |group: usize| &selection.settings[group].rules[index].2;
            let strictest = (0..selection.settings.len()).map(setting_in).max_by_key(|one| one.uncapped_mode)?;
            let Setting { mode, uncapped_mode, .. } = *strictest;
            let mut excused = Vec::new();
            if let Some(of_hosts) = &selection.groups {
                let hosts = self.new.claimant.hosts().map(|claim| claim.host.clone()).chain(["".into()]);
                excused.extend(hosts.filter(|host: &Arc<str>| setting_in(of_hosts.of_host(host)).mode < mode));
            }
            (mode != Mode::Ignore).then_some(Guarded { guard, rule: about.id, mode, uncapped_mode, excused })
        };
        (0..selection.settings[0].rules.len()).filter_map(of_rule).collect()
    }

    /// Whether an offence that the stored object had now does more harm than it did.
    fn renews(&self, about: &About, old: &Context) -> bool {
        let new = &self.new;
        let both_classes = |cx: &Context| {
            cx.object.ingress.as_ref().map(|ingress| ingress.classes().map(|both| both.map(str::to_owned)))
        };
        let adds_host = || {
            let mut written = new.reading.mentions.iter().filter(|one| one.role.holds() && !one.role.is_implied());
            written.any(|mention| {
                old.claimant.claim(&mention.name).is_none() && new.claimant.claim(&mention.name).is_some()
            })
        };
        let adds_route =
            || new.claimant.claims_added_since(Some(&old.claimant)).iter().any(|claim| !claim.host.is_empty());
        about.renewed_by_any_change
            || new.claimant.class != old.claimant.class
            || both_classes(new) != both_classes(old)
            || (about.group == Group::Safety && adds_host())
            || (about.renewed_by_routes && adds_route())
    }
}

impl Decision {
    fn add(&mut self, rule: impl Fn() -> Cow<'static, str>, setting: &Setting, report: Report) {
        for (offences, existing) in [(report.new, false), (report.old, true)] {
            let [mode, uncapped_mode] =
                [setting.mode, setting.uncapped_mode].map(|mode| if existing { mode.min(Mode::Warn) } else { mode });
            self.omitted[mode as usize] += offences.omitted;
            for Violation { field, host, loss, message, mut help } in offences.kept {
                help.extend(setting.help.iter().flat_map(|own| [" ", own]));
                let (rule, changed_by) = (rule(), setting.changed_by.clone());
                self.findings.push(Finding {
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
                });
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
            .filter(|first| first.rule == first_rule && first.uncapped_mode >= finding.uncapped_mode)
            .any(|first| first.field.starts_with(&finding.field) || finding.field.starts_with(&first.field))
    };
    let mut echoes = findings.iter().map(is_echo).collect::<Vec<_>>().into_iter();
    findings.retain(|_| echoes.next() == Some(false));
}
