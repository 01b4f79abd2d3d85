//! Reads all of a cluster that a decision needs. It only ever sends GET.

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use kube::Client;
use kube::api::GetParams;
use kube::core::Request;

use super::report::Problem;
use super::stored::PassedOver;
use super::{Installation, as_stored};
use crate::cluster::listing::{self, Depth, INGRESS_CLASSES, Listed, NAMESPACES};
use crate::hosts::SavedHolds;
use crate::kinds::{Families, Judged, KINDS, Kind, Type};
use crate::policy::Policy;
use crate::services;
use crate::text::{self, Plain};

/// Objects as the API server wrote them, so that fields newer than this program survive.
#[derive(Default)]
pub struct Listing {
    pub objects: Vec<(Type, String)>,
    /// No API server has validated them.
    pub is_of_files: bool,
    /// The kinds of which the caller's role kept other namespaces' objects out of sight.
    pub partial: Vec<&'static Kind>,
    pub passed_over: PassedOver,
    /// Those of the listed kinds that the cluster serves.
    pub served: Vec<&'static Kind>,
    /// `None` where the caller may not read them.
    pub namespaces: Option<Vec<String>>,
    pub classes: Option<Vec<String>>,
    /// None, where the caller may not read them.
    pub holds: SavedHolds,
    /// Any other failure to read them.
    pub why_no_holds: Option<String>,
    pub services: Vec<String>,
    pub services_listed: services::Listed,
}

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Only(&'a Families),
    /// The kinds of proxies, and any other that the caller may list.
    All,
}

struct Lister<'a> {
    client: &'a Client,
    only: Option<&'a str>,
    progress: &'a ProgressBar,
}

impl Listing {
    /// Takes out the objects of kinds that the policy leaves out, and says so.
    pub fn drop_unjudged(&mut self, policy: &Policy) -> Option<Problem> {
        let mut passed_over = PassedOver::default();
        self.objects.retain(|(shape, _)| passed_over.judges(policy, shape.kind));
        passed_over.note()
    }

    /// With `only`, other namespaces are still read where that is allowed, since they hold hosts.
    pub async fn fetch(
        client: &Client,
        wanted: Wanted<'_>,
        only: Option<&str>,
        progress: &ProgressBar,
    ) -> Result<Listing> {
        let (lister, mut listing) = (Lister { client, only, progress }, Listing::default());
        for kind in KINDS.iter().copied() {
            if matches!(wanted, Wanted::Only(families) if !families.include(kind)) {
                listing.passed_over.add(kind, lister.count(kind).await);
                continue;
            }
            let is_optional = matches!(wanted, Wanted::All) && kind.judged != Judged::Whole;
            let (objects, is_partial) = match lister.of_kind(kind).await {
                Err(error) if is_optional && is_forbidden(&error) => (None, true),
                listed => listed.map_err(plain).with_context(|| format!("cannot list {}", text::plural(kind.name)))?,
            };
            listing.served.extend(objects.is_some().then_some(kind));
            listing.objects.extend(objects.into_iter().flatten().map(|object| (Type::listed(kind), object)));
            listing.partial.extend(is_partial.then_some(kind));
        }
        let namespaces = match (lister.list(NAMESPACES, Depth::Metadata).await, only) {
            (Err(error), Some(namespace)) if is_forbidden(&error) => lister.namespace(namespace).await,
            (listed, _) => listed,
        };
        listing.namespaces = unless_forbidden(namespaces).context("cannot read Namespaces")?;
        let classes = lister.list(INGRESS_CLASSES, Depth::Whole).await;
        listing.classes = unless_forbidden(classes).context("cannot list IngressClasses")?;
        match Installation::holds_if_any(client).await {
            Ok(holds) => listing.holds = holds,
            Err(error) => listing.why_no_holds = Some(format!("{error:#}")),
        }
        Ok(listing)
    }

    /// With the Namespaces and the IngressClasses.
    pub async fn of_ingresses(client: &Client) -> Result<Listing> {
        Listing::fetch(client, Wanted::Only(&Families::default()), None, &ProgressBar::hidden()).await
    }

    /// Returns a note where the caller may not list them.
    pub async fn fetch_services(&mut self, client: &Client, only: Option<&str>) -> Result<Option<Problem>> {
        let url = only.map_or("/api/v1/services".to_owned(), |namespace| format!("{NAMESPACES}/{namespace}/services"));
        let lister = Lister { client, only, progress: &ProgressBar::hidden() };
        let Some(all) = unless_forbidden(lister.list(&url, Depth::Whole).await).context("cannot list Services")? else {
            return Ok(Some(Problem::new("you may not list Services, so backends were not checked".into())));
        };
        self.services = all;
        self.services_listed = only.map_or(services::Listed::Everywhere, |only| services::Listed::Only(only.into()));
        Ok(None)
    }
}

impl Lister<'_> {
    /// Also says whether only one namespace could be read.
    async fn of_kind(&self, kind: &Kind) -> Result<(Option<Vec<String>>, bool)> {
        match (self.in_any_version(kind, "", Depth::Whole).await, self.only) {
            (Err(error), Some(only)) if is_forbidden(&error) => {
                Ok((self.in_any_version(kind, only, Depth::Whole).await?, true))
            }
            (listed, _) => Ok((listed?, false)),
        }
    }

    /// It is only for a note, so what cannot be listed counts as none.
    async fn count(&self, kind: &Kind) -> usize {
        self.in_any_version(kind, self.only.unwrap_or_default(), Depth::Metadata)
            .await
            .map_or(0, |objects| objects.unwrap_or_default().len())
    }

    /// `None` for a kind whose CRD is not installed.
    async fn in_any_version(&self, kind: &Kind, namespace: &str, depth: Depth) -> Result<Option<Vec<String>>> {
        let is_wanted = |text: &str| kind.annotations.is_empty() || kind.concerns(&as_stored(text));
        for version in kind.versions {
            match self.list_only(&kind.url(version, namespace), depth, is_wanted).await {
                Err(error) if listing::refusal(&error) == Some(404) && !kind.is_ingress() => {}
                listed => return listed.map(Some),
            }
        }
        Ok(None)
    }

    async fn list(&self, url: &str, depth: Depth) -> Result<Vec<String>> {
        self.list_only(url, depth, |_| true).await
    }

    async fn list_only(&self, url: &str, depth: Depth, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut items = Vec::new();
        let each = |listed: Listed| match listed {
            Listed::Item(text) => items.extend(is_wanted(text).then(|| text.to_owned())),
            Listed::Page { remaining } => {
                self.progress.set_length(items.len() as u64 + remaining);
                self.progress.set_position(items.len() as u64);
            }
        };
        listing::list(self.client, url, depth, each).await?;
        Ok(items)
    }

    async fn namespace(&self, name: &str) -> Result<Vec<String>> {
        Ok(vec![self.client.request_text(Request::new(NAMESPACES).get(name, &GetParams::default())?).await?])
    }
}

fn is_forbidden(error: &anyhow::Error) -> bool {
    listing::refusal(error) == Some(403)
}

fn unless_forbidden<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if is_forbidden(&error) => Ok(None),
        result => result.map(Some).map_err(plain),
    }
}

/// The client's errors repeat their causes, and dump the API server's whole answer.
pub fn plain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(kube::Error::Api(status)) => anyhow::anyhow!("{}", Plain(&status.message)),
        _ => anyhow::anyhow!("{}", error.root_cause()),
    }
}
