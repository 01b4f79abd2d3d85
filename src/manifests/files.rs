//! Finds the files under the paths that the user named.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use wildmatch::WildMatch;

use super::report::Problem;

const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub struct Found {
    pub path: PathBuf,
    /// It was not named itself.
    pub is_in_a_folder: bool,
}

impl Found {
    pub fn is_kustomization(&self) -> bool {
        self.is_in_a_folder && has_a_kustomizations_name(&self.path)
    }

    pub fn is_among_a_charts_templates(&self) -> bool {
        let is_templates =
            |folder: &Path| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file();
        self.is_in_a_folder && self.path.ancestors().any(is_templates)
    }
}

/// A glob of `--exclude`. `*` also matches slashes, and `**/` any number of folders.
#[derive(Clone)]
pub struct Exclusion(Vec<WildMatch>);

impl Exclusion {
    pub fn parse(glob: &str) -> Result<Exclusion, &'static str> {
        let glob = glob.trim_start_matches("./").trim_end_matches('/');
        if glob.is_empty() {
            return Err("the glob is empty");
        }
        let (with_folders, without) = (glob.replace("**", "*"), glob.replace("**/", ""));
        let only_inside = glob.strip_prefix("**/").unwrap_or(glob).to_owned();
        let only_in_front = glob.replace("/**/", "/");
        Ok(Exclusion(
            [with_folders, without, only_inside, only_in_front].iter().map(|one| WildMatch::new(one)).collect(),
        ))
    }

    /// A folder that matches takes all in it along.
    fn matches(&self, path: &Path) -> bool {
        let mut names = path.ancestors().map(printed).filter(|name| !name.is_empty());
        names.any(|name| self.0.iter().any(|glob| glob.matches(&name)))
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn printed(path: &Path) -> String {
    if is_stdin(path) {
        "<stdin>".into()
    } else {
        path.strip_prefix(".").unwrap_or(path).to_string_lossy().into_owned()
    }
}

/// Each named file whatever it is called, and each folder's manifests in the order of their names.
pub fn find(paths: &[PathBuf], exclusions: &[Exclusion]) -> Vec<Result<Found, Problem>> {
    let is_wanted = |path: &Path| !exclusions.iter().any(|exclusion| exclusion.matches(path));
    let (mut found, mut folders_seen) = (Vec::new(), HashSet::new());
    for path in paths.iter().filter(|path| is_stdin(path) || is_wanted(path)) {
        if is_stdin(path) || !path.is_dir() {
            found.push(Ok(Found { path: path.clone(), is_in_a_folder: false }));
        } else {
            found.extend(walk(path, is_wanted, &mut folders_seen));
        }
    }
    found
}

/// Links can lead to one folder in very many ways, so each is read once.
fn walk(
    folder: &Path,
    is_wanted: impl Fn(&Path) -> bool,
    folders_seen: &mut HashSet<PathBuf>,
) -> Vec<Result<Found, Problem>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut is_new = |folder: &Path| folder.canonicalize().map_or(true, |real| folders_seen.insert(real));
    let visible = walk.filter_entry(|entry| {
        (entry.depth() == 0 || !entry.is_hidden())
            && is_wanted(entry.path())
            && (!entry.file_type().is_dir() || is_new(entry.path()))
    });
    visible
        .filter_map(|entry| match entry {
            Ok(entry) => (entry.file_type().is_file() && is_manifest(entry.path()))
                .then(|| Ok(Found { path: entry.into_path(), is_in_a_folder: true })),
            Err(error) => {
                let at = error.path().unwrap_or(folder);
                // A link back to an ancestor, or to nothing, hides no manifest unless it is named like one.
                let cause = error.io_error().filter(|_| is_wanted(at) && (is_manifest(at) || at.exists()))?;
                Some(Err(Problem::in_file(&at.to_string_lossy(), None, cause.to_string())))
            }
        })
        .collect()
}

fn has_a_kustomizations_name(path: &Path) -> bool {
    KUSTOMIZATIONS.iter().any(|name| path.ends_with(name))
}

fn is_manifest(path: &Path) -> bool {
    let is_known =
        |ending: &std::ffi::OsStr| ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known));
    path.extension().is_some_and(is_known) || has_a_kustomizations_name(path)
}
