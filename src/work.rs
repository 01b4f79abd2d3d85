//! Counts the work of one review, so that its cost has a bound which no clock decides. A unit is about a nanosecond.
//!
//! Whatever can be cut short is handed an [`Allowance`]. The exception is a regex, which also runs where nothing can be
//! handed to it, such as in a schema's keyword. Its count is the thread's, and belongs to the [`Meter`] that is running.
//! So is the count of [`if_light`], which only decides on which thread a task runs.

use std::cell::Cell;

/// One host or one path, from reading it to looking it up.
pub const CLAIM: usize = 2_500;
/// One stored object or claim that a look-up passes.
pub const LOOK_UP: usize = 200;
/// Finding where a key would be in the index.
pub const SEARCH: usize = 1_000;
pub const MAX_CLAIMS: usize = 40_000;
/// For each sort of [`Work`].
const BUDGET: usize = 100_000_000;
/// What may be done on a thread that serves connections.
pub const LIGHT: usize = 2_000_000;

/// How much work may still be done. The default has no limit.
pub struct Allowance {
    /// `None` once it is spent.
    left: Cell<Option<usize>>,
}

impl Default for Allowance {
    fn default() -> Self {
        Allowance::of(usize::MAX)
    }
}

impl Allowance {
    pub fn of(units: usize) -> Allowance {
        Allowance { left: Cell::new(Some(units)) }
    }

    /// For reading one object's claims.
    pub fn for_claims() -> Allowance {
        Allowance::of(MAX_CLAIMS * CLAIM)
    }

    /// Whether the work may be done.
    #[must_use]
    pub fn spend(&self, units: usize) -> bool {
        self.left.set(self.left.get().and_then(|left| left.checked_sub(units)).filter(|_| weigh(units)));
        !self.is_spent()
    }

    /// Whether some work has been refused.
    pub fn is_spent(&self) -> bool {
        self.left.get().is_none()
    }

    /// As many of `items` as it lasts for.
    pub fn limit<I: Iterator>(&self, items: I, units_each: usize) -> impl Iterator<Item = I::Item> {
        items.take_while(move |_| self.spend(units_each))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    Regexes,
    /// Those of house rules.
    Patterns,
}

type Spent = [usize; 2];

thread_local! {
    static SPENT: Cell<Option<Spent>> = const { Cell::new(None) };
    static SPENT_LIGHTLY: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The work of regexes on one object.
#[derive(Default)]
pub struct Meter(Cell<Spent>);

impl Meter {
    /// If the meter is over its budget afterwards, some of the task was left out.
    pub fn run<T>(&self, task: impl FnOnce() -> T) -> T {
        let outer = SPENT.replace(Some(self.0.get()));
        let _restore = OnDrop(|| self.0.set(SPENT.replace(outer).unwrap_or_default()));
        task()
    }

    pub fn over_budget(&self) -> Option<Work> {
        self.run(over_budget)
    }
}

/// Of the meter that is running.
pub fn over_budget() -> Option<Work> {
    let spent = SPENT.get()?;
    [Work::Regexes, Work::Patterns].into_iter().find(|work| spent[*work as usize] > BUDGET)
}

/// Whether the work may be done. Outside a [`Meter`], it always may.
#[must_use]
pub fn spend(work: Work, units: usize) -> bool {
    let Some(mut spent) = SPENT.get() else { return true };
    spent[work as usize] = spent[work as usize].saturating_add(units);
    SPENT.set(Some(spent));
    weigh(units) && spent[work as usize] <= BUDGET
}

/// For work that has a bound of its own. It is refused only inside [`if_light`], and so changes no verdict.
pub fn weigh(units: usize) -> bool {
    let spent = SPENT_LIGHTLY.get().map(|spent| spent.saturating_add(units));
    SPENT_LIGHTLY.set(spent);
    spent.is_none_or(|spent| spent <= LIGHT)
}

/// Whether the result of the task that is running will be thrown away, and the task run again elsewhere.
pub fn is_given_up() -> bool {
    SPENT_LIGHTLY.get().is_some_and(|spent| spent > LIGHT)
}

/// Gives up early on a task that is too much for a thread that serves connections.
pub fn if_light<T>(task: impl FnOnce() -> T) -> Option<T> {
    SPENT_LIGHTLY.set(Some(0));
    let _restore = OnDrop(|| SPENT_LIGHTLY.set(None));
    let result = task();
    (!is_given_up()).then_some(result)
}

/// A review that panics must not leave its state to the next.
pub(crate) struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_meter_and_each_sort_of_work_has_a_budget_of_its_own() {
        let (outer, inner) = (Meter::default(), Meter::default());
        outer.run(|| {
            assert!(spend(Work::Regexes, BUDGET));
            assert!(!inner.run(|| spend(Work::Patterns, BUDGET + 1)));
            assert!(spend(Work::Patterns, 1));
        });
        assert_eq!((outer.over_budget(), inner.over_budget()), (None, Some(Work::Patterns)));
        assert!(!outer.run(|| spend(Work::Regexes, 1)));
        assert!(spend(Work::Regexes, usize::MAX));
    }

    #[test]
    fn an_allowance_is_spent_only_once_it_has_refused() {
        let allowance = Allowance::of(30);
        assert_eq!((allowance.limit(0..3, 10).count(), allowance.is_spent()), (3, false));
        assert_eq!((allowance.limit(0..3, 10).count(), allowance.is_spent()), (0, true));
    }

    #[test]
    fn heavy_work_is_given_up_and_leaves_no_trace() {
        assert_eq!(if_light(|| weigh(LIGHT)), Some(true));
        assert_eq!(if_light(|| Meter::default().run(|| spend(Work::Regexes, LIGHT + 1))), None);
        assert_eq!(if_light(|| Allowance::default().spend(LIGHT + 1)), None);
        assert!(weigh(usize::MAX));
    }
}
