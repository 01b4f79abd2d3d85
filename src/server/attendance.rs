//! Records when this replica starts, runs and stops, so that the logs show whether one was always watching.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::App;
use crate::audit::journal::{Event, Journal};

/// An idle replica that is killed has covered all but this much of its life.
const HEARTBEAT: Duration = Duration::from_secs(60);
const UNTIL_LISTED: Duration = Duration::from_millis(10);

pub async fn record_attendance(app: Arc<App>, journal: Journal) {
    while app.is_listing() {
        sleep(UNTIL_LISTED).await;
    }
    let mut event = Event::Start;
    loop {
        journal.note(event, app.policy.load().hash());
        app.cluster.iter().for_each(|cluster| cluster.record_open_gaps());
        event = Event::Alive;
        sleep(HEARTBEAT).await;
    }
}

pub async fn record_stop(app: &App) {
    if let Some(journal) = &app.journal {
        app.cluster.iter().for_each(|cluster| cluster.record_open_gaps());
        journal.stop(app.policy.load_full().hash()).await;
    }
}
