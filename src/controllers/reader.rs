//! Reads an object as its kind and its controllers do.

use super::annotations::{Annotation, Catalogue, Scope};
use super::other::OTHER;
use super::{COMPANIONS, CONTROLLERS, Controller, Placement, Setup};
use crate::kinds::ingress::{HostRule, Ingress};
use crate::kinds::{Judged, Object, traefik};
use crate::model::{Claimant, Reach, Reading, names};
use crate::work::{self, Allowance};

/// An object, with the controllers that serve it.
pub struct Served<'a> {
    pub object: &'a Object<'a>,
    pub annotations: Vec<Annotation<'a>>,
    /// Empty for other kinds than Ingress, and for an Ingress with no class where nothing is known.
    pub placements: Vec<Placement>,
    pub(super) setup: Setup<'a>,
}

impl<'a> Served<'a> {
    pub fn new(object: &'a Object<'a>, setup: Setup<'a>) -> Self {
        let annotation = |(key, value)| Annotation::new(key, value, &setup.assignments.nginx_prefix);
        let mut annotations = Vec::with_capacity(object.metadata.get("annotations").members().len());
        annotations.extend(object.metadata.annotations().map(annotation));
        Served {
            object,
            annotations,
            placements: object.ingress.as_ref().map(|ingress| setup.placements(ingress)).unwrap_or_default(),
            setup,
        }
    }

    /// With no annotation looked up, and no controller.
    pub fn unread(object: &'a Object<'a>, setup: Setup<'a>) -> Self {
        Served { object, annotations: Vec::new(), placements: Vec::new(), setup }
    }

    /// It stops where `allowance` does.
    pub fn read(&self, allowance: Allowance) -> Reading<'a> {
        let mut reading = self.read_names(allowance);
        if reading.allowance.is_spent() {
            return reading;
        }
        for placement in &self.placements {
            reading.proxies.push(placement.proxy);
            if let Some(controller) = placement.controller {
                (controller.serves)(self, placement, &mut reading);
            }
        }
        reading
    }

    /// All that it claims, and nothing of how an Ingress is served.
    pub fn read_names(&self, allowance: Allowance) -> Reading<'a> {
        let (kind, assignments) = (self.object.kind, self.setup.assignments);
        let is_the_platforms = || assignments.platform.matches(self.object.namespace);
        let is_isolated = assignments.isolates && !is_the_platforms();
        let mut reading = Reading { allowance, is_isolated, ..Reading::default() };
        if self.object.ingress.as_ref().is_some_and(|ingress| !reading.allowance.spend(self.cost_of(ingress))) {
            return reading;
        }
        if kind.serves_tenants_in_the_platform() && is_the_platforms() {
            return reading;
        }
        (kind.read)(self.object, &mut reading);
        if reading.is_mesh {
            return reading;
        }
        if self.object.kind.is_ingress() {
            self.read_scopes(&mut reading);
        }
        let of_proxies = if kind.judged == Judged::Whole { CONTROLLERS } else { &[] };
        for claims in of_proxies.iter().map(|one| &one.claims).chain(COMPANIONS.iter().map(|one| &one.claims)) {
            claims(self, &mut reading);
        }
        if is_isolated {
            reading.mentions.iter_mut().filter(|one| one.is_wildcard()).for_each(|one| one.reach = Reach::AnyDepth);
        }
        reading
    }

    /// An Ingress's own hosts and paths are paid for at once, since its controllers count on all being read.
    fn cost_of(&self, ingress: &Ingress) -> usize {
        // A controller's name for a path repeats these.
        let shared = self.object.namespace.len() + ingress.metadata.name().len();
        let of_rule =
            |rule: &HostRule| work::CLAIM + rule.paths.len() * work::CLAIM.max(5 * (shared + rule.host.len()));
        ingress.rules.iter().map(of_rule).sum::<usize>() + work::CLAIM * ingress.tls_hosts().count()
    }

    /// What the object holds once it is stored.
    pub fn read_held(&self, allowance: Allowance) -> Reading<'a> {
        let mut reading = self.read(allowance);
        if reading.holds_nothing {
            reading.mentions.clear();
        }
        reading
    }

    pub fn stored(&self, created: i64, allowance: Allowance) -> Claimant {
        self.claimant(&self.read_held(allowance), created)
    }

    pub fn claimant(&self, reading: &Reading, created: i64) -> Claimant {
        reading.claimant(self.object.kind.name, self.object.namespace, self.object.metadata, created)
    }

    fn read_scopes(&self, reading: &mut Reading<'a>) {
        for annotation in &self.annotations {
            match annotation.scope() {
                Scope::Paths => {}
                Scope::Host => reading.takes_whole_hosts = true,
                Scope::Neighbours if annotation.catalogue.is_some_and(|keys| self.is_known_to_ignore(keys)) => {}
                Scope::Neighbours => reading.affects_neighbours.push((annotation.key, annotation.value)),
            }
        }
    }

    /// Whether each controller that serves it is known, and passes `test`.
    pub(super) fn is_known_that(&self, test: impl Fn(&Controller) -> bool) -> bool {
        let passes = |placement: &Placement| !placement.is_guess && placement.controller.is_some_and(&test);
        !self.placements.is_empty() && self.placements.iter().all(passes)
    }

    /// An unnamed controller may be a fork, so it is not known to ignore anything.
    pub(super) fn is_known_to_ignore(&self, catalogue: &Catalogue) -> bool {
        self.is_known_that(|controller| *controller != OTHER && !controller.reads(catalogue))
    }

    /// Whether each controller that serves it is known, and so is each annotation that it reads.
    pub fn is_catalogued(&self) -> bool {
        self.object.kind.group == traefik::GROUP || self.is_known_that(|controller| controller.catalogue.is_some())
    }

    /// What a controller that may serve it puts before a joined name.
    pub fn name_prefixes(&self) -> &'static [&'static str] {
        let has_none = match self.object.ingress {
            Some(_) => self.is_known_that(|controller| controller.name_prefixes.is_empty()),
            None => self.object.kind.group != traefik::GROUP,
        };
        if has_none { &[] } else { super::traefik::NAME_PREFIXES }
    }

    /// Each controller that serves it or is guessed to, once.
    pub fn controllers(&self) -> impl Iterator<Item = &'static Controller> {
        let is_first = |index: &usize| {
            self.placements[..*index].iter().all(|earlier| earlier.controller != self.placements[*index].controller)
        };
        (0..self.placements.len()).filter(is_first).filter_map(|index| self.placements[index].controller)
    }

    /// Whether `controller`'s annotations are read, or may be, by one that serves it.
    fn may_be_read_for(&self, controller: &Controller) -> bool {
        let reads = |placement: &Placement| match placement.controller {
            None => true,
            Some(serving) => [controller, &OTHER].contains(&serving) || serving.succeeds == Some(controller),
        };
        self.placements.is_empty() || self.placements.iter().any(reads)
    }

    /// The controller that an annotation is meant for, if none that serves the Ingress reads it.
    pub(super) fn absent_reader_of(&self, annotation: &Annotation) -> Option<&'static Controller> {
        let prefix = match annotation.catalogue {
            Some(catalogue) => catalogue.prefix,
            None => names::split_at(annotation.key, b'/')?.0,
        };
        let reader = CONTROLLERS.iter().copied().find(|controller| controller.prefixes.contains(&prefix))?;
        (!self.may_be_read_for(reader)).then_some(reader)
    }

    /// Whether a certificate of its may be shown for any host that the certificate names.
    pub fn may_pool_certificates(&self) -> bool {
        let may_pool = |placement: &Placement| placement.controller.is_none_or(|one| one.pools_certificates);
        self.placements.is_empty() || self.placements.iter().any(may_pool)
    }

    /// The annotations that would give it TLS with no `spec.tls`, each `KEY` or `KEY=VALUE`.
    pub fn tls_annotations(&self) -> impl Iterator<Item = &'static str> {
        let counts =
            |controller: &&&Controller| controller.supplies_tls_to_any_class || self.may_be_read_for(controller);
        CONTROLLERS.iter().filter(counts).flat_map(|controller| controller.supplies_tls).copied()
    }

    /// Whether the braces in `path` are a pattern to every controller that serves the Ingress. The name of a class is
    /// enough of a guess for that: ingress-nginx serves no class that it has not been given.
    pub fn is_pattern(&self, path: &str) -> bool {
        let reads_it = |controller: &Controller| (controller.reads_pattern)(self, path);
        match self.object.ingress.as_ref().and_then(Ingress::classes) {
            Some(_) => self.placements.iter().all(|placement| placement.controller.is_some_and(reads_it)),
            None => self.is_known_that(reads_it),
        }
    }

    /// The annotations with this name in `catalogue`. There are several where they differ in case or prefix.
    pub(super) fn all(
        &self,
        catalogue: &'static Catalogue,
        name: &'static str,
    ) -> impl Iterator<Item = &Annotation<'a>> {
        self.annotations.iter().filter(move |annotation| annotation.name_in(catalogue) == Some(name))
    }

    pub(super) fn value(&self, catalogue: &'static Catalogue, name: &'static str) -> Option<&'a str> {
        self.all(catalogue, name).next().map(|annotation| annotation.value)
    }
}
