//! Visits every value of a tree, and makes a [`Field`] only for those that are asked about.

use super::{Field, Json};

/// The way from the root of a walk to one value.
pub struct Trail<'t> {
    /// The member that the value is, or whose list it is in.
    pub key: &'t str,
    index: Option<usize>,
    owner: Option<&'t Trail<'t>>,
}

impl Trail<'_> {
    /// The key of the object that has this member.
    pub fn owner_key(&self) -> &str {
        self.owner.map_or("", |owner| owner.key)
    }

    pub fn field(&self) -> Field {
        let member = self.owner.map(Trail::field).unwrap_or_default().member(self.key);
        self.index.into_iter().fold(member, Field::index)
    }
}

impl<'a> Json<'a> {
    /// Visits all that is below this member of the root. A list is not visited, but its items are. `visit` says
    /// whether to go on into a value.
    pub fn walk(&'a self, key: &str, visit: &mut impl FnMut(&Trail, &'a Json<'a>) -> bool) {
        self.walk_members(&Trail { key, index: None, owner: None }, visit);
    }

    fn walk_members(&'a self, owner: &Trail, visit: &mut impl FnMut(&Trail, &'a Json<'a>) -> bool) {
        for (key, member) in self.members() {
            let mut enter = |index, value: &'a Json<'a>| {
                let trail = Trail { key, index, owner: Some(owner) };
                if visit(&trail, value) {
                    value.walk_members(&trail, visit);
                }
            };
            match member {
                Json::Array(items) => items.iter().enumerate().for_each(|(index, item)| enter(Some(index), item)),
                _ => enter(None, member),
            }
        }
    }
}
