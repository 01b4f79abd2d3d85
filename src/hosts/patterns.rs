//! Finds the patterns that match a host, at a cost that does not grow with their number.

use std::collections::HashMap;

use super::pattern::{Captured, Pattern, Shape};

/// Patterns of one shape differ only in their fixed text, which can be cut out of a host and looked up.
#[derive(Default)]
pub struct Patterns {
    /// Each with the index of its entry.
    all: Vec<(Pattern, usize)>,
    /// Places in `all`, by the digest of the fixed text.
    by_shape: HashMap<Shape, HashMap<u64, Vec<usize>>>,
}

impl Patterns {
    pub fn new(all: Vec<(Pattern, usize)>) -> Patterns {
        let mut by_shape: HashMap<Shape, HashMap<u64, Vec<usize>>> = HashMap::new();
        for (place, (pattern, _)) in all.iter().enumerate() {
            by_shape.entry(pattern.shape()).or_default().entry(pattern.fixed_text()).or_default().push(place);
        }
        Patterns { all, by_shape }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The entry of each, in the order in which they were given.
    pub fn matching<'h>(&self, host: &'h str) -> impl Iterator<Item = (usize, Captured<'h>)> {
        let candidates = self.by_shape.iter().filter_map(|(shape, places)| places.get(&shape.fixed_text_in(host)?));
        let mut places: Vec<usize> = candidates.flatten().copied().collect();
        places.sort_unstable();
        places.into_iter().filter_map(move |place| Some((self.all[place].1, self.all[place].0.matches(host)?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(rng: &mut fastrand::Rng, labels: &[&str]) -> String {
        (0..rng.usize(1..5)).map(|_| labels[rng.usize(..labels.len())]).collect::<Vec<_>>().join(".")
    }

    #[test]
    fn it_finds_what_a_scan_does() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let labels = [
            "a",
            "b",
            "a-b",
            "*",
            "**",
            "{namespace}",
            "a-{namespace}",
            "{namespace}-b",
            "b{namespace}a",
            "a*",
            "*-b",
            "b*a",
        ];
        let all: Vec<Pattern> = (0..400).filter_map(|_| name(rng, &labels).try_into().ok()).collect();
        let (patterns, mut found) = (Patterns::new(all.iter().cloned().zip(0..).collect()), 0);
        for _ in 0..2000 {
            let host = name(rng, &["a", "b", "a-b", "a-a", "bba", "*", "é"]);
            let scanned: Vec<usize> = (0..all.len()).filter(|index| all[*index].matches(&host).is_some()).collect();
            assert_eq!(patterns.matching(&host).map(|(index, _)| index).collect::<Vec<_>>(), scanned, "{host}");
            found += scanned.len();
        }
        assert!(found > 2000);
    }

    #[test]
    fn many_patterns_have_few_shapes_and_few_candidates() {
        let forms = ["*.tN.example.com", "**.tN.example.org", "appN.*.example.net", "{namespace}-N.example.com"];
        let names = (1000..6000).flat_map(|number| forms.map(|form| form.replace('N', &number.to_string())));
        let patterns = Patterns::new(names.map(|name| name.try_into().unwrap()).zip(0..).collect());
        assert_eq!(patterns.by_shape.len(), forms.len());
        assert!(patterns.by_shape.values().flat_map(HashMap::values).all(|places| places.len() == 1));
    }
}
