//! The flags of `audit` that select records.

use std::convert::Infallible;

use jiff::{Timestamp, civil::Date, tz::TimeZone};

use super::read::Record;
use crate::glob::Globs;
use crate::kinds::KINDS;
use crate::model::names;
use crate::text;

#[derive(clap::Args)]
pub struct Filter {
    /// Only calls at or after a time (2027-03-01T12:00:00Z), a UTC date, or this long ago (90m, 7d)
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    pub since: Option<Timestamp>,
    /// Only calls before a time, a UTC date, or this long ago
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    pub until: Option<Timestamp>,
    /// Only calls about this namespace; may be repeated
    #[arg(short, long)]
    namespace: Vec<String>,
    /// Only calls about this kind, such as HTTPRoute; may be repeated
    #[arg(long, value_parser = kind)]
    kind: Vec<String>,
    /// Only calls about an object of this name; may be repeated
    #[arg(long)]
    name: Vec<String>,
    /// Only calls about an object that has or loses this host, or one that this glob matches; may be repeated
    #[arg(long, value_parser = host)]
    host: Vec<Globs>,
    /// Only calls by this user; may be repeated
    #[arg(long)]
    user: Vec<String>,
    /// Only calls with a finding of this rule; may be repeated
    #[arg(long)]
    pub rule: Vec<String>,
    /// Only calls with this verdict
    #[arg(long, value_enum)]
    verdict: Option<Verdict>,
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
    pub fn wants(&self, call: &Record) -> bool {
        self.wants_time(call.time) && self.wants_object(call) && self.wants_call(call)
    }

    pub fn wants_time(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time < until)
    }

    pub fn wants_object(&self, record: &Record) -> bool {
        self.wants_name(record) && (self.host.is_empty() || record.all_hosts().any(|host| self.wants_host(host)))
    }

    /// Whether the record is passed over only because its lists of hosts are cut short, if at all.
    pub fn may_want_an_omitted_host(&self, record: &Record) -> bool {
        record.omitted_hosts + record.omitted_removed_hosts > 0
            && self.wants_time(record.time)
            && self.wants_name(record)
            && !self.wants_object(record)
    }

    /// Whether `--host` names it.
    pub fn wants_host(&self, host: &str) -> bool {
        self.host.iter().any(|glob| glob.matches(host))
    }

    fn wants_name(&self, record: &Record) -> bool {
        is_among(&self.namespace, record.namespace.as_deref())
            && is_among(&self.kind, Some(&record.kind))
            && is_among(&self.name, record.name.as_deref())
    }

    pub fn wants_call(&self, call: &Record) -> bool {
        is_among(&self.user, call.user.as_deref())
            && (self.rule.is_empty() || call.findings.iter().any(|finding| self.rule.contains(&finding.rule)))
            && self.verdict.is_none_or(|verdict| match verdict {
                Verdict::Allowed => call.is_allowed(),
                Verdict::Warned => call.is_allowed() && call.findings.iter().any(|finding| finding.mode == "warn"),
                Verdict::Denied => !call.is_allowed(),
            })
    }

    /// Whether it takes a change that no review saw.
    pub fn wants_no_call(&self) -> bool {
        self.user.is_empty() && self.rule.is_empty() && self.verdict.is_none()
    }
}
