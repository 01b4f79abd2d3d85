//! GitHub Actions' workflow commands, which annotate the lines of a pull request.

use std::io::{self, Write};

use super::{Report, Severity};
use crate::yaml::Position;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for verdict in &report.results {
        for located in &verdict.findings {
            let level = match located.severity() {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Note => "notice",
            };
            let title = format!("ingress-guard {}", located.finding.rule);
            annotate(out, level, verdict.file(), located.position(), &title, &verdict.describe(located))?;
        }
    }
    for (level, problems) in [("error", &report.errors), ("notice", &report.notes)] {
        for problem in problems {
            annotate(out, level, problem.file.as_deref(), problem.position, "ingress-guard", &problem.message)?;
        }
    }
    writeln!(out, "{}", report.summary())
}

fn annotate(
    out: &mut dyn Write,
    level: &str,
    file: Option<&str>,
    position: Option<Position>,
    title: &str,
    message: &str,
) -> io::Result<()> {
    write!(out, "::{level} ")?;
    if let Some(file) = file {
        write!(out, "file={},", property(file))?;
    }
    if let Some(Position { line, column }) = position {
        write!(out, "line={line},col={column},")?;
    }
    writeln!(out, "title={}::{}", property(title), data(message))
}

fn data(text: &str) -> String {
    let escaped = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    escaped.replace(char::is_control, "\u{fffd}")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
