//! Numbers the records of one process, so that a reader can tell when one is missing.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use prometheus_client::metrics::counter::Counter;

use super::draft::Draft;
use super::sink::Sink;

pub struct Log {
    sink: Sink,
    replica: String,
    next_number: AtomicU64,
    failures: Counter,
}

impl Log {
    /// Needs the runtime.
    pub fn open(target: &Path, failures: Counter) -> anyhow::Result<Log> {
        // A pod keeps its name when its container restarts.
        let replica = format!("{}-{:08x}", rustix::system::uname().nodename().to_string_lossy(), fastrand::u32(..));
        Ok(Log { sink: Sink::open(target)?, replica, next_number: 1.into(), failures })
    }

    /// A record that cannot be written has still used its number.
    pub async fn write(&self, mut record: Draft) -> io::Result<()> {
        record.text("replica", &self.replica);
        record.value("sequence", self.next_number.fetch_add(1, Ordering::Relaxed));
        let line = record.into_line();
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
