//! Reads all of a cluster that a decision needs. It only ever sends GET.

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use kube::Client;
use kube::api::GetParams;
use kube::core::Request;

use super::Installation;
use super::report::Problem;
use super::stored::PassedOver;
use crate::cluster::listing::{self, Depth, INGRESS_CLASSES, Listed, NAMESPACES};
use crate::hosts::SavedHolds;
use crate::kinds::{Families, KINDS, Kind, Type};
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
    /// `None` where the caller may not read them.
    pub namespaces: Option<Vec<String>>,
    pub classes: Option<Vec<String>>,
    /// None, where the caller may not read them.
    pub holds: SavedHolds,
    pub services: Vec<String>,
    pub services_listed: services::Listed,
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
        families: &Families,
        only: Option<&str>,
        progress: &ProgressBar,
    ) -> Result<Listing> {
        let (lister, mut listing) = (Lister { client, only, progress }, Listing::default());
        for kind in families.kinds() {
            let failed = || format!("cannot list {}", text::plural(kind.name));
            let (objects, is_partial) = lister.of_kind(kind).await.map_err(plain).with_context(failed)?;
            listing.objects.extend(objects.into_iter().map(|object| (Type::listed(kind), object)));
            listing.partial.extend(is_partial.then_some(kind));
        }
        for kind in KINDS.iter().filter(|kind| !families.include(kind)) {
            listing.passed_over.add(kind, lister.count(kind).await);
        }
        let namespaces = match (lister.list(NAMESPACES, Depth::Metadata).await, only) {
            (Err(error), Some(namespace)) if is_forbidden(&error) => lister.namespace(namespace).await,
            (listed, _) => listed,
        };
        listing.namespaces = unless_forbidden(namespaces).context("cannot read Namespaces")?;
        let classes = lister.list(INGRESS_CLASSES, Depth::Whole).await;
        listing.classes = unless_forbidden(classes).context("cannot list IngressClasses")?;
        listing.holds = async { Installation::find(client).await?.holds().await }.await.unwrap_or_default();
        Ok(listing)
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
    async fn of_kind(&self, kind: &Kind) -> Result<(Vec<String>, bool)> {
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
            .map_or(0, |objects| objects.len())
    }

    /// A kind whose CRD is not installed has no objects.
    async fn in_any_version(&self, kind: &Kind, namespace: &str, depth: Depth) -> Result<Vec<String>> {
        for version in kind.versions {
            match self.list(&kind.url(version, namespace), depth).await {
                Err(error) if listing::refusal(&error) == Some(404) && !kind.is_ingress() => {}
                listed => return listed,
            }
        }
        Ok(Vec::new())
    }

    async fn list(&self, url: &str, depth: Depth) -> Result<Vec<String>> {
        let mut items = Vec::new();
        let each = |listed: Listed| match listed {
            Listed::Item(text) => items.push(text.to_owned()),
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
pub(super) fn plain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(kube::Error::Api(status)) => anyhow::anyhow!("{}", Plain(&status.message)),
        _ => anyhow::anyhow!("{}", error.root_cause()),
    }
}
