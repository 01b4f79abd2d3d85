//! What one run of `check` is about: what is stored, what a change removes of that, and what it applies.

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use super::find::{Manifest, Sort};
use super::input::{Input, Source};
use super::report::Problem;
use crate::text::Plain;

/// Kind, namespace and name.
pub type Id<'a> = [&'a str; 3];

#[derive(Default)]
pub struct Change {
    pub existing: Input,
    pub deleted: Input,
    pub applied: Input,
    /// For manifests that name none.
    pub namespace: String,
}

impl Change {
    pub fn id<'a>(&'a self, manifest: &'a Manifest) -> Id<'a> {
        let has_namespace = !matches!(manifest.sort, Sort::Namespace | Sort::IngressClass);
        [manifest.kind(), if has_namespace { manifest.namespace(&self.namespace) } else { "" }, manifest.name()]
    }

    pub fn applied_ids(&self) -> HashSet<Id<'_>> {
        self.applied.manifests.iter().map(|(_, manifest)| self.id(manifest)).collect()
    }

    /// Of the stored objects that are gone afterwards. One that the change also applies has only moved.
    pub fn removed_ids(&self) -> HashSet<Id<'_>> {
        if self.deleted.manifests.is_empty() {
            return HashSet::new();
        }
        // A stored object may have its namespace from a kustomization, which the deleted file alone does not show.
        let files: HashSet<PathBuf> =
            self.deleted.manifests.iter().filter_map(|(source, _)| real_path(source)).collect();
        let is_in_a_deleted_file = |source| real_path(source).is_some_and(|path| files.contains(&path));
        let by_file = self.existing.manifests.iter().filter(|(source, _)| is_in_a_deleted_file(source));
        let removed: HashSet<Id> =
            by_file.chain(self.deleted_elsewhere()).map(|(_, manifest)| self.id(manifest)).collect();
        &removed - &self.applied_ids()
    }

    /// What `--deleted` names in files that are no part of `--existing`.
    fn deleted_elsewhere(&self) -> impl Iterator<Item = &(Rc<Source>, Manifest)> {
        let stored: HashSet<PathBuf> =
            self.existing.manifests.iter().filter_map(|(source, _)| real_path(source)).collect();
        self.deleted
            .manifests
            .iter()
            .filter(move |(source, _)| real_path(source).is_none_or(|path| !stored.contains(&path)))
    }

    pub fn errors(&self) -> Vec<Problem> {
        [&self.existing, &self.deleted, &self.applied].iter().flat_map(|input| input.errors.iter().cloned()).collect()
    }

    pub fn notes(&self) -> Vec<Problem> {
        let mut notes = Vec::from_iter(self.applied.note());
        if self.deleted.manifests.is_empty() {
            return notes;
        }
        let stored: HashSet<Id> = self.existing.manifests.iter().map(|(_, manifest)| self.id(manifest)).collect();
        for (source, manifest) in self.deleted_elsewhere().filter(|(_, one)| one.is_of_concern()) {
            let id @ [kind, namespace, name] = self.id(manifest);
            if !stored.contains(&id) {
                let note = format!("{kind} {}/{} is deleted, but is not in --existing", Plain(namespace), Plain(name));
                notes.push(Problem::in_file(&source.name, None, note));
            }
        }
        notes
    }
}

fn real_path(source: &Source) -> Option<PathBuf> {
    source.file.path.canonicalize().ok()
}
