//! Lets the calls that are ready together share one write.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::stream::{Attempt, Progress, Stream};
use crate::yielding::let_ready_tasks_run;

#[derive(Default)]
pub struct Batcher(Mutex<Batch>);

#[derive(Default)]
struct Batch {
    lines: Vec<u8>,
    /// Set when the batch is sent.
    attempt: Arc<OnceLock<Attempt>>,
}

impl Batcher {
    /// The batch gets one try. Returns how far that got `line`.
    pub async fn write(&self, line: &[u8], stream: &Mutex<Stream>) -> Progress {
        if !stream.lock().is_clear() {
            return Progress::NothingSent;
        }
        let (place, attempt) = self.0.lock().join(line, stream);
        let_ready_tasks_run().await;

        // Whichever of the batch's callers runs first sends it.
        let mut batch = self.0.lock();
        if attempt.get().is_none() {
            batch.send(stream);
        }
        let Attempt { bytes_sent, cut_line } = *attempt.get().expect("the batch has been sent");
        if bytes_sent >= place.end {
            Progress::Sent
        } else if bytes_sent > place.start {
            cut_line
        } else {
            Progress::NothingSent
        }
    }
}

impl Batch {
    /// Returns where the line lies in the batch, and where to learn what became of the batch.
    fn join(&mut self, line: &[u8], stream: &Mutex<Stream>) -> (Range<usize>, Arc<OnceLock<Attempt>>) {
        if self.lines.len() + line.len() > stream.lock().atomic_bytes {
            self.send(stream);
        }
        let start = self.lines.len();
        self.lines.extend_from_slice(line);
        (start..self.lines.len(), self.attempt.clone())
    }

    /// Leaves an empty batch in its place.
    fn send(&mut self, stream: &Mutex<Stream>) {
        std::mem::take(&mut self.attempt).get_or_init(|| stream.lock().try_lines(&self.lines));
        self.lines.clear();
    }
}
