//! Reads the files, folders and standard input that the user named.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rayon::prelude::*;

use super::files::{self, Exclusion, Found, is_stdin};
use super::find::{Manifest, Sort, manifests};
use super::kustomize;
use super::report::Problem;
use super::variables::Variables;
use crate::kinds::Families;
use crate::text::count;
use crate::yaml;

const MAX_FILE_BYTES: u64 = 1 << 30;
/// `helm template` writes it above each document.
const HELM_SOURCE: &str = "# Source: ";

pub struct Source {
    pub name: String,
    pub text: String,
    pub file: Found,
    /// By the line on which each document starts.
    templates: OnceCell<Vec<(usize, Option<String>)>>,
}

#[derive(Clone, Copy, Default)]
pub struct Reader<'a> {
    pub keeps_other_kinds: bool,
    pub exclusions: &'a [Exclusion],
    pub variables: Option<&'a Variables>,
    pub takes_namespaces_from_kustomizations: bool,
}

#[derive(Default)]
pub struct Input {
    pub files: usize,
    pub manifests: Vec<(Rc<Source>, Manifest)>,
    pub errors: Vec<Problem>,
    pub(super) unrendered_templates: usize,
}

impl Reader<'_> {
    /// What cannot be read goes to `errors`, and stops nothing.
    pub fn read(self, paths: &[PathBuf]) -> Input {
        let mut input = Input::default();
        let read = files::find(paths, self.exclusions).into_par_iter().map(|file| {
            let source = Source::load(file?)?;
            Ok((self.parse(&source, Rc::default()), source))
        });
        // The few files that need the reserve are read again, in order, so that the result is always the same.
        let alias_reserve = Rc::new(Cell::new(yaml::ALIAS_RESERVE));
        for file in read.collect::<Vec<_>>() {
            match file {
                Ok((found, source)) if source.is_unrendered_template(found.iter().any(Result::is_err)) => {
                    input.unrendered_templates += 1
                }
                Ok((mut found, source)) => {
                    if found.iter().any(|one| one.as_ref().is_err_and(yaml::Error::is_about_aliases)) {
                        found = self.parse(&source, alias_reserve.clone());
                    }
                    input.add(Rc::new(source), found);
                }
                Err(problem) => input.errors.push(problem),
            }
        }
        kustomize::apply(&mut input.manifests, self.takes_namespaces_from_kustomizations);
        input
    }

    fn parse(self, source: &Source, alias_reserve: Rc<Cell<usize>>) -> Vec<Result<Manifest, yaml::Error>> {
        let prepare = |mut manifest: Manifest| {
            let is_of_flux = source.file.is_in_a_folder && kustomize::is_of_flux(&manifest.document.value);
            if (source.file.is_kustomization() || is_of_flux) && manifest.sort == Sort::Other {
                manifest.sort = Sort::Kustomization;
            }
            if manifest.sort == Sort::Other && !self.keeps_other_kinds {
                return None;
            }
            let substituted =
                self.variables.map_or(Ok(()), |variables| variables.substitute_in(&mut manifest.document));
            Some(substituted.map(|()| manifest))
        };
        manifests(&source.text, alias_reserve)
            .filter_map(|found| found.map_or_else(|error| Some(Err(error)), prepare))
            .collect()
    }
}

impl Input {
    fn add(&mut self, source: Rc<Source>, found: Vec<Result<Manifest, yaml::Error>>) {
        self.files += 1;
        for manifest in found {
            match manifest {
                Ok(manifest) => self.manifests.push((source.clone(), manifest)),
                Err(error) => self.errors.push(Problem::in_file(&source.name, Some(error.position), error.message)),
            }
        }
    }

    pub fn note(&self) -> Option<Problem> {
        let templates = count(self.unrendered_templates, "unrendered template");
        let note = format!("passed over {templates}; to check a chart, pipe `helm template` into `check -`");
        (self.unrendered_templates > 0).then(|| Problem::new(note))
    }
}

impl Source {
    fn load(file: Found) -> Result<Source, Problem> {
        let name = files::printed(&file.path);
        match read_text(&file.path) {
            Ok(text) => Ok(Source { name, text, file, templates: OnceCell::new() }),
            Err(error) => Err(Problem::in_file(&name, None, error.to_string())),
        }
    }

    /// A chart's template, or one of another tool, such as Ansible, that is not YAML and mentions no proxy's kind.
    fn is_unrendered_template(&self, has_errors: bool) -> bool {
        let is_of_no_interest =
            || self.file.is_in_a_folder && !Families::of_proxies().kinds().any(|kind| self.text.contains(kind.name));
        self.text.contains("{{") && (self.file.is_among_a_charts_templates() || (has_errors && is_of_no_interest()))
    }

    /// The Helm template that rendered the document on `line`.
    pub fn template_at(&self, line: usize) -> Option<&str> {
        let templates = self.templates.get_or_init(|| {
            let mut templates = Vec::new();
            for (index, text) in self.text.lines().enumerate() {
                if text.starts_with("---") {
                    templates.push((index + 1, None));
                } else if let Some(template) = text.strip_prefix(HELM_SOURCE) {
                    templates.push((index + 1, Some(template.trim().to_owned())));
                }
            }
            templates
        });
        templates[..templates.partition_point(|(start, _)| *start <= line)].last()?.1.as_deref()
    }
}

pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let reader: Box<dyn Read> = if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    if reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("larger than 1 GiB"));
    }
    // Like kubectl, this follows a byte-order mark and replaces bytes that are not text.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
