//! Hands whole lines to the kernel, on the caller's thread.
//!
//! A line first goes out in a [`batch`], with those of other calls that are ready. If that one write leaves any of it,
//! its caller goes on alone, for as long as [`PATIENCE`] allows.

mod batch;
mod rotation;
mod stream;
#[cfg(test)]
mod tests;

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};

use super::outlet::{Outlet, ends_mid_line};
use batch::Batcher;
use stream::{Progress, Stream};

/// How long a line waits for a slow reader.
const PATIENCE: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_millis(1);

pub struct Sink {
    stream: Arc<Mutex<Stream>>,
    batcher: Batcher,
}

impl Sink {
    /// Opens a file for appending, or standard output for `-`. Needs the runtime.
    pub fn open(target: &Path) -> anyhow::Result<Sink> {
        if target == Path::new("-") {
            let outlet =
                Outlet::inherit(io::stdout().as_fd()).context("cannot use standard output as the audit log")?;
            return Ok(Sink::new(outlet, false));
        }
        let outlet =
            Outlet::append(target).with_context(|| format!("cannot open the audit log {}", target.display()))?;
        let sink = Sink::new(outlet, ends_mid_line(target));
        tokio::spawn(rotation::follow(Arc::downgrade(&sink.stream), target.into(), signal(SignalKind::hangup())?));
        Ok(sink)
    }

    fn new(outlet: Outlet, mid_line: bool) -> Sink {
        Sink { stream: Arc::new(Mutex::new(Stream::new(outlet, mid_line))), batcher: Batcher::default() }
    }

    /// `line` ends in a newline. After `Ok`, all of it is with the kernel.
    pub async fn write(&self, line: &[u8]) -> io::Result<()> {
        match self.batcher.write(line, &self.stream).await {
            Progress::Sent => Ok(()),
            progress => self.write_alone(line, progress).await,
        }
    }

    async fn write_alone(&self, line: &[u8], mut progress: Progress) -> io::Result<()> {
        let began = Instant::now();
        loop {
            {
                let mut stream = self.stream.lock();
                let Err(error) = stream.advance(line, &mut progress) else { return Ok(()) };
                let may_wait =
                    error.kind() == ErrorKind::WouldBlock && !stream.is_stalled() && began.elapsed() < PATIENCE;
                if !may_wait {
                    return Err(stream.give_up(progress, error));
                }
            }
            tokio::time::sleep(RETRY).await;
        }
    }
}
