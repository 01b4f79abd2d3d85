//! The files that a policy was read from, so that a change to any of them is noticed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

type Contents = Result<String, String>;

#[derive(Clone, Default)]
pub struct Sources(Arc<Mutex<Vec<(PathBuf, Contents)>>>);

impl Sources {
    /// Reads each file once, so that all who ask see the same text.
    pub(super) fn read(&self, path: &Path) -> Contents {
        let mut files = self.0.lock();
        if let Some((_, contents)) = files.iter().find(|(known, _)| known == path) {
            return contents.clone();
        }
        let contents = read(path);
        files.push((path.to_owned(), contents.clone()));
        contents
    }

    pub fn have_changed(&self) -> bool {
        self.0.lock().iter().any(|(path, contents)| read(path) != *contents)
    }
}

fn read(path: &Path) -> Contents {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed { Err(format!("it is not valid {}", encoding.name())) } else { Ok(text.into_owned()) }
}
