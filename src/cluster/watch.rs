//! What other tasks know of one resource's watch, and how they steer it.

use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::{Notify, watch};

use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Unlisted,
    /// It has been listed. The watch may have broken off since.
    Listed,
    /// What was listed is from a future that a restore of etcd has undone.
    Undone,
    /// The cluster serves no version of it.
    Missing,
    Forbidden,
    /// The API server cannot list it, as when its conversion webhook is down, though it serves others.
    Failing,
}

impl Status {
    pub fn why_unseen(self, kind: &str) -> String {
        let kinds = text::plural(kind);
        match self {
            Status::Forbidden => format!("RBAC does not let this replica list {kinds}"),
            Status::Failing => format!("the API server cannot list {kinds}"),
            _ => format!("this replica has not listed the {kinds} yet"),
        }
    }
}

#[derive(Default)]
pub struct Watch {
    status: watch::Sender<Status>,
    wanted: watch::Sender<bool>,
    is_open: AtomicBool,
    interruption: Notify,
    wants_list: AtomicBool,
    rereads: watch::Sender<()>,
}

/// For other tasks.
impl Watch {
    pub fn status(&self) -> Status {
        *self.status.borrow()
    }

    pub fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Acquire)
    }

    pub fn is_wanted(&self) -> bool {
        *self.wanted.borrow()
    }

    pub fn set_wanted(&self, is_wanted: bool) {
        self.wanted.send_if_modified(|wanted| std::mem::replace(wanted, is_wanted) != is_wanted);
    }

    pub async fn until_answered(&self) {
        let _ = self.status.subscribe().wait_for(|status| *status != Status::Unlisted).await;
    }

    pub async fn look_until_listed(&self) {
        let mut status = self.status.subscribe();
        while *status.borrow_and_update() != Status::Listed {
            if self.status() != Status::Unlisted {
                self.reopen();
            }
            let _ = status.changed().await;
        }
    }

    /// Opens the watch anew, or looks again for a resource that was not there.
    pub fn reopen(&self) {
        self.interruption.notify_one();
    }

    /// Ends the watch, and lists.
    pub fn relist(&self) {
        self.wants_list.store(true, Ordering::Release);
        self.reopen();
    }

    /// Reads each object again, while the watch goes on.
    pub fn reread(&self) {
        self.rereads.send_replace(());
    }

    /// After a restore of etcd.
    pub fn start_over(&self) {
        if self.status() == Status::Listed {
            self.set_status(Status::Undone);
        }
        self.relist();
    }
}

/// For its own task.
impl Watch {
    /// Returns the one before.
    pub fn set_status(&self, status: Status) -> Status {
        self.status.send_replace(status)
    }

    pub fn set_open(&self, is_open: bool) {
        self.is_open.store(is_open, Ordering::Release);
    }

    pub async fn until_wanted_is(&self, is_wanted: bool) {
        let _ = self.wanted.subscribe().wait_for(|wanted| *wanted == is_wanted).await;
    }

    pub async fn until_interrupted(&self) {
        self.interruption.notified().await;
    }

    pub fn take_list_request(&self) -> bool {
        self.wants_list.swap(false, Ordering::AcqRel)
    }

    /// It shows the requests from now on.
    pub fn reread_requests(&self) -> watch::Receiver<()> {
        self.rereads.subscribe()
    }
}
