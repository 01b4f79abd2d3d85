//! The records of `--audit-stored`: what the watches show, and when this replica was watching.
//!
//! They have no key `allowed`, so older releases' readers pass over them.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use super::log::{Log, Unnumbered};
use super::record::{Changes, Hosts};
use crate::admission::Operation;
use crate::text::Plain;

/// Past this, records are lost, and their numbers show it.
const QUEUED_BYTES: usize = 32 << 20;

/// A create, a delete, or a change of spec or annotations, as a watch or a list has shown it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stored<'a> {
    pub operation: Operation,
    pub api_version: &'a str,
    pub kind: &'a str,
    pub namespace: Plain<'a>,
    pub name: Plain<'a>,
    #[serde(flatten)]
    pub hosts: Hosts<'a>,
    pub object_uid: Plain<'a>,
    /// Of a delete that only a list has shown, it is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_version: Option<u64>,
    /// The write was made to this version, or after a gap, to a later one.
    pub old_resource_version: u64,
    pub checksum: u16,
    /// A list has shown it, so it may be the sum of several writes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub after_gap: bool,
    /// The start of that gap, or the time of a delete that finalizers held up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    #[serde(flatten)]
    pub changes: Changes<'a>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    /// It has listed what is stored, and records every change from here on.
    Start,
    Policy,
    /// It is still running.
    Alive,
    /// It may have missed changes of `kind`, from `since` until now.
    Gap,
    Stop,
    /// Of a later release.
    #[serde(other)]
    Unknown,
}

#[derive(Serialize)]
struct OfReplica<'a> {
    event: Event,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<Timestamp>,
}

#[derive(Serialize)]
struct Dated<T> {
    time: Timestamp,
    phase: &'static str,
    #[serde(flatten)]
    record: T,
}

enum Message {
    Record(Unnumbered, OwnedSemaphorePermit),
    End(oneshot::Sender<()>),
}

/// It queues its records, so that no watch waits for the log.
#[derive(Clone)]
pub struct Journal {
    log: Arc<Log>,
    queue: mpsc::UnboundedSender<Message>,
    room: Arc<Semaphore>,
}

impl Journal {
    /// Needs the runtime.
    pub fn start(log: Arc<Log>) -> Journal {
        let (queue, mut messages) = mpsc::unbounded_channel();
        let journal = Journal { log: log.clone(), queue, room: Semaphore::new(QUEUED_BYTES).into() };
        tokio::spawn(async move {
            while let Some(message) = messages.recv().await {
                match message {
                    // The log counts and reports a failure.
                    Message::Record(record, _room) => _ = log.write(record).await,
                    Message::End(done) => {
                        let _ = done.send(());
                        return;
                    }
                }
            }
        });
        journal
    }

    pub fn stored(&self, stored: Stored) {
        self.add("stored", stored);
    }

    /// `policy` is the hash of the one in force.
    pub fn note(&self, event: Event, policy: &str) {
        self.add("replica", OfReplica { event, policy: Some(policy), kind: None, since: None });
    }

    pub fn gap(&self, kind: &str, since: Timestamp) {
        self.add("replica", OfReplica { event: Event::Gap, policy: None, kind: Some(kind), since: Some(since) });
    }

    /// Returns once all is written. It takes no record afterwards.
    pub async fn stop(&self, policy: &str) {
        self.note(Event::Stop, policy);
        let (done, is_done) = oneshot::channel();
        let _ = self.queue.send(Message::End(done));
        let _ = is_done.await;
    }

    fn add(&self, phase: &'static str, record: impl Serialize) {
        let record = Unnumbered::new(&Dated { time: Timestamp::now(), phase, record });
        match self.room.clone().try_acquire_many_owned(record.bytes() as u32) {
            Ok(room) => _ = self.queue.send(Message::Record(record, room)),
            Err(_) => self.log.lose("too many records are waiting"),
        }
    }
}
