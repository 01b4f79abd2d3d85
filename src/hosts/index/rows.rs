//! One of the index's tables: objects by a key, and then by namespace.

use std::ops::RangeInclusive;

use crate::shared_map::SharedMap;
use crate::work::{self, Allowance};

/// Within a namespace, rows are in the order of `A`, which is the object's age where that matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row<K, A> {
    pub key: K,
    pub namespace: u32,
    pub age: A,
    pub object: u32,
}

/// Whose objects a look-up is for. The others' are passed over at once, however many they are.
#[derive(Clone, Copy)]
pub enum Whose<N> {
    Anyones,
    Only(N),
    AllBut(N),
    /// The first of each namespace.
    OneOfEach,
}

#[derive(Clone)]
pub struct Rows<K, A = ()>(SharedMap<Row<K, A>, ()>);

impl<K, A> Default for Rows<K, A> {
    fn default() -> Self {
        Rows(SharedMap::default())
    }
}

impl<K: Ord + Copy, A: Ord + Copy> Rows<K, A> {
    pub fn set(&mut self, row: Row<K, A>, is_there: bool) {
        if is_there { self.0.insert(row, ()) } else { _ = self.0.remove(&row) }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, key: K) -> bool {
        self.0.skipping(|row| row.key < key).next().is_some_and(|(row, ())| row.key == key)
    }

    /// The objects under `keys`, for as long as `allowance` lasts. `number_of` gives a namespace's number.
    pub fn find<'r>(
        &'r self,
        keys: RangeInclusive<K>,
        whose: Whose<&str>,
        number_of: &dyn Fn(&str) -> u32,
        allowance: &'r Allowance,
    ) -> impl Iterator<Item = u32> + use<'r, K, A> {
        let (first, last) = keys.into_inner();
        let mut rows = self.0.skipping(|row| row.key < first);
        // Most look-ups find no row, and then need no number.
        let has_rows = rows.clone().next().is_some_and(|(row, ())| row.key <= last);
        let whose = match whose {
            Whose::Only(namespace) if has_rows => Whose::Only(number_of(namespace)),
            Whose::AllBut(namespace) if has_rows => Whose::AllBut(number_of(namespace)),
            Whose::OneOfEach => Whose::OneOfEach,
            _ => Whose::Anyones,
        };
        std::iter::from_fn(move || {
            loop {
                let (row, ()) = rows.next().filter(|(row, ())| row.key <= last && allowance.spend(work::LOOK_UP))?;
                let mut jump_to = |namespace| {
                    let is_passed = |next: &Row<K, A>| (next.key, next.namespace) < (row.key, namespace);
                    // Most keys have one row, and then there is nothing to search for.
                    if rows.clone().next().is_some_and(|(next, ())| is_passed(next)) {
                        rows = self.0.skipping(is_passed);
                    }
                };
                match whose {
                    Whose::Only(wanted) if row.namespace < wanted => jump_to(wanted),
                    Whose::Only(wanted) if row.namespace > wanted => jump_to(u32::MAX),
                    Whose::AllBut(unwanted) if row.namespace == unwanted => jump_to(unwanted + 1),
                    Whose::OneOfEach => {
                        jump_to(row.namespace + 1);
                        return Some(row.object);
                    }
                    _ => return Some(row.object),
                }
            }
        })
    }
}
