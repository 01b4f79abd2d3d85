//! Numbers the records of one process, so that a reader can tell when one is missing.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use prometheus_client::metrics::counter::Counter;
use serde::Serialize;

use super::sink::Sink;

/// A record that has no number yet.
pub struct Unnumbered(Vec<u8>);

impl Unnumbered {
    pub fn new(record: &impl Serialize) -> Unnumbered {
        let mut json = Vec::with_capacity(1024);
        serde_json::to_writer(&mut json, record).expect("every key is a string");
        Unnumbered(json)
    }

    pub fn bytes(&self) -> usize {
        self.0.capacity()
    }
}

pub struct Log {
    sink: Sink,
    /// What every record has between its own keys and its number.
    before_number: String,
    next_number: AtomicU64,
    failures: Counter,
}

impl Log {
    /// Needs the runtime.
    pub fn open(target: &Path, failures: Counter) -> anyhow::Result<Log> {
        // A pod keeps its name when its container restarts.
        let replica = format!("{}-{:08x}", rustix::system::uname().nodename().to_string_lossy(), fastrand::u32(..));
        let before_number = format!(r#","replica":{},"sequence":"#, serde_json::Value::from(replica));
        Ok(Log { sink: Sink::open(target)?, before_number, next_number: 1.into(), failures })
    }

    /// A record that cannot be written has still used its number.
    pub async fn write(&self, Unnumbered(mut line): Unnumbered) -> io::Result<()> {
        line.pop();
        line.extend_from_slice(self.before_number.as_bytes());
        writeln!(line, "{}}}", self.next_number.fetch_add(1, Ordering::Relaxed))?;
        self.sink.write(&line).await.inspect_err(|error| self.report_loss(error))
    }

    /// Stands for a record that will not be written.
    pub fn lose(&self, cause: &str) {
        self.next_number.fetch_add(1, Ordering::Relaxed);
        self.report_loss(cause);
    }

    fn report_loss(&self, cause: impl Display) {
        let lost = self.failures.inc() + 1;
        if lost.is_power_of_two() || lost.is_multiple_of(1024) {
            tracing::error!("cannot write to the audit log: {cause} ({lost} lost so far)");
        }
    }
}
