//! `audit`: filters and summarises audit logs.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use jiff::{Timestamp, civil::Date, tz::TimeZone};

use crate::audit::read::{Line, Record, next_line};
use crate::audit::summary::Summary;
use crate::audit::table::Calls;
use crate::glob::Globs;
use crate::kinds::KINDS;
use crate::model::names;
use crate::text::{self, Plain, Quoted, count, nearest};

#[derive(clap::Args)]
pub struct Args {
    /// Audit logs, or - for standard input, such as the output of `kubectl logs`
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    filter: Filter,
    /// What to print
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// Short for --format summary
    #[arg(long, conflicts_with = "format")]
    summary: bool,
}

#[derive(clap::Args)]
struct Filter {
    /// Only calls at or after a time (2027-03-01T12:00:00Z), a UTC date, or this long ago (90m, 7d)
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<Timestamp>,
    /// Only calls before a time, a UTC date, or this long ago
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    until: Option<Timestamp>,
    /// Only calls about this namespace; may be repeated
    #[arg(short, long)]
    namespace: Vec<String>,
    /// Only calls about this kind, such as HTTPRoute; may be repeated
    #[arg(long, value_parser = kind)]
    kind: Vec<String>,
    /// Only calls about an object of this name; may be repeated
    #[arg(long)]
    name: Vec<String>,
    /// Only calls about an object with this host, or one that this glob matches; may be repeated
    #[arg(long, value_parser = host)]
    host: Vec<Globs>,
    /// Only calls by this user; may be repeated
    #[arg(long)]
    user: Vec<String>,
    /// Only calls with a finding of this rule; may be repeated
    #[arg(long)]
    rule: Vec<String>,
    /// Only calls with this verdict
    #[arg(long, value_enum)]
    verdict: Option<Verdict>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// One row a call
    Table,
    /// The records, unchanged, one a line
    Json,
    /// What lifting maxMode would refuse. With --rule, what that rule would in deny mode
    Summary,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Verdict {
    /// Allowed, with or without warnings
    #[value(alias = "allow")]
    Allowed,
    /// Allowed with a warning
    #[value(alias = "warn")]
    Warned,
    /// Denied
    #[value(alias = "deny")]
    Denied,
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let ago = || Timestamp::now().checked_sub(humantime::parse_duration(text).ok()?).ok();
    let midnight = || Some(Date::strptime("%F", text).ok()?.to_zoned(TimeZone::UTC).ok()?.timestamp());
    let moment = text.parse().ok().or_else(midnight).or_else(ago);
    moment.ok_or("expected a time with its zone (2027-03-01T12:00:00Z), a date (2027-03-01) or a duration (90m, 7d)")
}

/// In any case, as kubectl takes it. A mistyped kind must not read as "no such calls".
fn kind(text: &str) -> Result<String, String> {
    let names = || KINDS.iter().map(|kind| kind.name);
    let found = names().find(|name| name.eq_ignore_ascii_case(text));
    found.map(str::to_owned).ok_or_else(|| format!("expected {}", text::list(names(), "or")))
}

fn host(text: &str) -> Result<Globs, Infallible> {
    Ok(vec![names::canonical_host(text).into_owned()].into())
}

fn is_among(wanted: &[String], value: Option<&str>) -> bool {
    wanted.is_empty() || wanted.iter().any(|wanted| value == Some(wanted))
}

impl Filter {
    fn matches(&self, record: &Record) -> bool {
        self.since.is_none_or(|since| since <= record.time)
            && self.until.is_none_or(|until| record.time < until)
            && is_among(&self.namespace, record.namespace.as_deref())
            && is_among(&self.kind, Some(&record.kind))
            && is_among(&self.name, record.name.as_deref())
            && (self.host.is_empty() || record.hosts.iter().any(|host| self.host.iter().any(|glob| glob.matches(host))))
            && is_among(&self.user, record.user.as_deref())
            && (self.rule.is_empty() || record.findings.iter().any(|finding| self.rule.contains(&finding.rule)))
            && self.verdict.is_none_or(|verdict| match verdict {
                Verdict::Allowed => record.allowed,
                Verdict::Warned => record.allowed && record.findings.iter().any(|finding| finding.mode == "warn"),
                Verdict::Denied => !record.allowed,
            })
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if let (Some(since), Some(until)) = (args.filter.since, args.filter.until) {
        ensure!(since < until, "--since ({since:.0}) must be earlier than --until ({until:.0})");
    }
    let mut report = Report {
        format: if args.summary { Format::Summary } else { args.format },
        summary: Summary::new(args.filter.rule.clone()),
        filter: args.filter,
        out: BufWriter::new(io::stdout().lock()),
        calls: Calls::default(),
        seen: Seen::default(),
    };
    match args.paths.iter().try_for_each(|path| report.read(path)).and_then(|()| report.finish()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot write the report"),
        _ => Ok(ExitCode::from(if report.seen.unreadable { 2 } else { 0 })),
    }
}

struct Report {
    format: Format,
    filter: Filter,
    out: BufWriter<io::StdoutLock<'static>>,
    calls: Calls,
    summary: Summary,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    records: usize,
    matches: usize,
    torn: usize,
    rules: BTreeSet<String>,
    unreadable: bool,
}

impl Report {
    /// Fails only when the output does: a bad input does not stop the others.
    fn read(&mut self, path: &Path) -> io::Result<()> {
        let input: Box<dyn Read> = match (path != "-").then(|| File::open(path)) {
            None => Box::new(io::stdin()),
            Some(Ok(file)) => Box::new(file),
            Some(Err(error)) => return self.unreadable(path, &error),
        };
        let (mut input, mut buffer) = (BufReader::with_capacity(1 << 16, input), Vec::new());
        loop {
            // The next read may wait, as on `kubectl logs --follow`.
            if !input.buffer().contains(&b'\n') {
                self.out.flush()?;
            }
            match next_line(&mut input, &mut buffer) {
                Ok(Some(Line::Record(record, json))) => self.add(*record, json)?,
                Ok(Some(Line::Torn)) => self.seen.torn += 1,
                Ok(Some(Line::Other)) => {}
                Ok(None) => return Ok(()),
                Err(error) => return self.unreadable(path, &error),
            }
        }
    }

    fn unreadable(&mut self, path: &Path, error: &io::Error) -> io::Result<()> {
        self.seen.unreadable = true;
        writeln!(io::stderr(), "error: cannot read {}: {error}", Plain(&path.to_string_lossy()))
    }

    fn add(&mut self, record: Record, json: &str) -> io::Result<()> {
        self.seen.records += 1;
        if self.filter.matches(&record) {
            self.seen.matches += 1;
            match self.format {
                Format::Table => self.calls.print(&mut self.out, &record)?,
                Format::Json => writeln!(self.out, "{json}")?,
                Format::Summary => self.summary.add(&record),
            }
        }
        self.seen.rules.extend(record.findings.into_iter().map(|finding| finding.rule));
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        if self.format == Format::Summary {
            self.summary.print(&mut self.out)?;
        }
        self.out.flush()?;
        let (seen, mut notes) = (&self.seen, io::stderr());
        if let Some(note) = self.summary.note() {
            writeln!(notes, "note: {note}")?;
        }
        if seen.torn > 0 {
            writeln!(notes, "Passed over {}.", count(seen.torn, "torn record"))?;
        }
        if seen.records == 0 {
            return writeln!(notes, "Found no audit records.");
        }
        if seen.matches == 0 {
            writeln!(notes, "Read {}, and none matches.", count(seen.records, "record"))?;
        }
        // A mistyped rule must not read as "nobody would be denied".
        for rule in self.filter.rule.iter().filter(|rule| !seen.rules.contains(*rule)) {
            let near = nearest(rule, seen.rules.iter().map(String::as_str));
            let hint = near.map(|near| format!(" Did you mean {}?", Quoted(near))).unwrap_or_default();
            writeln!(notes, "No record has a finding of rule {}.{hint}", Quoted(rule))?;
        }
        Ok(())
    }
}
