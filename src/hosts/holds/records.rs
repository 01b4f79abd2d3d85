//! The holds that a replica knows, within the room that each namespace has.

use std::sync::Arc;

use compact_str::CompactString;

use super::hold::{Hold, Key};
use crate::hosts::room;
use crate::shared_map::SharedMap;

#[derive(Clone, Default)]
pub(super) struct Records {
    by_host: SharedMap<Key, Arc<Hold>>,
    /// Each namespace's from the oldest, with their bytes.
    by_age: SharedMap<(CompactString, i64, Key), usize>,
    bytes_in: SharedMap<CompactString, usize>,
    pub bytes: usize,
    /// It rises with each change.
    pub edition: u64,
}

impl Records {
    pub fn all(&self) -> impl Iterator<Item = &Arc<Hold>> {
        self.by_host.iter().map(|(_, hold)| hold)
    }

    /// In the order of their namespaces.
    pub fn on<'r>(&'r self, host: &'r str) -> impl Iterator<Item = &'r Arc<Hold>> {
        self.on_from(host, "")
    }

    /// The same, from the namespace `first`.
    pub fn on_from<'r>(&'r self, host: &'r str, first: &str) -> impl Iterator<Item = &'r Arc<Hold>> + use<'r> {
        let from_first = self.by_host.skipping(|(other, namespace, ..)| (&**other, &**namespace) < (host, first));
        from_first.map(|(_, hold)| hold).take_while(move |hold| &*hold.host == host)
    }

    /// What is to take the place of the object's known hold on that host. `None` if `hold` tells nothing new.
    pub fn merged(&self, hold: &Arc<Hold>) -> Option<Arc<Hold>> {
        let Some(known) = self.by_host.get(&hold.key()) else { return Some(hold.clone()) };
        let (later, created) = (if hold.replaces(known) { hold } else { known }, hold.created.min(known.created));
        (hold.replaces(known) || created < known.created).then(|| Arc::new(Hold::clone(later).aged(created)))
    }

    /// Returns those that had to go for it, which are its own namespace's. `None` if there is no room.
    pub fn add(&mut self, hold: Arc<Hold>) -> Option<Vec<Arc<Hold>>> {
        let (key, bytes) = (hold.key(), hold.bytes());
        let mut gone = Vec::from_iter(self.by_host.get(&key).cloned());
        let replaced: usize = gone.iter().map(|known| known.bytes()).sum();
        if !room::fits(self.bytes_in(&hold.namespace) + bytes - replaced, self.bytes + bytes - replaced) {
            gone.extend(self.older_than(&hold, bytes.saturating_sub(replaced))?);
        }
        gone.iter().for_each(|one| self.remove(one));
        self.count(&hold.namespace, bytes as isize);
        self.by_age.insert((hold.namespace.clone(), hold.since, key.clone()), bytes);
        self.by_host.insert(key, hold);
        Some(gone)
    }

    pub fn remove(&mut self, hold: &Hold) {
        self.by_host.remove(&hold.key());
        let bytes = self.by_age.remove(&(hold.namespace.clone(), hold.since, hold.key())).unwrap_or(0);
        self.count(&hold.namespace, -(bytes as isize));
    }

    /// The oldest of its namespace, as many as take `bytes`.
    fn older_than(&self, hold: &Hold, mut bytes: usize) -> Option<Vec<Arc<Hold>>> {
        let own = self.by_age.skipping(|(namespace, ..)| *namespace < hold.namespace);
        let older = own.take_while(|((namespace, since, _), _)| *namespace == hold.namespace && *since < hold.since);
        let (mut older, mut found) = (older.filter(|((.., key), _)| *key != hold.key()), Vec::new());
        while bytes > 0 {
            let ((.., key), size) = older.next()?;
            found.extend(self.by_host.get(key).cloned());
            bytes = bytes.saturating_sub(*size);
        }
        Some(found)
    }

    fn bytes_in(&self, namespace: &str) -> usize {
        self.bytes_in.get(namespace).copied().unwrap_or(0)
    }

    fn count(&mut self, namespace: &CompactString, bytes: isize) {
        self.edition += 1;
        self.bytes = self.bytes.saturating_add_signed(bytes);
        match self.bytes_in(namespace).saturating_add_signed(bytes) {
            0 => _ = self.bytes_in.remove(namespace),
            own => self.bytes_in.insert(namespace.clone(), own),
        }
    }
}
