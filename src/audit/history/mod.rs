//! One line for each stored change, from the records of all replicas in any order.
//!
//! A stored record says what has changed, and a call's record says who asked for it. Logs can be large, so all that is
//! kept of a record is a few numbers, and texts are kept once.

mod calls;
mod changes;
mod print;
mod texts;

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::coverage::{Coverage, Period};
use super::filter::Filter;
use super::read::Record;
use crate::admission::Operation;
use crate::text::digest;
use calls::Call;
use changes::Witness;
pub use print::{print_json, print_table};
use texts::{Detail, Text, Texts};

/// A watch that has gone silent is noticed within this.
const SILENCE: SignedDuration = SignedDuration::from_secs(70);

#[derive(Clone, Copy, PartialEq)]
enum Basis {
    Watched,
    /// It may be the sum of several writes.
    Listed,
    /// No replica has recorded whether it was stored.
    Admitted,
}

pub struct Line {
    time: Timestamp,
    basis: Basis,
    operation: Operation,
    /// `None` if no review saw it.
    user: Option<Text>,
    resource_version: Option<u64>,
    detail: Detail,
}

#[derive(Default)]
pub struct History {
    texts: Texts,
    calls: Vec<Call>,
    witnesses: Vec<Witness>,
    has_stored_records: bool,
    /// Records that `--host` passed over, though they do not list all of their hosts.
    undecided: usize,
}

fn name_of(record: &Record) -> u64 {
    digest((&record.kind, &record.namespace, &record.name))
}

/// Whether its write would be a line of the history.
fn may_change(call: &Record, operation: Operation) -> bool {
    match call.sequence.filter(|_| call.error.is_none()) {
        Some(_) => operation == Operation::Create || call.checksum.is_some(),
        None => call.sub_resource.as_deref().is_none_or(str::is_empty),
    }
}

impl History {
    pub fn add(&mut self, record: &Record, filter: &Filter) {
        let operation = Operation::named(record.operation.as_deref().unwrap_or_default());
        let is_stored = record.phase == "stored";
        let is_admitted = record.phase == "validate" && record.is_allowed() && record.dry_run != Some(true);
        if operation == Operation::Other || !(is_stored || is_admitted) {
            return;
        }
        self.has_stored_records |= is_stored;
        let is_change = is_stored || may_change(record, operation);
        self.undecided += usize::from(is_change && filter.may_want_an_omitted_host(record));
        let detail = (is_change && filter.wants_object(record)).then(|| self.texts.detail(record));
        if is_stored {
            self.witnesses.push(Witness::new(record, operation, detail, &mut self.texts));
        } else {
            self.calls.push(Call::new(record, operation, filter.wants_call(record), detail, &mut self.texts));
        }
    }

    /// In the order of time.
    pub fn lines(&mut self, filter: &Filter, coverage: &Coverage) -> Vec<Line> {
        calls::sort(&mut self.calls);
        let (mut lines, mut is_joined) = (Vec::new(), vec![false; self.calls.len()]);
        for change in changes::of(&mut self.witnesses) {
            let cause = calls::cause_of(&change, &self.calls);
            cause.inspect(|at| is_joined[*at] = true);
            let (first, call) = (&change.witnesses[0], cause.map(|at| &self.calls[at]));
            let Some(detail) = first.detail.filter(|_| call.map_or(filter.wants_no_call(), |call| call.is_wanted))
            else {
                continue;
            };
            // A replica cannot say what has changed in an object of which it kept no copy.
            let others = change.witnesses.iter().map(|one| one.detail).chain(call.map(|call| call.detail));
            lines.push(Line {
                time: first.time,
                basis: if first.is_listed { Basis::Listed } else { Basis::Watched },
                operation: change.operation,
                user: call.map(|call| call.user),
                resource_version: first.resource_version(),
                detail: others.flatten().fold(detail, Detail::completed_by),
            });
        }

        let mut uncovered = HashMap::new();
        let mut may_have_been_missed = |call: &Call| {
            let of_kind = || coverage.uncovered(Timestamp::MIN..Timestamp::MAX, Some(self.texts.get(call.kind)));
            let periods: &Vec<_> = uncovered.entry(call.kind).or_insert_with(of_kind);
            let next = periods.get(periods.partition_point(|period| period.end <= call.time));
            // A watch may have been behind just before such a period. The last one is only the end of the logs.
            let margin = |period: &Period| if period.end == Timestamp::MAX { SignedDuration::ZERO } else { SILENCE };
            !self.has_stored_records
                || next.is_some_and(|period| period.start.duration_since(call.time) < margin(period))
        };
        let unjoined = self.calls.iter().zip(is_joined).filter(|(_, is_joined)| !is_joined).map(|(call, _)| call);
        lines.extend(unjoined.filter(|call| call.is_wanted && may_have_been_missed(call)).filter_map(|call| {
            let Call { time, operation, user, .. } = *call;
            Some(Line {
                time,
                basis: Basis::Admitted,
                operation,
                user: Some(user),
                resource_version: None,
                detail: call.detail?,
            })
        }));
        lines.retain(|line| filter.wants_time(line.time));
        lines.sort_unstable_by_key(|line| (line.time, line.resource_version));
        lines
    }

    /// What the reader must know about `lines`.
    pub fn notes(&self, lines: &[Line]) -> Vec<String> {
        let mut notes = Vec::new();
        let admitted = lines.iter().filter(|line| line.basis == Basis::Admitted).count();
        if !self.has_stored_records {
            notes.push("the logs have no stored records (see --audit-stored), so these are admitted calls, which may not have been stored".into());
        } else if admitted > 0 {
            let calls = crate::text::count(admitted, "admitted call");
            notes.push(format!("no replica was watching at the time of {calls}, which may not have been stored"));
        }
        if self.undecided > 0 {
            let records = crate::text::count(self.undecided, "record");
            notes.push(format!("--host may have missed a change: the list of hosts is cut short in {records}"));
        }
        notes
    }
}
