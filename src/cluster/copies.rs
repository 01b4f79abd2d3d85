//! To say what has changed in an object, a replica needs a copy of it. No tenant may fill its memory with those.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::text::digest;

const LARGEST: usize = 32 << 10;
const ALL: usize = 32 << 20;

/// The room for copies, which all kinds share.
#[derive(Clone, Default)]
pub struct Copies(Arc<Mutex<Bytes>>);

#[derive(Default)]
struct Bytes {
    total: usize,
    /// By a digest of its name.
    of_namespace: HashMap<u64, usize>,
}

pub struct Abridged {
    pub text: Box<str>,
    namespace: u64,
    room: Copies,
}

impl Copies {
    /// A namespace may take half of the room that the others leave.
    pub fn keep(&self, namespace: &str, text: String) -> Option<Abridged> {
        let (mut bytes, namespace) = (self.0.lock(), digest(namespace));
        let own = bytes.of_namespace.get(&namespace).copied().unwrap_or(0) + text.len();
        if text.len() > LARGEST || bytes.total + own > ALL {
            return None;
        }
        bytes.total += text.len();
        bytes.of_namespace.insert(namespace, own);
        Some(Abridged { text: text.into(), namespace, room: self.clone() })
    }
}

impl Drop for Abridged {
    fn drop(&mut self) {
        let mut bytes = self.room.0.lock();
        bytes.total -= self.text.len();
        match bytes.of_namespace.get_mut(&self.namespace) {
            Some(own) if *own > self.text.len() => *own -= self.text.len(),
            _ => _ = bytes.of_namespace.remove(&self.namespace),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_greedy_namespace_leaves_room_for_others() {
        let copies = Copies::default();
        let fill = |namespace| std::iter::from_fn(|| copies.keep(namespace, "x".repeat(LARGEST))).collect::<Vec<_>>();
        assert!(copies.keep("a", "x".repeat(LARGEST + 1)).is_none());
        let kept = [fill("a"), fill("b")];
        assert_eq!(kept.each_ref().map(|copies| copies.len() * LARGEST), [ALL / 2, ALL / 4]);
        drop(kept);
        let bytes = copies.0.lock();
        assert_eq!((bytes.total, bytes.of_namespace.len()), (0, 0));
    }
}
