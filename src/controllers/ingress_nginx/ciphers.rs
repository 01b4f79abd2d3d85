//! OpenSSL's cipher lists. nginx refuses one that leaves no suite for TLS 1.2 or below.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

/// By their lines in the table.
type Suites = BTreeSet<usize>;

static BY_WORD: LazyLock<HashMap<&str, Suites>> = LazyLock::new(|| {
    let mut by_word = HashMap::<_, Suites>::new();
    for (suite, line) in include_str!("ciphers.txt").lines().enumerate().skip(1) {
        line.split(' ').for_each(|word| _ = by_word.entry(word).or_default().insert(suite));
    }
    by_word
});

pub fn is_usable(list: &str) -> bool {
    let list =
        list.strip_prefix("DEFAULT").map_or(list.into(), |rest| format!("ALL:!COMPLEMENTOFDEFAULT:!eNULL:{rest}"));
    let (mut chosen, mut barred) = (Suites::new(), Suites::new());
    for rule in list.split([':', ',']).flat_map(rules_in) {
        if let Some(command) = rule.strip_prefix('@') {
            let is_a_level =
                command.strip_prefix("SECLEVEL=").is_some_and(|level| matches!(level.as_bytes(), [b'0'..=b'5']));
            if command != "STRENGTH" && !is_a_level {
                return false;
            }
            continue;
        }
        let (sign, words) = rule.split_at(usize::from(rule.starts_with(['!', '-', '+'])));
        let Some(suites) = selected_by(words) else { return false };
        match sign {
            "" => chosen.extend(suites),
            "-" => chosen.retain(|suite| !suites.contains(suite)),
            "!" => barred.extend(suites),
            _ => {}
        }
    }
    !chosen.is_subset(&barred)
}

/// A `!` or an `@` starts a rule with no separator before it.
fn rules_in(item: &str) -> Vec<&str> {
    let starts: Vec<usize> = [0].into_iter().chain(item.match_indices(['!', '@']).map(|(at, _)| at)).collect();
    let ends = starts[1..].iter().copied().chain([item.len()]);
    starts.iter().zip(ends).map(|(start, end)| &item[*start..end]).filter(|rule| !rule.is_empty()).collect()
}

/// `None` where OpenSSL cannot read them. A word that it does not know selects nothing.
fn selected_by(words: &str) -> Option<Suites> {
    let mut suites = &BY_WORD["ALL"] | &BY_WORD["COMPLEMENTOFALL"];
    for word in words.split('+') {
        match BY_WORD.get(word) {
            Some(own) => suites.retain(|suite| own.contains(suite)),
            None if word.is_empty() => return None,
            None => return Some(Suites::new()),
        }
    }
    Some(suites)
}
