//! A sorted map whose clones share their memory, so that a reader can keep one while a writer goes on.
//!
//! The persistent maps at hand take two to three times the bytes of their entries. This one takes a sixth more.

use std::borrow::Borrow;
use std::sync::Arc;

/// A change copies the list of chunks and one chunk, if a clone still uses them.
const LONGEST_CHUNK: usize = 256;
/// A chunk with this much room takes entries from a full neighbour.
const ROOM: usize = 16;

#[derive(Clone)]
pub struct SharedMap<K, V> {
    chunks: Arc<Vec<Chunk<K, V>>>,
}

#[derive(Clone)]
struct Chunk<K, V> {
    /// Its greatest key, kept here so that a search touches no other chunk.
    last: K,
    entries: Arc<Vec<(K, V)>>,
}

impl<K, V> Default for SharedMap<K, V> {
    fn default() -> Self {
        SharedMap { chunks: Arc::default() }
    }
}

/// Entries, in the order of their keys.
#[derive(Clone)]
pub struct Iter<'a, K, V> {
    entries: std::slice::Iter<'a, (K, V)>,
    later_chunks: std::slice::Iter<'a, Chunk<K, V>>,
}

impl<'a, K, V> Iterator for Iter<'a, K, V> {
    type Item = &'a (K, V);

    fn next(&mut self) -> Option<Self::Item> {
        self.entries.next().or_else(|| {
            self.entries = self.later_chunks.next()?.entries.iter();
            self.entries.next()
        })
    }
}

impl<K: Ord + Clone, V: Clone> SharedMap<K, V> {
    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    pub fn iter(&self) -> Iter<'_, K, V> {
        self.skipping(|_| false)
    }

    /// The entries that follow those whose key `is_skipped`. That must hold for a run of keys from the least.
    pub fn skipping(&self, is_skipped: impl Fn(&K) -> bool) -> Iter<'_, K, V> {
        let mut chunks = self.chunks[self.chunks.partition_point(|chunk| is_skipped(&chunk.last))..].iter();
        let entries = chunks.next().map_or(&[][..], |chunk| &chunk.entries);
        Iter { entries: entries[entries.partition_point(|(key, _)| is_skipped(key))..].iter(), later_chunks: chunks }
    }

    pub fn get<Q: Ord + ?Sized>(&self, wanted: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        let (key, value) = self.skipping(|key| key.borrow() < wanted).next()?;
        (key.borrow() == wanted).then_some(value)
    }

    pub fn insert(&mut self, key: K, value: V) {
        let chunks = Arc::make_mut(&mut self.chunks);
        if chunks.is_empty() {
            chunks.push(Chunk { last: key.clone(), entries: Arc::new(vec![(key, value)]) });
            return;
        }
        let place = chunks.partition_point(|chunk| chunk.last < key).min(chunks.len() - 1);
        let chunk = &mut chunks[place];
        match chunk.entries.binary_search_by(|(known, _)| known.cmp(&key)) {
            Ok(at) => Arc::make_mut(&mut chunk.entries)[at].1 = value,
            Err(_) if chunk.entries.len() == LONGEST_CHUNK => {
                make_room(chunks, place);
                self.insert(key, value);
            }
            Err(at) => {
                let entries = Arc::make_mut(&mut chunk.entries);
                if entries.len() == entries.capacity() {
                    entries.reserve_exact(entries.len().min(LONGEST_CHUNK - entries.len()));
                }
                entries.insert(at, (key, value));
                chunk.tidy();
            }
        }
    }

    pub fn remove<Q: Ord + ?Sized>(&mut self, wanted: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let place = self.chunks.partition_point(|chunk| chunk.last.borrow() < wanted);
        let at = self.chunks.get(place)?.entries.binary_search_by(|(key, _)| key.borrow().cmp(wanted)).ok()?;
        let chunks = Arc::make_mut(&mut self.chunks);
        let (_, value) = Arc::make_mut(&mut chunks[place].entries).remove(at);
        if chunks[place].entries.is_empty() {
            chunks.remove(place);
        } else {
            chunks[place].tidy();
        }
        Some(value)
    }
}

/// Shares a full chunk's entries with a neighbour that has room, or else with a new one.
fn make_room<K: Clone, V: Clone>(chunks: &mut Vec<Chunk<K, V>>, full: usize) {
    let has_room = |at: &usize| chunks.get(*at).is_some_and(|chunk| chunk.entries.len() + ROOM <= LONGEST_CHUNK);
    let neighbour = full.checked_sub(1).into_iter().chain([full + 1]).find(has_room).unwrap_or(full);
    let places = full.min(neighbour)..=full.max(neighbour);
    let entries: Vec<_> = chunks[places.clone()].iter().flat_map(|chunk| chunk.entries.iter().cloned()).collect();
    let (lower, upper) = entries.split_at(entries.len() / 2);
    chunks.splice(places, [Chunk::of_full_size(lower), Chunk::of_full_size(upper)]);
}

impl<K: Clone, V: Clone> Chunk<K, V> {
    /// Chunks that grew in steps would leave blocks of each size behind, which the allocator cannot give back.
    fn of_full_size(first_entries: &[(K, V)]) -> Self {
        let mut entries = Vec::with_capacity(LONGEST_CHUNK);
        entries.extend_from_slice(first_entries);
        Chunk { last: entries[entries.len() - 1].0.clone(), entries: Arc::new(entries) }
    }

    /// After a change that leaves it with entries.
    fn tidy(&mut self) {
        self.last = self.entries[self.entries.len() - 1].0.clone();
        if self.entries.capacity() > 2 * self.entries.len() + ROOM {
            // A copy, since an allocator may keep a block that is only shrunk.
            self.entries = Arc::new(self.entries.to_vec());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_btree_and_its_clones_never_change() {
        let (mut rng, mut clones) = (fastrand::Rng::with_seed(1), Vec::new());
        let (mut map, mut expected) = (SharedMap::default(), BTreeMap::new());
        for step in 0..30_000 {
            let (key, is_growing) = (rng.u32(..2000), step % 20_000 < 5000);
            if is_growing && rng.u8(..4) > 0 {
                map.insert(key, step);
                expected.insert(key, step);
            } else {
                assert_eq!(map.remove(&key), expected.remove(&key));
            }
            assert_eq!(map.get(&key), expected.get(&key));
            let next = map.skipping(|known| *known <= key).next().map(|(key, _)| key);
            assert_eq!(next, expected.range(key + 1..).next().map(|(key, _)| key));
            if step % 1000 == 0 {
                clones.push((map.clone(), expected.clone()));
            }
        }
        for (map, expected) in clones {
            assert!(map.iter().copied().eq(expected));
        }
    }

    #[test]
    fn it_keeps_little_spare_room_whatever_the_order_of_its_keys() {
        let mut rng = fastrand::Rng::with_seed(1);
        let random: Vec<u64> = (0..100_000).map(|_| rng.u64(..)).collect();
        for keys in [random, (0..100_000).collect(), (0..100_000).rev().collect()] {
            let mut map = SharedMap::default();
            let room = |map: &SharedMap<_, _>| map.chunks.iter().map(|chunk| chunk.entries.capacity()).sum::<usize>();
            keys.iter().for_each(|key| map.insert(*key, ()));
            assert!(room(&map) < 125_000, "{}", room(&map));
            keys.iter().filter(|key| *key % 10 > 0).for_each(|key| _ = map.remove(key));
            assert!(room(&map) < 30_000, "{}", room(&map));
        }
    }
}
