//! `audit`: filters, summarises and verifies audit logs.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};

use crate::audit::coverage::Coverage;
use crate::audit::filter::Filter;
use crate::audit::history::{self, History};
use crate::audit::lines::{Line, Lines};
use crate::audit::read::Record;
use crate::audit::summary::Summary;
use crate::audit::table::Calls;
use crate::text::{Plain, Quoted, count, nearest};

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
    /// Print one line for each stored change: when, who, which object, and what changed
    #[arg(long, conflicts_with = "summary")]
    history: bool,
    /// Report missing records, and periods that no replica covered. Exits with 1 for either
    #[arg(long, conflicts_with_all = ["history", "summary", "format", "namespace", "kind", "name", "host", "user", "rule", "verdict"])]
    verify: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// One row a call
    Table,
    /// The table, with each call's host and first finding
    Wide,
    /// The records, unchanged, one a line. With --history, one change a line
    Json,
    /// What lifting maxMode would refuse. With --rule, what that rule would in deny mode
    Summary,
}

enum Output {
    Calls(Calls),
    Records,
    Summary(Summary),
    History(History, Format),
    Verification,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if let (Some(since), Some(until)) = (args.filter.since, args.filter.until) {
        ensure!(since < until, "--since ({since:.0}) must be earlier than --until ({until:.0})");
    }
    let output = match if args.summary { Format::Summary } else { args.format } {
        _ if args.verify => Output::Verification,
        format @ (Format::Table | Format::Json) if args.history => Output::History(History::default(), format),
        _ if args.history => bail!("--history takes --format table or json"),
        format @ (Format::Table | Format::Wide) => Output::Calls(Calls::new(format == Format::Wide)),
        Format::Json => Output::Records,
        Format::Summary => Output::Summary(Summary::new(args.filter.rule.clone())),
    };
    let out = BufWriter::new(io::stdout().lock());
    let mut report = Report { output, filter: args.filter, out, coverage: Coverage::default(), seen: Seen::default() };
    match args.paths.iter().try_for_each(|path| report.read(path)).and_then(|()| report.finish()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot write the report"),
        _ if report.seen.unreadable => Ok(ExitCode::from(2)),
        _ => Ok(ExitCode::from(u8::from(args.verify && !report.seen.is_verified))),
    }
}

struct Report {
    output: Output,
    filter: Filter,
    out: BufWriter<io::StdoutLock<'static>>,
    coverage: Coverage,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    records: usize,
    matches: usize,
    torn: usize,
    rules: BTreeSet<String>,
    unreadable: bool,
    is_verified: bool,
}

impl Report {
    /// Fails only when the output does: a bad input does not stop the others.
    fn read(&mut self, path: &Path) -> io::Result<()> {
        let input: io::Result<Box<dyn Read>> =
            if path == "-" { Ok(Box::new(io::stdin())) } else { File::open(path).map(|file| Box::new(file) as _) };
        let mut lines = match input.and_then(Lines::new) {
            Ok(lines) => lines,
            Err(error) => return self.unreadable(path, &error),
        };
        loop {
            if lines.may_wait() {
                self.out.flush()?;
            }
            match lines.next() {
                Ok(Line::Record((record, json))) => self.add(*record, &json)?,
                Ok(Line::Other) => {}
                Ok(Line::End) => break,
                Err(error) => break self.unreadable(path, &error)?,
            }
        }
        self.seen.torn += lines.torn;
        Ok(())
    }

    fn unreadable(&mut self, path: &Path, error: &io::Error) -> io::Result<()> {
        self.seen.unreadable = true;
        writeln!(io::stderr(), "error: cannot read {}: {error}", Plain(&path.to_string_lossy()))
    }

    fn add(&mut self, record: Record, json: &str) -> io::Result<()> {
        match &mut self.output {
            Output::Verification => self.coverage.add(&record),
            Output::History(history, _) => {
                self.coverage.add(&record);
                history.add(&record, &self.filter);
            }
            _ if !record.is_call() => return Ok(()),
            _ if !self.filter.wants(&record) => {}
            of_calls => {
                self.seen.matches += 1;
                match of_calls {
                    Output::Calls(calls) => calls.print(&mut self.out, &record, &self.filter)?,
                    Output::Summary(summary) => summary.add(&record),
                    _ => writeln!(self.out, "{json}")?,
                }
            }
        }
        self.seen.records += 1;
        self.seen.rules.extend(record.findings.into_iter().map(|finding| finding.rule));
        Ok(())
    }

    /// Prints what needs all records, and returns the notes on it.
    fn conclude(&mut self) -> io::Result<Vec<String>> {
        let Report { output, filter, out, coverage, seen } = self;
        match output {
            Output::Calls(_) | Output::Records => Ok(Vec::new()),
            Output::Summary(summary) => summary.print(out).map(|()| Vec::from_iter(summary.note())),
            Output::Verification => {
                seen.matches = seen.records;
                seen.is_verified = coverage.print(filter.since, filter.until, out)?;
                Ok(Vec::new())
            }
            Output::History(history, format) => {
                let lines = history.lines(filter, coverage);
                seen.matches = lines.len();
                match format {
                    Format::Json => history::print_json(history, &lines, out)?,
                    _ => history::print_table(history, &lines, out)?,
                }
                let mut notes = history.notes(&lines);
                if !coverage.faults(filter.since, filter.until).is_empty() {
                    notes.push("changes may be missing; --verify says when".into());
                }
                Ok(notes)
            }
        }
    }

    fn finish(&mut self) -> io::Result<()> {
        let of_output = self.conclude()?;
        self.out.flush()?;
        let (seen, mut notes) = (&self.seen, io::stderr());
        for note in of_output.iter().filter(|_| seen.records > 0) {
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
