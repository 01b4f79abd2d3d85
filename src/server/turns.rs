//! Slow reviews run one at a time, which bounds the memory that they take. Namespaces take turns.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;

pub struct Turns {
    /// Only the first in each namespace's line waits for it.
    turn: Semaphore,
    lines: Mutex<HashMap<String, Line>>,
    max_waiting_bytes: usize,
}

struct Line {
    front: Arc<Semaphore>,
    /// Of the bodies in it.
    bytes: usize,
}

/// The namespace has its share of the bytes in flight waiting already.
#[derive(Debug, PartialEq)]
pub struct Crowded;

struct Place<'a> {
    turns: &'a Turns,
    namespace: &'a str,
    bytes: usize,
    front: Arc<Semaphore>,
}

impl Turns {
    pub fn new(max_waiting_bytes: usize) -> Turns {
        Turns { turn: Semaphore::new(1), lines: Mutex::default(), max_waiting_bytes }
    }

    /// Runs `work` off the threads that serve connections. `bytes` is the size of its body.
    pub async fn take<T>(&self, namespace: &str, bytes: usize, work: impl FnOnce() -> T) -> Result<T, Crowded> {
        let place = self.join(namespace, bytes.max(1))?;
        let _front = place.front.acquire().await;
        let _turn = self.turn.acquire().await;
        Ok(tokio::task::block_in_place(work))
    }

    fn join<'a>(&'a self, namespace: &'a str, bytes: usize) -> Result<Place<'a>, Crowded> {
        let mut lines = self.lines.lock();
        let line = lines.entry(namespace.into()).or_insert_with(|| Line { front: Semaphore::new(1).into(), bytes: 0 });
        // One that runs and one that waits are always let in.
        if Arc::strong_count(&line.front) > 2 && line.bytes + bytes > self.max_waiting_bytes {
            return Err(Crowded);
        }
        line.bytes += bytes;
        Ok(Place { turns: self, namespace, bytes, front: line.front.clone() })
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut lines = self.turns.lines.lock();
        match lines.get_mut(self.namespace) {
            Some(line) if line.bytes > self.bytes => line.bytes -= self.bytes,
            _ => _ = lines.remove(self.namespace),
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    #[tokio::test(flavor = "multi_thread")]
    async fn a_namespace_waits_for_one_review_of_each_other_and_has_a_share_of_the_bytes() {
        let (turns, order) = (Turns::new(30), Mutex::new(String::new()));
        let busy = turns.turn.acquire().await;
        let reviews =
            ["a", "a", "a", "a", "b"].map(|namespace| turns.take(namespace, 10, || order.lock().push_str(namespace)));
        let (results, ()) = tokio::join!(biased; join_all(reviews), async { drop(busy) });
        assert_eq!(results, [Ok(()), Ok(()), Ok(()), Err(Crowded), Ok(())]);
        assert_eq!(*order.lock(), "abaa");
        assert!(turns.lines.lock().is_empty());
    }
}
