//! The report as a compiler would write it. The stream drops the colour where it is no terminal.

use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::renderer::{DEFAULT_ERROR_STYLE, DEFAULT_NOTE_STYLE};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Located, Report, Severity, Verdict, table};
use crate::text::{Plain, clip, count};

/// How many bytes of a line are shown on each side of a value. A file of JSON may be one line.
const CONTEXT: usize = 160;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let renderer = Renderer::styled();
    for verdict in report.results.iter().filter(|_| report.survey.as_ref().is_none_or(|survey| !survey.is_summary)) {
        for located in &verdict.findings {
            writeln!(out, "{}\n", renderer.render(&[diagnostic(verdict, located)]))?;
        }
        if verdict.omitted > 0 {
            writeln!(out, "{verdict} has {} besides.\n", count(verdict.omitted, "finding"))?;
        }
    }
    if let Some(survey) = &report.survey {
        table::write(report, survey, out)?;
    }
    report.migration.iter().try_for_each(|migration| migration.write(out))?;
    writeln!(out, "{}", report.summary())
}

pub fn write_problems(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let kinds = [("error", DEFAULT_ERROR_STYLE, &report.errors), ("note", DEFAULT_NOTE_STYLE, &report.notes)];
    for (label, style, problems) in kinds {
        problems.iter().try_for_each(|problem| writeln!(out, "{style}{label}{style:#}: {problem}"))?;
    }
    Ok(())
}

fn diagnostic<'a>(verdict: &'a Verdict, located: &'a Located) -> Group<'a> {
    let finding = &located.finding;
    let level = match located.severity() {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group = Group::with_title(level.primary_title(&*finding.message).id(&*finding.rule));
    let subject = format!("{} of {verdict}", finding.field);
    if let Some(((source, _), span)) = verdict.origin.as_ref().zip(located.span) {
        let at = span.position();
        let (line, value) = excerpt(&source.text, span.bytes());
        let is_cut = line[..value.start].chars().count() + 1 != at.column;
        let path = Plain(&source.name).to_string();
        let snippet = Snippet::source(line).line_start(at.line).annotation(AnnotationKind::Primary.span(value));
        // The renderer would count the column from the cut.
        group = if is_cut {
            group.element(Origin::path(path).line(at.line).char_column(at.column)).element(snippet)
        } else {
            group.element(snippet.path(path))
        };
        group = group.element(Level::NOTE.with_name("field").message(subject));
        let template = verdict.template().map(|template| Plain(template).to_string());
        group = group.elements(template.map(|template| Level::NOTE.with_name("template").message(template)));
    } else {
        group = group.element(Origin::path(subject));
    }
    let existing = finding
        .existing
        .then(|| Level::NOTE.message(format!("the stored {} has this too, so it cannot deny", verdict.kind.name)));
    group.elements(existing).elements((!finding.help.is_empty()).then(|| Level::HELP.message(&*finding.help)))
}

/// The first line of the value at `bytes` with what stands around it, and the value's place in that.
fn excerpt(text: &str, bytes: Range<usize>) -> (String, Range<usize>) {
    let is_break = ['\n', '\r'];
    let before = &text[text.ceil_char_boundary(bytes.start.saturating_sub(CONTEXT))..bytes.start];
    let onward = clip(&text[bytes.start..], 2 * CONTEXT).split(is_break).next().unwrap_or_default().trim_end();
    let (value, after) = onward.split_at(bytes.len().min(onward.len()));

    let shown = |part: &str| part.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}");
    let mut line = shown(before.rsplit(is_break).next().unwrap_or_default());
    let start = line.len();
    line += &shown(value);
    let value = start..line.len();
    (line + &shown(after), value)
}
