//! Checks what the promise assumes, in one cluster. It stores nothing there.

mod callers;
mod classes;
mod unjudged;
mod webhook;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use kube::api::{GetParams, PostParams};
use kube::core::Request;
use kube::{Api, Client};
use serde::Serialize;
use serde_json::Value;

use crate::hosts::Facts;
use crate::json::Json;
use crate::manifests::{Installation, Listing, plain};
use crate::policy::{Account, Policy};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Holds,
    /// It is worth mending, but lets no write past the guard.
    Advice,
    /// It could not be checked.
    Unknown,
    Open,
}

#[derive(Serialize)]
pub struct Item {
    pub id: &'static str,
    pub status: Status,
    /// What was seen, and where it does not hold, what to do.
    pub notes: Vec<String>,
}

/// The worst status, and all the notes, of one item.
struct Outcome(Status, Vec<String>);

impl Outcome {
    fn holds(note: impl Into<String>) -> Outcome {
        Outcome(Status::Holds, vec![note.into()])
    }

    /// It holds if there are no `faults`.
    fn of(status: Status, faults: Vec<String>, otherwise: impl Into<String>) -> Outcome {
        if faults.is_empty() { Outcome::holds(otherwise) } else { Outcome(status, faults) }
    }
}

struct Doctor<'a> {
    client: &'a Client,
    installation: Installation,
    policy: Policy,
    listing: Listing,
    facts: Facts,
}

/// `tenant` is asked about in place of the roles `edit` and `admin`.
pub async fn examine(client: &Client, tenant: Option<&Account>) -> Result<Vec<Item>> {
    let Some(installation) = Installation::find_if_any(client).await? else {
        let note = "The chart's webhook is not installed, or is switched off. Repeat your `helm upgrade`.";
        return Ok(vec![Item { id: "registered", status: Status::Open, notes: vec![note.into()] }]);
    };
    let policy = match installation.policy().await? {
        Ok(policy) => policy,
        Err(error) => {
            let note = format!("The policy does not load, so no new replica starts. Mend it: {error}");
            return Ok(vec![Item { id: "enforces", status: Status::Open, notes: vec![note] }]);
        }
    };
    let listing = Listing::of_ingresses(client).await?;
    ensure!(listing.namespaces.is_some(), "you may not list Namespaces");
    let doctor = Doctor { client, installation, policy, facts: listing.surroundings(), listing };
    let outcomes = [
        ("registered", Ok(doctor.registered())),
        ("fails-closed", Ok(doctor.fails_closed())),
        ("enforces", Ok(doctor.enforces())),
        ("answers", doctor.answers().await),
        ("replicas", doctor.replicas().await),
        ("may-list", doctor.may_list().await),
        ("unjudged-kinds", doctor.unjudged_kinds(tenant).await),
        ("classes", Ok(doctor.classes())),
        ("callers", doctor.callers().await),
    ];
    let item = |(id, outcome): (&'static str, Result<Outcome>)| {
        let unknown = |error| Outcome(Status::Unknown, vec![format!("This could not be checked: {}", plain(error))]);
        let Outcome(status, notes) = outcome.unwrap_or_else(unknown);
        Item { id, status, notes }
    };
    Ok(outcomes.map(item).into())
}

impl Doctor<'_> {
    async fn deployment(&self) -> Result<Json<'static>> {
        let Installation { namespace, name, .. } = &self.installation;
        let request = Request::new(format!("/apis/apps/v1/namespaces/{namespace}/deployments"));
        Ok(Json::from(&self.client.request::<Value>(request.get(name, &GetParams::default())?).await?))
    }

    /// Asks the API server's authorizer. `namespace` is empty for all of them.
    async fn may(&self, who: &Account, verb: &str, [group, resource, namespace]: [&str; 3]) -> Result<bool> {
        let [verb, group, resource, namespace] = [verb, group, resource, namespace].map(|text| Some(text.to_owned()));
        let spec = SubjectAccessReviewSpec {
            user: Some(who.user.clone()),
            groups: Some(who.groups.clone()),
            resource_attributes: Some(ResourceAttributes { verb, group, resource, namespace, ..Default::default() }),
            ..Default::default()
        };
        let review = SubjectAccessReview { spec, ..Default::default() };
        let answer = Api::all(self.client.clone()).create(&PostParams::default(), &review).await?;
        Ok(answer.status.context("the authorizer gave no answer")?.allowed)
    }
}
