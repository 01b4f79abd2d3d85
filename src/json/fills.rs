//! Sets fields of an object to their defaults, leaving out those that would spoil it.

use std::collections::HashSet;

use super::{Field, Json, Step};

/// A value for a field. `Null` removes it.
pub type Fill = (Field, Json<'static>);

/// `object` after the steps that cause no fault, if that differs from it.
pub fn take_harmless<'a>(
    mut steps: Vec<Vec<Fill>>,
    object: &Json<'a>,
    new_faults: impl Fn(&Json) -> Vec<Field>,
) -> Option<Json<'a>> {
    while !steps.is_empty() {
        let next = filled(object, &steps);
        let faults = new_faults(&next);
        let faults = Faults::new(&faults);
        let dropped_one = drop_steps(&mut steps, |field| faults.touch(field))
            || drop_steps(&mut steps, |field| faults.lie_in_a_parent_made_for(field, object));
        // A fault that no default answers for was only hidden before, as a missing pathType hides its backend's.
        if !dropped_one {
            return (next != *object).then_some(next);
        }
    }
    None
}

/// Drops each step that has a field to blame, and says whether there was one.
fn drop_steps(steps: &mut Vec<Vec<Fill>>, is_to_blame: impl Fn(&Field) -> bool) -> bool {
    steps.extract_if(.., |step| step.iter().any(|(field, _)| is_to_blame(field))).count() > 0
}

struct Faults<'f> {
    at: HashSet<&'f [Step]>,
    /// The faulty fields and all their parents.
    at_or_above: HashSet<&'f [Step]>,
}

impl<'f> Faults<'f> {
    fn new(fields: &'f [Field]) -> Self {
        Faults { at: fields.iter().map(Field::steps).collect(), at_or_above: fields.iter().flat_map(lineage).collect() }
    }

    /// Whether one is at `field`, inside it, or at a parent of it.
    fn touch(&self, field: &Field) -> bool {
        self.at_or_above.contains(field.steps()) || lineage(field).any(|parent| self.at.contains(parent))
    }

    /// A default also answers for the missing parents that it brought into being.
    fn lie_in_a_parent_made_for(&self, field: &Field, object: &Json) -> bool {
        lineage(field)
            .any(|parent| self.at_or_above.contains(parent) && object.at(&field.prefix(parent.len())).is_null())
    }
}

/// The first default for a field wins, and none lands inside or over another's value in the same round.
fn filled<'a>(object: &Json<'a>, steps: &[Vec<Fill>]) -> Json<'a> {
    let (mut next, mut taken) = (object.clone(), HashSet::new());
    for (field, value) in steps.iter().flatten() {
        if value.is_null() {
            next.remove(field);
        } else if !lineage(field).any(|parent| taken.contains(parent)) && next.at(field) == object.at(field) {
            next.set(field, value.clone());
            taken.insert(field.steps());
        }
    }
    next
}

/// A field's parents from the top, and then the field.
fn lineage(field: &Field) -> impl Iterator<Item = &[Step]> {
    (1..=field.steps().len()).map(|len| &field.steps()[..len])
}
