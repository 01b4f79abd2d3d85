//! Counts the work of one review, so that its cost has a bound which no clock decides.
//!
//! The count is the thread's, since work is also done in places that cannot be handed one, such as a schema's keyword.
//! A unit is about a nanosecond.

use std::cell::Cell;

/// One host or one path, from reading it to looking it up.
pub const CLAIM: usize = 2_500;
/// For each sort of [`Work`].
const BUDGET: usize = 100_000_000;
pub const MAX_CLAIMS: usize = BUDGET / CLAIM;
/// What may be done on a thread that serves connections.
const LIGHT: usize = 2_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    Claims,
    Regexes,
    /// Those of house rules.
    Patterns,
}

type Spent = [usize; 3];

thread_local! {
    static SPENT: Cell<Option<Spent>> = const { Cell::new(None) };
    static SPENT_LIGHTLY: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The work done on one object.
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
        [Work::Claims, Work::Regexes, Work::Patterns].into_iter().find(|work| self.0.get()[*work as usize] > BUDGET)
    }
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

/// Gives up early on a task that is too much for a thread that serves connections.
pub fn if_light<T>(task: impl FnOnce() -> T) -> Option<T> {
    SPENT_LIGHTLY.set(Some(0));
    let _restore = OnDrop(|| SPENT_LIGHTLY.set(None));
    let result = task();
    weigh(0).then_some(result)
}

/// A review that panics must not leave its count to the next.
struct OnDrop<F: FnMut()>(F);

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
            assert!(spend(Work::Claims, BUDGET) && spend(Work::Regexes, BUDGET));
            assert!(!inner.run(|| spend(Work::Patterns, BUDGET + 1)));
            assert!(spend(Work::Patterns, 1));
        });
        assert_eq!((outer.over_budget(), inner.over_budget()), (None, Some(Work::Patterns)));
        assert!(!outer.run(|| spend(Work::Claims, 1)));
        assert!(spend(Work::Claims, usize::MAX));
    }

    #[test]
    fn heavy_work_is_given_up_and_leaves_no_trace() {
        assert_eq!(if_light(|| weigh(LIGHT)), Some(true));
        assert_eq!(if_light(|| Meter::default().run(|| spend(Work::Regexes, LIGHT + 1))), None);
        assert!(weigh(usize::MAX));
    }
}
