//! Is any record missing, and was some replica watching all the time?

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use super::journal::Event;
use super::read::Record;
use crate::text::{self, Plain, count};

/// Twice the time that a watching replica can go without a record.
const QUIET: SignedDuration = SignedDuration::from_mins(2);

pub type Period = Range<Timestamp>;

#[derive(Default)]
pub struct Coverage {
    replicas: BTreeMap<String, Replica>,
    unnumbered: usize,
}

#[derive(Default)]
struct Replica {
    /// Of consecutive numbers, by the first.
    runs: BTreeMap<u64, Run>,
    /// It ran with `--audit-stored`.
    is_watching: bool,
    start: Option<Timestamp>,
    has_stopped: bool,
    /// The end of each, by its kind and start. One that is open is recorded again and again.
    gaps: BTreeMap<(String, Timestamp), Timestamp>,
}

#[derive(Clone, Copy)]
struct Run {
    last: u64,
    earliest: Timestamp,
    latest: Timestamp,
}

impl Run {
    fn followed_by(self, next: Run) -> Run {
        Run { last: next.last, earliest: self.earliest.min(next.earliest), latest: self.latest.max(next.latest) }
    }
}

impl Replica {
    /// In any order, and any number of times.
    fn add(&mut self, number: u64, time: Timestamp) {
        let (mut first, mut run) = (number, Run { last: number, earliest: time, latest: time });
        match self.runs.range(..=number).next_back() {
            Some((_, before)) if before.last >= number => return,
            Some((from, before)) if before.last + 1 == number => (first, run) = (*from, before.followed_by(run)),
            _ => {}
        }
        let after = number.checked_add(1).and_then(|next| self.runs.remove(&next));
        self.runs.insert(first, after.map_or(run, |after| run.followed_by(after)));
    }

    fn first_number(&self) -> u64 {
        self.runs.keys().next().copied().unwrap_or(0)
    }

    /// From its first record to its last.
    fn life(&self) -> Period {
        let earliest = self.runs.values().map(|run| run.earliest).min().unwrap_or_default();
        earliest..self.runs.values().map(|run| run.latest).max().unwrap_or_default()
    }

    /// `None` if it never got as far as to watch.
    fn duty(&self) -> Option<Period> {
        let is_start_cut_off = self.is_watching && self.first_number() > 1;
        Some(self.start.or(is_start_cut_off.then(|| self.life().start))?..self.life().end)
    }

    fn covered(&self, kind: Option<&str>) -> Vec<Period> {
        let gaps = self.gaps.iter().filter(|((of, _), _)| Some(&**of) == kind).map(|((_, start), end)| *start..*end);
        self.duty().map(|duty| without(duty, &gaps.collect::<Vec<_>>())).unwrap_or_default()
    }

    /// Each as its numbers, and the period between the records around them. Those from before `start` may be gone.
    fn holes(&self, start: Timestamp) -> impl Iterator<Item = (Range<u64>, Period)> {
        let is_cut_short = self.is_watching && self.life().start.duration_since(start) > QUIET;
        let head = Some((1..self.first_number(), start..self.life().start));
        let neighbours = self.runs.values().zip(self.runs.iter().skip(1));
        let inner = neighbours.map(|(before, (first, after))| (before.last + 1..*first, before.latest..after.earliest));
        head.filter(|(numbers, _)| is_cut_short && !numbers.is_empty()).into_iter().chain(inner)
    }
}

/// What is left of `whole` without `parts`.
fn without(whole: Period, parts: &[Period]) -> Vec<Period> {
    let mut parts = parts.to_vec();
    parts.sort_by_key(|part| part.start);
    let (mut left, mut from) = (Vec::new(), whole.start);
    for part in parts {
        left.push(from..part.start.min(whole.end));
        from = from.max(part.end);
    }
    left.push(from..whole.end);
    left.retain(|period| !period.is_empty());
    left
}

impl Coverage {
    pub fn add(&mut self, record: &Record) {
        let Some((name, number)) = record.number() else { return self.unnumbered += 1 };
        let replica = self.replicas.entry(name.to_owned()).or_default();
        replica.add(number, record.time);
        replica.is_watching |= !record.is_call();
        match record.event {
            Some(Event::Start) => replica.start = Some(record.time),
            Some(Event::Stop) => replica.has_stopped = true,
            Some(Event::Gap) => {
                let end = replica.gaps.entry((record.kind.clone(), record.since.unwrap_or(record.time))).or_default();
                *end = record.time.max(*end);
            }
            _ => {}
        }
    }

    /// When the first replica began to watch.
    fn first_duty(&self) -> Option<Timestamp> {
        self.replicas.values().filter_map(Replica::duty).map(|duty| duty.start).min()
    }

    /// The one that was asked about, or else the whole of the logs.
    fn period(&self, since: Option<Timestamp>, until: Option<Timestamp>) -> Period {
        let lives = || self.replicas.values().map(Replica::life);
        let start = since.or(self.first_duty()).or(lives().map(|life| life.start).min());
        start.unwrap_or_default()..until.or(lives().map(|life| life.end).max()).unwrap_or_default()
    }

    /// The parts of `period` in which no replica was watching that kind, or else anything. In order.
    pub fn uncovered(&self, period: Period, kind: Option<&str>) -> Vec<Period> {
        without(period, &self.replicas.values().flat_map(|replica| replica.covered(kind)).collect::<Vec<_>>())
    }

    pub fn faults(&self, since: Option<Timestamp>, until: Option<Timestamp>) -> Vec<String> {
        let period = self.period(since, until);
        if period.end < period.start {
            return Vec::from_iter(
                (!self.replicas.is_empty()).then(|| "The logs have nothing from that period.".into()),
            );
        }
        let mut faults = Vec::new();
        for (name, replica) in &self.replicas {
            for (numbers, Range { start, end }) in replica.holes(period.start) {
                if since.is_some_and(|since| end < since) || until.is_some_and(|until| until <= start) {
                    continue;
                }
                let which = match numbers.end - numbers.start {
                    1 => format!("Record {} of {} is", numbers.start, Plain(name)),
                    _ => format!("Records {} to {} of {} are", numbers.start, numbers.end - 1, Plain(name)),
                };
                faults.push(format!("{which} missing, between {start:.3} and {end:.3}."));
            }
        }
        if self.first_duty().is_some() {
            faults.extend(self.lapses(period));
        }
        faults
    }

    fn lapses(&self, period: Period) -> Vec<String> {
        let of_all = self.uncovered(period.clone(), None);
        let words = |Range { start, end }: &Period| format!("No replica covered {start:.3} to {end:.3}");
        let mut lapses: Vec<_> = of_all.iter().map(|lapse| words(lapse) + ".").collect();
        let kinds: BTreeSet<_> =
            self.replicas.values().flat_map(|replica| replica.gaps.keys()).map(|(kind, _)| kind).collect();
        for kind in kinds {
            let own = self.uncovered(period.clone(), Some(kind)).into_iter().flat_map(|lapse| without(lapse, &of_all));
            lapses.extend(own.map(|lapse| format!("{}, for the kind {}.", words(&lapse), Plain(kind))));
        }
        lapses
    }

    /// Returns whether all is well.
    pub fn print(&self, since: Option<Timestamp>, until: Option<Timestamp>, out: &mut impl Write) -> io::Result<bool> {
        if self.replicas.is_empty() {
            writeln!(out, "Nothing can be verified: no record has a sequence number.")?;
            return Ok(false);
        }
        let mut replicas: Vec<_> = self.replicas.iter().collect();
        replicas.sort_by_key(|(_, replica)| replica.life().start);
        let rows = replicas.into_iter().map(|(name, replica)| row(name, replica)).collect();
        text::table(["REPLICA", "RECORDS", "FIRST", "LAST", "GAPS", "CLEAN-STOP"], rows, out)?;
        writeln!(out)?;
        if self.unnumbered > 0 {
            writeln!(out, "Not verified: {} of an older release, with no number.", count(self.unnumbered, "record"))?;
        }
        let faults = self.faults(since, until);
        faults.iter().try_for_each(|fault| writeln!(out, "{fault}"))?;
        match self.first_duty() {
            _ if !faults.is_empty() => {}
            None => {
                writeln!(out, "No record is missing. Only with --audit-stored do the logs say when a replica ran.")?
            }
            Some(_) => {
                let Range { start, end } = self.period(since, until);
                writeln!(out, "No record is missing, and some replica covered all of {start:.3} to {end:.3}.")?;
            }
        }
        Ok(faults.is_empty())
    }
}

fn row(name: &str, replica: &Replica) -> [String; 6] {
    let (life, last_number) = (replica.life(), replica.runs.values().next_back().map_or(0, |run| run.last));
    let if_known = |cell: String| if replica.is_watching { cell } else { "-".into() };
    [
        Plain(name).to_string(),
        format!("{} to {last_number}", replica.first_number()),
        format!("{:.0}", life.start),
        format!("{:.0}", life.end),
        if_known(replica.gaps.len().to_string()),
        if_known(if replica.has_stopped { "yes" } else { "no" }.into()),
    ]
}
