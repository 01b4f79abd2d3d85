//! Moves to a new file when the log's path no longer names the open one. Truncation needs nothing: writes append.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Weak;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::signal::unix::Signal;

use super::stream::Stream;
use crate::audit::outlet::{Outlet, ends_mid_line};

const CHECK: Duration = Duration::from_millis(500);

pub async fn follow(stream: Weak<Mutex<Stream>>, path: PathBuf, mut hangup: Signal) {
    let mut is_failing = false;
    loop {
        let _ = tokio::time::timeout(CHECK, hangup.recv()).await;
        let Some(stream) = stream.upgrade() else { return };
        let Ok(open) = stream.lock().metadata() else { continue };
        if !open.is_file() || names(&path, &open) {
            continue;
        }
        // Under the lock, so that once the new file exists the old one gets no more lines.
        let mut stream = stream.lock();
        match Outlet::append(&path) {
            Ok(outlet) => {
                stream.move_to(outlet, ends_mid_line(&path));
                is_failing = false;
            }
            Err(error) => {
                if open.nlink() == 0 {
                    stream.mark_deleted();
                }
                if !is_failing {
                    tracing::error!("cannot reopen the audit log {}: {error}", path.display());
                }
                is_failing = true;
            }
        }
    }
}

fn names(path: &Path, open: &Metadata) -> bool {
    path.metadata().is_ok_and(|named| (named.dev(), named.ino()) == (open.dev(), open.ino()))
}
