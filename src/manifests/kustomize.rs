//! The two things that `check` takes from a kustomization: which files are patches, and the namespace of the others.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::find::{Manifest, Sort};
use super::input::Source;
use crate::json::{Field, Json};

const PATCH_LISTS: [&str; 3] = ["patches", "patchesStrategicMerge", "patchesJson6902"];
const RESOURCE_LISTS: [&str; 3] = ["resources", "bases", "components"];

/// By real paths. A kustomization goes by its folder.
#[derive(Default)]
struct Listed {
    patches: HashSet<PathBuf>,
    /// The kustomizations that list each file or folder, in the order in which they were read.
    listers: HashMap<PathBuf, Vec<PathBuf>>,
    namespaces: HashMap<PathBuf, String>,
    /// The folders that Flux builds, each with the namespace that it forces.
    targets: HashMap<PathBuf, Option<String>>,
}

impl Listed {
    fn add(&mut self, folder: &Path, kustomization: &Json) {
        let Ok(folder) = folder.canonicalize() else { return };
        if is_of_flux(kustomization) {
            // Its path starts at the repository's root, which is some folder above.
            let (spec, mut above) = (kustomization.get("spec"), folder.ancestors());
            let path = spec.get("path").text().trim_start_matches('/');
            let target = above.find_map(|root| root.join(path).canonicalize().ok()).filter(|built| *built != folder);
            return self
                .targets
                .extend(target.map(|built| (built, spec.get("targetNamespace").as_word().map(Into::into))));
        }
        // An inline patch, or a URL, names no file here.
        let file = |entry: &Json| folder.join(entry.as_word().or(entry.get("path").as_word())?).canonicalize().ok();
        let entries = |lists: [&'static str; 3]| lists.into_iter().flat_map(|list| kustomization.get(list).items());
        self.patches.extend(entries(PATCH_LISTS).filter_map(file));
        for resource in entries(RESOURCE_LISTS).filter_map(file) {
            self.listers.entry(resource).or_default().push(folder.clone());
        }
        self.namespaces.extend(kustomization.get("namespace").as_word().map(|name| (folder, name.to_owned())));
    }

    /// That of the nearest kustomization above `path` which has one. Any of them may be the one that is built, so the
    /// one beside `path` comes first, and otherwise the first that was read.
    fn namespace_of(&self, path: &Path) -> Option<&String> {
        if let Some(Some(forced)) = path.ancestors().find_map(|folder| self.targets.get(folder)) {
            return Some(forced);
        }
        let (mut level, mut seen) = (vec![path], HashSet::new());
        while !level.is_empty() {
            let listers = level.iter().filter_map(|one| self.listers.get(*one)).flatten().map(PathBuf::as_path);
            level = listers.filter(|folder| seen.insert(*folder)).collect();
            level.sort_by_key(|folder| path.parent() != Some(folder));
            let forced = |folder: &Path| self.targets.get(folder)?.as_ref();
            if let Some(namespace) = level.iter().find_map(|folder| forced(folder).or(self.namespaces.get(*folder))) {
                return Some(namespace);
            }
        }
        None
    }
}

pub fn is_of_flux(object: &Json) -> bool {
    object.get("apiVersion").text().starts_with("kustomize.toolkit.fluxcd.io/")
}

pub fn apply(manifests: &mut [(Rc<Source>, Manifest)], sets_namespaces: bool) {
    let mut listed = Listed::default();
    for (source, manifest) in manifests.iter().filter(|(_, manifest)| manifest.sort == Sort::Kustomization) {
        listed.add(source.file.path.parent().unwrap_or(Path::new(".")), &manifest.document.value);
    }
    if listed.patches.is_empty() && listed.listers.is_empty() && listed.targets.is_empty() {
        return;
    }
    for of_one_file in manifests.chunk_by_mut(|(a, _), (b, _)| Rc::ptr_eq(a, b)) {
        let file = &of_one_file[0].0.file;
        let Some(path) = file.path.canonicalize().ok().filter(|_| file.is_in_a_folder) else { continue };
        let is_a_patch = listed.patches.contains(&path) && !listed.listers.contains_key(&path);
        let namespace = listed.namespace_of(&path).filter(|_| sets_namespaces);
        for (_, manifest) in of_one_file {
            match (manifest.sort, namespace) {
                _ if is_a_patch => manifest.sort = Sort::Other,
                (Sort::Known(_) | Sort::Mistyped(_), Some(namespace)) => {
                    manifest.document.value.set(&Field::new("metadata.namespace"), namespace.clone().into());
                }
                _ => {}
            }
        }
    }
}
