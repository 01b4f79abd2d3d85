//! The two things that `check` takes from a kustomization: which files are patches, and the namespace of the others.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::find::{Manifest, Sort};
use super::input::Source;
use crate::json::{Field, Json};

const PATCH_LISTS: [&str; 3] = ["patches", "patchesStrategicMerge", "patchesJson6902"];

/// By each file's real path.
#[derive(Default)]
struct Listed {
    patches: HashSet<PathBuf>,
    /// With the namespace that each gets.
    resources: HashMap<PathBuf, Option<String>>,
}

impl Listed {
    fn add(&mut self, folder: &Path, kustomization: &Json) {
        // An inline patch, or a URL, names no file here.
        let file = |entry: &Json| folder.join(entry.as_word().or(entry.get("path").as_word())?).canonicalize().ok();
        self.patches.extend(PATCH_LISTS.iter().flat_map(|list| kustomization.get(list).items()).filter_map(file));

        let namespace = kustomization.get("namespace").as_word().map(str::to_owned);
        let own_folder = folder.canonicalize().ok();
        for resource in kustomization.get("resources").items().iter().filter_map(file) {
            // Of several that list one file, the one beside it counts, and otherwise the first.
            let is_beside = resource.parent() == own_folder.as_deref();
            let known = self.resources.entry(resource).or_default();
            if known.is_none() || (is_beside && namespace.is_some()) {
                known.clone_from(&namespace);
            }
        }
    }
}

pub fn apply(manifests: &mut [(Rc<Source>, Manifest)], sets_namespaces: bool) {
    let mut listed = Listed::default();
    for (source, manifest) in manifests.iter().filter(|(_, manifest)| manifest.sort == Sort::Kustomization) {
        listed.add(source.file.path.parent().unwrap_or(Path::new(".")), &manifest.document.value);
    }
    if listed.patches.is_empty() && listed.resources.is_empty() {
        return;
    }
    for of_one_file in manifests.chunk_by_mut(|(a, _), (b, _)| Rc::ptr_eq(a, b)) {
        let file = &of_one_file[0].0.file;
        let Some(path) = file.path.canonicalize().ok().filter(|_| file.is_in_a_folder) else { continue };
        for (_, manifest) in of_one_file {
            let has_a_namespace = matches!(manifest.sort, Sort::Known(_) | Sort::Mistyped);
            match listed.resources.get(&path) {
                None if listed.patches.contains(&path) => manifest.sort = Sort::Other,
                Some(Some(namespace)) if sets_namespaces && has_a_namespace => {
                    manifest.document.value.set(&Field::new("metadata.namespace"), namespace.clone().into());
                }
                _ => {}
            }
        }
    }
}
