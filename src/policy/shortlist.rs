//! Narrows the overrides down to those that may match a write, at a cost that does not grow with their number.

use std::collections::{BTreeSet, HashMap};

/// What an override is filed under. A write has one namespace, one name and one user, and several of the others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Trait {
    Namespace,
    Name,
    User,
    Group,
    /// Of its namespace, as `key=value`.
    Label,
}

#[derive(Default)]
struct Prefixes {
    lengths: BTreeSet<usize>,
    overrides: HashMap<String, Vec<usize>>,
}

#[derive(Default)]
pub struct Shortlist {
    filed: HashMap<Trait, Prefixes>,
    /// Those that nothing narrows down.
    others: Vec<usize>,
}

impl Shortlist {
    /// Takes, for each override, a trait and the prefixes of which any write that it matches has one.
    pub fn new(overrides: impl Iterator<Item = Option<(Trait, Vec<String>)>>) -> Shortlist {
        let mut shortlist = Shortlist::default();
        for (index, filing) in overrides.enumerate() {
            let Some((by, prefixes)) = filing else {
                shortlist.others.push(index);
                continue;
            };
            let filed = shortlist.filed.entry(by).or_default();
            for prefix in prefixes {
                filed.lengths.insert(prefix.len());
                filed.overrides.entry(prefix).or_default().push(index);
            }
        }
        shortlist
    }

    /// In the policy's order.
    pub fn of(&self, values: impl Fn(Trait) -> Vec<String>) -> Vec<usize> {
        let mut found = self.others.clone();
        for (by, filed) in &self.filed {
            for value in values(*by) {
                let prefixes = filed.lengths.range(..=value.len()).filter_map(|length| value.get(..*length));
                found.extend(prefixes.filter_map(|prefix| filed.overrides.get(prefix)).flatten());
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_thousands_only_those_with_a_fitting_prefix_are_left() {
        let teams = (0..5000).map(|team| Some((Trait::Namespace, vec![format!("team-{team}-")])));
        let shortlist = Shortlist::new(teams.chain([None, Some((Trait::User, vec![String::new()]))]));
        assert_eq!(shortlist.of(|_| vec!["team-17-prod".into()]), [17, 5000, 5001]);
    }
}
