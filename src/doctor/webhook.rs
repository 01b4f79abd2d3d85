//! Whether every write of a judged kind gets a verdict.

use anyhow::Result;
use jiff::Timestamp;
use k8s_openapi::api::networking::v1::Ingress;
use kube::Api;
use kube::api::PostParams;
use serde::Deserialize;
use serde_json::json;

use super::{Doctor, Outcome, Status};
use crate::cluster::sends;
use crate::hosts::Selector;
use crate::json::Json;
use crate::kinds::Kind;
use crate::kinds::external_dns::SERVICE;
use crate::kinds::ingress::INGRESS;
use crate::model::{MAX_INVITED, SHARE_WITH};
use crate::policy::{Account, Mode, Needs};
use crate::rules::HOST_OWNERSHIP;
use crate::text::{self, Plain};

/// The chart's own, each of which lets through only what needs no verdict.
const CONDITIONS: [&str; 2] = ["more-than-status", HAS_A_NAME];
const HAS_A_NAME: &str = "has-a-name";

fn plurals<'k>(kinds: impl IntoIterator<Item = &'k Kind>) -> String {
    text::list(kinds.into_iter().map(|kind| text::plural(kind.name)), "and")
}

impl Doctor<'_> {
    fn webhook(&self) -> Json<'static> {
        Json::from(&json!(self.installation.webhook))
    }

    /// The namespaces whose writes are sent, and the others.
    pub(super) fn checked_namespaces(&self) -> (Vec<&str>, Vec<&str>) {
        let selector = Selector::deserialize(self.webhook().get("namespaceSelector").to_value()).unwrap_or_default();
        self.facts.namespaces.names().partition(|name| selector.matches(name, &self.facts.namespaces))
    }

    pub(super) fn registered(&self) -> Outcome {
        let (webhook, mut faults) = (self.webhook(), Vec::new());
        let unsent: Vec<_> =
            self.policy.families().kinds().filter(|kind| !sends(&webhook, kind, &self.facts.namespaces)).collect();
        if !unsent.is_empty() {
            let needs_conditions = unsent.iter().any(|kind| !kind.annotations.is_empty());
            let too_old = if needs_conditions { " Services need Kubernetes 1.28." } else { "" };
            faults
                .push(format!("{} are not sent to the webhook. Repeat your `helm upgrade`.{too_old}", plurals(unsent)));
        }
        for name in webhook.get("matchConditions").items().iter().map(|condition| condition.get("name").text()) {
            let note = || format!("The match condition {} may let writes past the webhook. Remove it.", Plain(name));
            faults.extend((!CONDITIONS.contains(&name)).then(note));
        }
        let sends_services =
            self.policy.families().include(&SERVICE) && sends(&webhook, &SERVICE, &self.facts.namespaces);
        if sends_services
            && !webhook.get("matchConditions").items().iter().any(|one| one.get("name").text() == HAS_A_NAME)
        {
            faults.push("Every Service is sent, so an outage stops them all. Repeat your `helm upgrade`.".into());
        }
        let (judged, left_out) = (plurals(self.policy.families().kinds()), self.checked_namespaces().1);
        let left_out = if left_out.is_empty() { "none".into() } else { text::list(left_out, "and") };
        Outcome::of(Status::Open, faults, format!("{judged} are sent. Namespaces that are left out: {left_out}."))
    }

    fn is_failing_closed(&self) -> bool {
        self.installation.webhook.failure_policy.as_deref() != Some("Ignore")
    }

    pub(super) fn fails_closed(&self) -> Outcome {
        let fault = "Writes are admitted unchecked while no replica answers. Set webhook.failurePolicy to Fail.";
        let faults = Vec::from_iter((!self.is_failing_closed()).then(|| fault.into()));
        Outcome::of(Status::Open, faults, "No write is stored without a verdict.")
    }

    pub(super) fn enforces(&self) -> Outcome {
        let fault = match (self.policy.max_mode(), self.policy.mode_of(HOST_OWNERSHIP)) {
            (Mode::Deny, Mode::Deny) => return self.exceptions(),
            (Mode::Deny, mode) => format!("The rule {HOST_OWNERSHIP} has the mode {}. Set it to deny.", mode.as_str()),
            (cap, _) => {
                format!("The policy has maxMode: {}. Remove that once the warnings are dealt with.", cap.as_str())
            }
        };
        Outcome(Status::Open, vec![fault])
    }

    /// An override for some callers alone, such as those on call, is no way around for a tenant.
    fn exceptions(&self) -> Outcome {
        let (mut outcome, needs) = (Outcome::holds(format!("Policy {} denies.", self.policy.hash())), Needs::default());
        let platform = text::list(self.policy.assignments().platform.patterns().map(Plain), "and");
        outcome.1.extend((!platform.is_empty()).then(|| format!("The platform's namespaces are trusted: {platform}.")));
        for state in self.policy.override_states(&needs, Timestamp::now()) {
            match (state.weakens_tenancy && !state.has_expired, state.needs_a_caller) {
                (false, _) => {}
                (true, true) => outcome.1.push(format!("Some callers get past it, by {}.", state.label)),
                (true, false) => {
                    outcome.0 = Status::Open;
                    outcome
                        .1
                        .push(format!("Some objects get past it, by {}. Remove that, or use accept.", state.label));
                }
            }
        }
        outcome
    }

    /// By a dry run, which takes the API server's own path to the webhook. It goes past a limit, as no rule can allow.
    pub(super) async fn answers(&self) -> Result<Outcome> {
        let is_sent = sends(&self.webhook(), &INGRESS, &self.facts.namespaces);
        let checked = self.checked_namespaces().0;
        let namespace = checked.iter().find(|name| **name == "default").or(checked.first());
        let Some(namespace) = namespace.filter(|_| is_sent) else {
            return Ok(Outcome(Status::Advice, vec!["It takes an Ingress to ask, and none is sent.".into()]));
        };
        let invited = "a,".repeat(MAX_INVITED + 1);
        let probe: Ingress = serde_json::from_value(json!({
            "metadata": {"generateName": "ingress-guard-doctor-", "annotations": {SHARE_WITH: invited}},
            "spec": {"rules": [{"host": "doctor.ingress-guard.invalid"}]},
        }))?;
        let params = PostParams { dry_run: true, ..PostParams::default() };
        let called = format!("webhook \"{}\"", self.installation.webhook.name);
        match Api::<Ingress>::namespaced(self.client.clone(), namespace).create(&params, &probe).await {
            Err(kube::Error::Api(status)) if status.message.contains(&format!("failed calling {called}")) => {
                let note = format!(
                    "Writes fail. Look at the pods, and at what lies between them and the API server: {}",
                    Plain(&status.message)
                );
                Ok(Outcome(Status::Open, vec![note]))
            }
            Err(kube::Error::Api(status)) if status.message.contains(&called) => {
                Ok(Outcome::holds("It answered a dry run."))
            }
            Err(error) => Err(error.into()),
            Ok(_) if self.denies_everyone() => {
                let note = "A write that it must deny was admitted. Look at the pods, and repeat your `helm upgrade`.";
                Ok(Outcome(Status::Open, vec![note.into()]))
            }
            Ok(_) if self.is_failing_closed() => Ok(Outcome::holds("It answered a dry run.")),
            Ok(_) => anyhow::bail!("while it fails open, an outage looks like an answer"),
        }
    }

    fn denies_everyone(&self) -> bool {
        let needs = Needs::default();
        let mut overrides = self.policy.override_states(&needs, Timestamp::now());
        self.policy.max_mode() == Mode::Deny && !overrides.any(|one| one.weakens_tenancy && !one.has_expired)
    }

    pub(super) async fn replicas(&self) -> Result<Outcome> {
        let deployment = self.deployment().await?;
        let (wanted, status) = (deployment.get("spec").get("replicas").as_i64().unwrap_or(1), deployment.get("status"));
        let ready = status.get("readyReplicas").as_i64().unwrap_or(0);
        let state = format!("{ready} of {wanted} replicas are ready.");
        let mend = vec![format!("{state} Read `kubectl -n {} describe pod`.", self.installation.namespace)];
        Ok(match ready {
            0 if wanted > 0 && status.members().is_empty() => {
                Outcome(Status::Advice, vec!["The Deployment has no status. Look at the controller manager.".into()])
            }
            0 => Outcome(Status::Open, mend),
            _ if ready < wanted => Outcome(Status::Advice, mend),
            _ => Outcome::holds(state),
        })
    }

    pub(super) async fn may_list(&self) -> Result<Outcome> {
        let deployment = self.deployment().await?;
        let pod = deployment.get("spec").get("template").get("spec");
        let account = pod.get("serviceAccountName").as_word().unwrap_or("default");
        let user = format!("system:serviceaccount:{}:{account}", self.installation.namespace);
        let replica = &Account::impersonated(&user, &[]);
        let judged = self.policy.families().watched_kinds().map(|kind| (kind.group, kind.resource));
        let mut faults = Vec::new();
        for (group, resource) in judged.chain([(INGRESS.group, "ingressclasses"), ("", "namespaces")]) {
            for verb in ["get", "list", "watch"] {
                if !self.may(replica, verb, [group, resource, ""]).await? {
                    faults.push(format!("{user} may not {verb} {resource}. Mend its ClusterRole."));
                    break;
                }
            }
        }
        Ok(Outcome::of(Status::Open, faults, "The replicas may list each kind that holds hosts."))
    }
}
