//! Applies defaults to an object, leaving out those that would spoil it.

use std::collections::HashSet;

use crate::json::{Field, Json, Step};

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
        let at: HashSet<&[Step]> = faults.iter().map(Field::steps).collect();
        let above: HashSet<&[Step]> = faults.iter().flat_map(lineage).collect();
        let touches = |field: &Field| above.contains(field.steps()) || lineage(field).any(|parent| at.contains(parent));
        // A default also answers for the missing parents that it brought into being.
        let made_parent = |field: &Field| {
            lineage(field).any(|parent| above.contains(parent) && object.at(&field.prefix(parent.len())).is_null())
        };
        let before = steps.len();
        for is_to_blame in [&touches as &dyn Fn(&Field) -> bool, &made_parent] {
            if !faults.is_empty() && steps.len() == before {
                steps.retain(|step| !step.iter().any(|(field, _)| is_to_blame(field)));
            }
        }
        // Any fault that is left was only hidden before, as a missing pathType hides its backend's.
        if steps.len() == before {
            return (next != *object).then_some(next);
        }
    }
    None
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
