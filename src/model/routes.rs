//! The routes of one claim. An object's claims share one list, so that hosts times paths takes the room of two lists.

use std::sync::Arc;

use thin_vec::ThinVec;

use super::Route;

#[derive(Clone, Debug)]
pub struct Routes {
    /// Sorted.
    list: Arc<[Route]>,
    /// Places in the list, in order. `None` for all of it.
    picked: Option<ThinVec<u32>>,
}

impl Routes {
    /// Those that are `wanted`, in the same shared list.
    pub fn pick<'r>(&self, wanted: impl Iterator<Item = &'r Route>) -> Routes {
        let mut picked: Vec<u32> = wanted.filter_map(|route| self.place_of(route)).collect();
        picked.sort_unstable();
        picked.dedup();
        Routes { list: self.list.clone(), picked: (picked.len() < self.list.len()).then(|| picked.into()) }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Route> {
        (0..self.len()).map(|index| &self.list[self.picked.as_ref().map_or(index, |picked| picked[index] as usize)])
    }

    pub fn len(&self) -> usize {
        self.picked.as_ref().map_or(self.list.len(), |picked| picked.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn contains(&self, route: &Route) -> bool {
        self.place_of(route).is_some()
    }

    /// The list that it picks from.
    pub fn shared(&self) -> &Arc<[Route]> {
        &self.list
    }

    /// It may only be replaced by an equal one.
    pub(super) fn shared_mut(&mut self) -> &mut Arc<[Route]> {
        &mut self.list
    }

    /// What it takes beside that list.
    pub fn own_bytes(&self) -> usize {
        self.picked.as_deref().map_or(0, size_of_val)
    }

    fn place_of(&self, route: &Route) -> Option<u32> {
        let place = self.list.binary_search(route).ok()? as u32;
        self.picked.as_ref().is_none_or(|picked| picked.binary_search(&place).is_ok()).then_some(place)
    }
}

impl<'r> FromIterator<&'r Route> for Routes {
    fn from_iter<I: IntoIterator<Item = &'r Route>>(routes: I) -> Routes {
        let mut list: Vec<&Route> = routes.into_iter().collect();
        list.sort_unstable();
        list.dedup();
        Routes { list: list.into_iter().cloned().collect(), picked: None }
    }
}

impl PartialEq for Routes {
    fn eq(&self, other: &Routes) -> bool {
        self.iter().eq(other.iter())
    }
}
