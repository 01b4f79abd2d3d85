//! Reads the files, folders and standard input that the user named.

use std::cell::Cell;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::find::{Manifest, Sort, manifests};
use super::report::Problem;
use crate::yaml;

const MAX_FILE_BYTES: u64 = 1 << 30;

pub struct Source {
    pub name: String,
    pub text: String,
}

#[derive(Default)]
pub struct Input {
    pub files: usize,
    pub manifests: Vec<(Rc<Source>, Manifest)>,
    pub errors: Vec<Problem>,
}

impl Input {
    /// What cannot be read goes to `errors`, and stops nothing.
    pub fn read(paths: &[PathBuf], keep_other_kinds: bool) -> Input {
        let mut input = Input::default();
        let mut folders_seen = HashSet::new();
        let files: Vec<_> = paths.iter().flat_map(|path| files(path, &mut folders_seen)).collect();
        let parse = |source: &Source, alias_reserve| -> Vec<_> {
            let is_wanted = |found: &Result<Manifest, _>| {
                keep_other_kinds || !matches!(found, Ok(Manifest { sort: Sort::Other, .. }))
            };
            manifests(&source.text, alias_reserve).filter(is_wanted).collect()
        };
        let read = files.into_par_iter().map(|path| {
            let source = load(&path?)?;
            Ok((parse(&source, Rc::default()), source))
        });
        // The few files that need the reserve are read again, in order, so that the result is always the same.
        let alias_reserve = Rc::new(Cell::new(yaml::ALIAS_RESERVE));
        for file in read.collect::<Vec<_>>() {
            match file {
                Ok((mut found, source)) => {
                    if found.iter().any(|one| one.as_ref().is_err_and(yaml::Error::is_about_aliases)) {
                        found = parse(&source, alias_reserve.clone());
                    }
                    input.add(Rc::new(source), found);
                }
                Err(problem) => input.errors.push(problem),
            }
        }
        input
    }

    fn add(&mut self, source: Rc<Source>, found: Vec<Result<Manifest, yaml::Error>>) {
        self.files += 1;
        for manifest in found {
            match manifest {
                Ok(manifest) => self.manifests.push((source.clone(), manifest)),
                Err(error) => self.errors.push(Problem::in_file(&source.name, Some(error.position), error.message)),
            }
        }
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A named file whatever it is called, or a folder's manifests in the order of their names. Links can lead to one
/// folder in very many ways, so each is read once.
fn files(path: &Path, folders_seen: &mut HashSet<PathBuf>) -> Vec<Result<PathBuf, Problem>> {
    if is_stdin(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut is_new = |folder: &Path| folder.canonicalize().map_or(true, |real| folders_seen.insert(real));
    let visible = walk.filter_entry(|entry| {
        (entry.depth() == 0 || !entry.is_hidden()) && (!entry.file_type().is_dir() || is_new(entry.path()))
    });
    visible
        .filter_map(|entry| match entry {
            Ok(entry) => (entry.file_type().is_file() && is_manifest(entry.path())).then(|| Ok(entry.into_path())),
            Err(error) => {
                let at = error.path().unwrap_or(path);
                // A link back to an ancestor, or to nothing, hides no manifest unless it is named like one.
                let cause = error.io_error().filter(|_| is_manifest(at) || at.exists())?;
                Some(Err(Problem::in_file(&at.to_string_lossy(), None, cause.to_string())))
            }
        })
        .collect()
}

fn is_manifest(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

fn load(path: &Path) -> Result<Source, Problem> {
    let (name, text) = if is_stdin(path) {
        ("<stdin>".to_owned(), text(io::stdin()))
    } else {
        (path.strip_prefix(".").unwrap_or(path).to_string_lossy().into_owned(), File::open(path).and_then(text))
    };
    match text {
        Ok(text) => Ok(Source { name, text }),
        Err(error) => Err(Problem::in_file(&name, None, error.to_string())),
    }
}

fn text(reader: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("larger than 1 GiB"));
    }
    // Like kubectl, this follows a byte-order mark and replaces bytes that are not text.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
