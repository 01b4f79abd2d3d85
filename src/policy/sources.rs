//! The files that a policy is read from, so that a change to any of them is noticed.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

type Contents = Result<String, String>;

#[derive(Clone, Default)]
pub struct Sources {
    files: Arc<Mutex<Vec<(PathBuf, Contents)>>>,
    /// No file is read from the disk.
    is_sealed: bool,
}

impl Sources {
    /// Only these, by their names. Whoever wrote them learns nothing of this machine's files.
    pub fn sealed<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Sources {
        let sources = Sources { is_sealed: true, ..Sources::default() };
        files.into_iter().for_each(|(name, text)| sources.add(Path::new(name), text));
        sources
    }

    /// It counts in place of any file at `path`.
    pub(super) fn add(&self, path: &Path, text: &str) {
        self.files.lock().push((path.to_owned(), Ok(text.trim_start_matches('\u{feff}').to_owned())));
    }

    /// Reads each file once, so that all who ask see the same text.
    pub(super) fn read(&self, path: &Path) -> Contents {
        let mut files = self.files.lock();
        if let Some((_, contents)) = files.iter().find(|(known, _)| steps(known).eq(steps(path))) {
            return contents.clone();
        }
        let contents = if self.is_sealed { Err("the ConfigMap has no such key".into()) } else { read(path) };
        files.push((path.to_owned(), contents.clone()));
        contents
    }

    pub fn have_changed(&self) -> bool {
        self.files.lock().iter().any(|(path, contents)| read(path) != *contents)
    }

    /// Whether a file was asked for that is not beside the policy.
    pub fn lead_elsewhere(&self) -> bool {
        self.files.lock().iter().any(|(path, _)| steps(path).count() > 1)
    }
}

fn steps(path: &Path) -> impl Iterator<Item = Component<'_>> {
    path.components().filter(|step| *step != Component::CurDir)
}

fn read(path: &Path) -> Contents {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed { Err(format!("it is not valid {}", encoding.name())) } else { Ok(text.into_owned()) }
}
