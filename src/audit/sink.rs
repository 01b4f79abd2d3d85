//! Hands whole lines to the kernel, on the caller's thread. Calls that are ready together share one write.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::task::Poll;
use std::time::{Duration, Instant};

use anyhow::Context;
use parking_lot::Mutex;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::outlet::{Outlet, PIPE_BUF, ends_mid_line};

/// How long a line waits for a slow reader.
const PATIENCE: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_millis(1);
const ROTATION_CHECK: Duration = Duration::from_millis(500);

pub struct Sink(Arc<Mutex<State>>);

struct State {
    outlet: Outlet,
    batch: Batch,
    /// The rest of a line that did not fit. Whoever comes next sends it first, so lines never interleave and a
    /// cancelled call tears nothing.
    rest: Vec<u8>,
    /// Counts the lines that were begun, to tell whose `rest` it is.
    begun: u64,
    /// The last byte written was not a line's end.
    mid_line: bool,
    health: Health,
}

/// Lines that wait for one write. It gets one try, and whatever that leaves is for each line's caller to send.
#[derive(Default)]
struct Batch {
    lines: Vec<u8>,
    outcome: Arc<OnceLock<Outcome>>,
}

struct Outcome {
    bytes_sent: usize,
    /// Of the line that the write ended in, if it ended in one.
    cut_line: Progress,
}

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Writable,
    /// A line ran out of patience, and the reader has made no room since. No other line waits meanwhile.
    Stalled,
    /// The file was deleted and no new one can be made: what is written to it would be lost.
    Deleted,
}

/// How far one caller's line has got.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    NothingSent,
    /// It is the line with this number in [`State::begun`], and its end was left in [`State::rest`].
    PartlySent(u64),
    Sent,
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
        tokio::spawn(follow_rotation(Arc::downgrade(&sink.0), target.into(), signal(SignalKind::hangup())?));
        Ok(sink)
    }

    fn new(outlet: Outlet, mid_line: bool) -> Sink {
        let state =
            State { outlet, batch: Batch::default(), rest: Vec::new(), begun: 0, mid_line, health: Health::Writable };
        Sink(Arc::new(Mutex::new(state)))
    }

    /// `line` ends in a newline. After `Ok`, all of it is with the kernel.
    pub async fn write(&self, line: &[u8]) -> io::Result<()> {
        match self.write_in_a_batch(line).await {
            Progress::Sent => Ok(()),
            progress => self.write_alone(line, progress).await,
        }
    }

    async fn write_in_a_batch(&self, line: &[u8]) -> Progress {
        let Some((place, outcome)) = self.0.lock().join_batch(line) else { return Progress::NothingSent };
        let_ready_tasks_run().await;
        let mut state = self.0.lock();
        if outcome.get().is_none() {
            state.send_batch();
        }
        let Outcome { bytes_sent, cut_line } = *outcome.get().expect("a batch has one once it is sent");
        if bytes_sent >= place.end {
            Progress::Sent
        } else if bytes_sent > place.start {
            cut_line
        } else {
            Progress::NothingSent
        }
    }

    async fn write_alone(&self, line: &[u8], mut progress: Progress) -> io::Result<()> {
        let mut waiting_since = None;
        loop {
            {
                let mut state = self.0.lock();
                let Err(error) = state.advance(line, &mut progress) else { return Ok(()) };
                let may_wait = error.kind() == ErrorKind::WouldBlock
                    && state.health != Health::Stalled
                    && waiting_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE;
                if !may_wait {
                    return Err(state.give_up(progress, error));
                }
            }
            tokio::time::sleep(RETRY).await;
        }
    }
}

/// Unlike tokio's `yield_now`, this makes no system call to look for more work.
async fn let_ready_tasks_run() {
    let mut has_yielded = false;
    std::future::poll_fn(|cx| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

impl State {
    fn is_clear(&self) -> bool {
        self.health == Health::Writable && !self.mid_line && self.rest.is_empty()
    }

    /// Returns where the line lies in its batch, and where the batch's outcome will be.
    fn join_batch(&mut self, line: &[u8]) -> Option<(Range<usize>, Arc<OnceLock<Outcome>>)> {
        // Up to this size, no other writer to a pipe can come between a write's bytes.
        if self.batch.lines.len() + line.len() > PIPE_BUF {
            self.send_batch();
        }
        self.is_clear().then(|| {
            let start = self.batch.lines.len();
            self.batch.lines.extend_from_slice(line);
            (start..start + line.len(), self.batch.outcome.clone())
        })
    }

    fn send_batch(&mut self) {
        let Batch { lines, outcome } = std::mem::take(&mut self.batch);
        let (mut unsent, mut cut_line) = (lines.as_slice(), Progress::NothingSent);
        if self.is_clear() && self.send(&mut unsent).is_err() && self.mid_line {
            cut_line = self.keep_rest(unsent.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default());
        }
        outcome.get_or_init(|| Outcome { bytes_sent: lines.len() - unsent.len(), cut_line });
    }

    fn keep_rest(&mut self, rest: &[u8]) -> Progress {
        self.rest = rest.to_vec();
        self.begun += 1;
        Progress::PartlySent(self.begun)
    }

    /// Gets `line` as far out as it can.
    fn advance(&mut self, line: &[u8], progress: &mut Progress) -> io::Result<()> {
        if let Progress::PartlySent(number) = *progress
            && (number != self.begun || self.rest.is_empty())
        {
            // Another caller has sent the rest of it.
            return Ok(());
        }
        match self.health {
            Health::Deleted => {
                return Err(io::Error::new(ErrorKind::NotFound, "the file was deleted, and a new one cannot be made"));
            }
            Health::Stalled if self.outlet.is_full() => return Err(ErrorKind::WouldBlock.into()),
            Health::Stalled | Health::Writable => self.health = Health::Writable,
        }
        self.send_rest()?;
        match progress {
            Progress::PartlySent(_) | Progress::Sent => Ok(()),
            Progress::NothingSent => self.begin(line, progress),
        }
    }

    fn send_rest(&mut self) -> io::Result<()> {
        let rest = std::mem::take(&mut self.rest);
        let mut unsent = rest.as_slice();
        self.send(&mut unsent).inspect_err(|_| self.rest = unsent.to_vec())
    }

    fn begin(&mut self, line: &[u8], progress: &mut Progress) -> io::Result<()> {
        if self.mid_line {
            self.send(&mut &b"\n"[..])?;
        }
        let mut unsent = line;
        self.send(&mut unsent).inspect_err(|_| {
            if unsent.len() < line.len() {
                *progress = self.keep_rest(unsent);
            }
        })
    }

    /// Returns the error to report.
    fn give_up(&mut self, progress: Progress, error: io::Error) -> io::Error {
        // A line reported as failed must not turn up later.
        if progress != Progress::NothingSent {
            self.rest = Vec::new();
        }
        if error.kind() != ErrorKind::WouldBlock {
            return error;
        }
        self.health = Health::Stalled;
        io::Error::new(ErrorKind::TimedOut, "its reader is not reading")
    }

    fn send(&mut self, unsent: &mut &[u8]) -> io::Result<()> {
        while !unsent.is_empty() {
            match self.outlet.write(unsent) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(sent) => {
                    self.mid_line = unsent[sent - 1] != b'\n';
                    *unsent = &unsent[sent..];
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Moves to a new file when `path` no longer names the open one. Truncation needs nothing: writes append.
async fn follow_rotation(state: Weak<Mutex<State>>, path: PathBuf, mut hangup: Signal) {
    let mut failing = false;
    loop {
        let _ = tokio::time::timeout(ROTATION_CHECK, hangup.recv()).await;
        let Some(state) = state.upgrade() else { return };
        let Ok(open) = state.lock().outlet.file.metadata() else { continue };
        if !open.is_file() || path.metadata().is_ok_and(|named| (named.dev(), named.ino()) == (open.dev(), open.ino()))
        {
            continue;
        }
        // Under the lock, so that once the new file exists the old one gets no more lines.
        let mut state = state.lock();
        let reopened = Outlet::append(&path);
        state.health = if reopened.is_err() && open.nlink() == 0 { Health::Deleted } else { Health::Writable };
        let was_failing = std::mem::replace(&mut failing, reopened.is_err());
        match reopened {
            Ok(outlet) => (state.outlet, state.mid_line) = (outlet, ends_mid_line(&path)),
            Err(error) if !was_failing => tracing::error!("cannot reopen the audit log {}: {error}", path.display()),
            Err(_) => {}
        }
    }
}

#[cfg(test)]
mod tests;
