//! The records of `--audit-stored`: what the watches show, and when this replica was watching.
//!
//! They have no key `allowed`, so older releases' readers pass over them.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use super::draft::Draft;
use super::log::Log;
use super::record::{add_edits, add_hosts};
use crate::admission::Operation;
use crate::edits::Edits;
use crate::model::Claimant;

/// Past this, records are lost, and their numbers show it.
const QUEUED_BYTES: usize = 32 << 20;

/// A create, a delete, or a change of spec or annotations, as a watch or a list has shown it.
pub struct Stored<'a> {
    pub operation: Operation,
    pub api_version: &'a str,
    pub claimant: &'a Claimant,
    pub object_uid: &'a str,
    /// Of a delete that only a list has shown, it is not known.
    pub resource_version: Option<u64>,
    /// The write was made to this version, or after a gap, to a later one.
    pub old_resource_version: u64,
    pub checksum: u16,
    /// A list has shown it, so it may be the sum of several writes.
    pub after_gap: bool,
    /// The start of that gap, or the time of a delete that finalizers held up.
    pub since: Option<Timestamp>,
    pub removed_hosts: Vec<Arc<str>>,
    pub edits: Option<Edits>,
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

enum Message {
    Record(Draft, OwnedSemaphorePermit),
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
        self.add("stored", |record| {
            record.value("operation", stored.operation);
            record.text("apiVersion", stored.api_version);
            record.text("kind", &stored.claimant.kind);
            record.text("namespace", &stored.claimant.namespace);
            record.text("name", &stored.claimant.name);
            add_hosts(record, stored.claimant);
            record.text("objectUid", stored.object_uid);
            record.value_if("resourceVersion", stored.resource_version);
            record.value("oldResourceVersion", stored.old_resource_version);
            record.value("checksum", stored.checksum);
            record.value_if("afterGap", stored.after_gap.then_some(true));
            record.value_if("since", stored.since);
            add_edits(record, &stored.removed_hosts, stored.edits.as_ref());
        });
    }

    /// `policy` is the hash of the one in force.
    pub fn note(&self, event: Event, policy: &str) {
        self.add("replica", |record| {
            record.value("event", event);
            record.text("policy", policy);
        });
    }

    pub fn gap(&self, kind: &str, since: Timestamp) {
        self.add("replica", |record| {
            record.value("event", Event::Gap);
            record.text("kind", kind);
            record.value("since", since);
        });
    }

    /// Returns once all is written. It takes no record afterwards.
    pub async fn stop(&self, policy: &str) {
        self.note(Event::Stop, policy);
        let (done, is_done) = oneshot::channel();
        let _ = self.queue.send(Message::End(done));
        let _ = is_done.await;
    }

    fn add(&self, phase: &str, members: impl FnOnce(&mut Draft)) {
        let mut record = Draft::new();
        record.value("time", Timestamp::now());
        record.text("phase", phase);
        members(&mut record);
        match self.room.clone().try_acquire_many_owned(record.bytes() as u32) {
            Ok(room) => _ = self.queue.send(Message::Record(record, room)),
            Err(_) => self.log.lose("too many records are waiting"),
        }
    }
}
