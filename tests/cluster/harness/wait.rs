//! Waiting on conditions.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Long enough for a loaded machine. A test that holds the product to a limit uses [`within`].
pub const PATIENCE: Duration = Duration::from_secs(90);

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    value(what, || holds().then_some(()));
}

#[track_caller]
pub fn value<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    within(PATIENCE, what, || attempt().ok_or_else(|| "not yet".to_owned()))
}

/// Repeats `attempt` until it succeeds. The last attempt starts inside `limit`.
#[track_caller]
pub fn within<T>(limit: Duration, what: &str, mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        let last = match attempt() {
            Ok(value) => return value,
            Err(last) => last,
        };
        sleep((start.elapsed() / 10).clamp(Duration::from_millis(10), Duration::from_millis(200)));
        assert!(start.elapsed() < limit, "waited {limit:?} for {what}: {last}");
    }
}
