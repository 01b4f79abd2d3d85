//! What most objects have alike, such as their class or the route `/` alone, is kept once.

use std::fmt;
use std::hash::Hash;
use std::ops::Deref;
use std::sync::Arc;

use compact_str::CompactString;

use super::{Claimant, Presence, Proxy, Route};
use crate::text::digest;

const PLACES: usize = 64;
const LONGEST_LIST: usize = 4;

/// A text that takes one word in each object that has it. The empty one takes no allocation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SharedText(Option<Arc<CompactString>>);

impl SharedText {
    pub fn as_str(&self) -> &str {
        self.0.as_deref().map_or("", CompactString::as_str)
    }
}

impl<T: Into<CompactString>> From<T> for SharedText {
    fn from(text: T) -> Self {
        SharedText(Some(text.into()).filter(|text| !text.is_empty()).map(Arc::new))
    }
}

impl Deref for SharedText {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq<&str> for SharedText {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for SharedText {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self)
    }
}

#[derive(Default)]
pub struct CommonParts {
    texts: Recent<CompactString>,
    proxies: Recent<[Proxy]>,
    routes: Recent<[Route]>,
    presences: Recent<[Presence]>,
}

impl CommonParts {
    /// Replaces parts of the object with equal ones that were seen lately.
    pub fn share(&mut self, claimant: &mut Claimant) {
        claimant.kind.0.iter_mut().chain(&mut claimant.class.0).for_each(|text| self.texts.share(text));
        self.proxies.share_if_short(&mut claimant.detail.proxies);
        for claim in &mut claimant.claims {
            self.routes.share_if_short(claim.routes.shared_mut());
            self.presences.share_if_short(&mut claim.serving.presences);
        }
    }
}

/// Two values for each place, so that two common ones with one digest do not push each other out.
struct Recent<T: ?Sized>([[Option<Arc<T>>; 2]; PLACES]);

impl<T: ?Sized> Default for Recent<T> {
    fn default() -> Self {
        Recent([const { [None, None] }; _])
    }
}

impl<T: ?Sized + Hash + PartialEq> Recent<T> {
    fn share(&mut self, value: &mut Arc<T>) {
        let place = &mut self.0[digest(&*value) as usize % PLACES];
        match place.iter().flatten().find(|common| *common == value) {
            Some(common) => *value = common.clone(),
            None => *place = [Some(value.clone()), place[0].take()],
        }
    }
}

impl<T: Hash + PartialEq> Recent<[T]> {
    fn share_if_short(&mut self, list: &mut Arc<[T]>) {
        if list.len() <= LONGEST_LIST {
            self.share(list);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_parts_are_kept_once_and_no_object_changes() {
        let object = |class: &str| {
            let mut claimant = Claimant { kind: "Ingress".into(), class: class.into(), ..Claimant::default() };
            claimant.detail.proxies = [Proxy::named("traefik", class)].into();
            claimant
        };
        let (mut common, mut objects) = (CommonParts::default(), ["a", "a", "b", ""].map(object));
        objects.iter_mut().for_each(|claimant| common.share(claimant));
        assert_eq!(objects, ["a", "a", "b", ""].map(object));
        let [first, second, ..] = &objects;
        assert!(std::ptr::eq(first.class.as_str(), second.class.as_str()));
        assert!(Arc::ptr_eq(&first.detail.proxies, &second.detail.proxies));
    }

    /// With the counts of its `Arc`, it then fills a block of 192 bytes. The allocator's next size is 224.
    #[test]
    fn a_claimant_stays_small() {
        assert!(size_of::<Claimant>() <= 176, "{}", size_of::<Claimant>());
    }
}
