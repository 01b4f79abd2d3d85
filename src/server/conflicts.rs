//! Keeps the gauge of stored conflicts current, so that a scrape only reads it.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::App;

const POLL: Duration = Duration::from_millis(200);
/// Counting walks the whole index. It rests for this many times as long as it took.
const REST: u32 = 30;

pub fn count_conflicts(app: &App) {
    let conflicts = app.policy.load().view(&app.facts.now()).stored_conflicts();
    app.metrics.host_conflicts.set(conflicts.len() as i64);
}

pub async fn keep_counting_conflicts(app: Arc<App>) {
    let mut counted = (Weak::new(), Weak::new());
    loop {
        let current = (Arc::downgrade(&app.facts.now()), Arc::downgrade(&app.policy.load()));
        let began = Instant::now();
        let is_counted = current.0.ptr_eq(&counted.0) && current.1.ptr_eq(&counted.1);
        // Its hold on the facts would make the first lists copy them.
        if !is_counted && !app.is_listing() {
            let app = app.clone();
            let _ = tokio::task::spawn_blocking(move || count_conflicts(&app)).await;
            counted = current;
        }
        tokio::time::sleep(POLL.max(began.elapsed() * REST)).await;
    }
}
