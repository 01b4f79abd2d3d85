//! Lets the calls that are ready together take one step together.

use std::task::Poll;

/// Unlike tokio's `yield_now`, this does not ask the system for more work, so a lone call does not wait.
pub async fn let_ready_tasks_run() {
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
