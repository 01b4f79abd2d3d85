//! The facts as they change. A reader takes one moment of them, waits for nobody, and keeps nobody waiting.

use std::sync::Arc;

use arc_swap::ArcSwap;
use tokio::sync::Mutex;

use crate::hosts::Facts;

pub struct LiveFacts {
    current: ArcSwap<Facts>,
    changing: Mutex<()>,
}

impl LiveFacts {
    pub fn new(facts: Facts) -> LiveFacts {
        LiveFacts { current: ArcSwap::from_pointee(facts), changing: Mutex::new(()) }
    }

    pub fn now(&self) -> Arc<Facts> {
        self.current.load_full()
    }

    /// Readers see all of the change or none of it.
    pub async fn change<T>(&self, change: impl FnOnce(&mut Facts) -> T) -> T {
        let _turn = self.changing.lock().await;
        let mut facts = Facts::clone(&self.current.load());
        let result = change(&mut facts);
        self.current.store(Arc::new(facts));
        result
    }

    /// Only where nothing else changes them.
    pub fn replace(&self, facts: Facts) {
        self.current.store(Arc::new(facts));
    }
}
