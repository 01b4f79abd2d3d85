//! The facts as they change. A reader takes one moment of them, waits for nobody, and keeps nobody waiting.

use std::sync::Arc;

use parking_lot::RwLock;
use tokio::sync::Mutex;

use crate::hosts::Facts;

pub struct LiveFacts {
    current: RwLock<Arc<Facts>>,
    changing: Mutex<()>,
}

impl LiveFacts {
    pub fn new(facts: Facts) -> LiveFacts {
        LiveFacts { current: RwLock::new(facts.into()), changing: Mutex::new(()) }
    }

    pub fn now(&self) -> Arc<Facts> {
        self.current.read().clone()
    }

    /// Readers see all of the change or none of it.
    pub async fn change<T>(&self, change: impl FnOnce(&mut Facts) -> T) -> T {
        let _turn = self.changing.lock().await;
        let mut facts = Facts::clone(&self.now());
        let result = change(&mut facts);
        self.replace(facts);
        result
    }

    /// The same, but readers wait, so no copy is needed. Only for a replica that is not ready, since its probes may
    /// wait too.
    pub async fn change_in_place<T>(&self, change: impl FnOnce(&mut Facts) -> T) -> T {
        let _turn = self.changing.lock().await;
        change(Arc::make_mut(&mut self.current.write()))
    }

    /// Only where nothing else changes them.
    pub fn replace(&self, facts: Facts) {
        // The old ones are dropped after the lock is free.
        let _old = std::mem::replace(&mut *self.current.write(), facts.into());
    }
}
