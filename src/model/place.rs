//! Where in an object something is written. Few places end up in a finding, so making one allocates nothing.

use crate::json::Field;

#[derive(Clone, Debug)]
pub enum Place<'a> {
    Annotation(&'a str),
    /// A path such as `spec.rules[].host`, with an index for each `[]`.
    Listed(&'static str, [usize; 3]),
    Field(Field),
}

impl Place<'_> {
    pub fn at<const N: usize>(path: &'static str, indexes: [usize; N]) -> Self {
        let mut all = [0; 3];
        all[..N].copy_from_slice(&indexes);
        Place::Listed(path, all)
    }

    pub fn field(&self) -> Field {
        match self {
            Place::Annotation(key) => Field::annotation(key),
            Place::Field(field) => field.clone(),
            Place::Listed(path, indexes) => {
                let mut indexes = indexes.iter();
                path.split('.').fold(Field::default(), |field, step| match step.strip_suffix("[]") {
                    Some(list) => field.then(list).index(*indexes.next().expect("an index for each list")),
                    None => field.then(step),
                })
            }
        }
    }
}
