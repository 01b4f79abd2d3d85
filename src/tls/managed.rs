//! Carries out the plan for the self-managed CA. Every write is a compare-and-swap.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::{MutatingWebhookConfiguration, ValidatingWebhookConfiguration};
use k8s_openapi::api::core::v1::Secret;
use kube::api::{Api, ApiResource, DynamicObject, Patch, PatchParams};
use serde::Deserialize;
use serde_json::json;

use super::authority::{Authority, Certificate};
use super::plan::{self, Bundle, Memory, Pace, View};
use super::{Identity, Trouble, now, stored};

const MANAGER: &str = "ingress-guard";
const TIMEOUT: Duration = Duration::from_secs(4);
/// After a write, or a lost race, the result is read back this soon.
const READ_BACK: Duration = Duration::from_millis(250);

pub struct SelfManaged {
    pub client: kube::Client,
    pub namespace: String,
    pub secret: String,
    pub service: String,
    pub webhook_config: String,
    pub ca_lifetime: Duration,
}

impl SelfManaged {
    /// Keeps the Secret, the bundles and `identity` right, for ever.
    pub async fn run(self, identity: Arc<Identity>) {
        let pace = Pace { lifetime: self.ca_lifetime };
        let mut replica = Replica { settings: self, pace, identity, memory: Memory::default() };
        let mut trouble = Trouble::default();
        let mut was_changing = false;
        loop {
            let outcome = replica.reconcile().await;
            match &outcome {
                Ok(_) if trouble.clear() => tracing::info!("the self-managed CA is in order again"),
                Ok(_) => {}
                Err(error) => {
                    trouble.report(error);
                    replica.identity.metrics.failures.inc();
                }
            }
            // Never twice running, lest a fight with another controller flood the API server.
            was_changing = matches!(outcome, Ok(Round::Changing)) && !was_changing;
            tokio::time::sleep(if was_changing { READ_BACK } else { pace.poll() }).await;
        }
    }
}

enum Round {
    Steady,
    Changing,
}

struct Replica {
    settings: SelfManaged,
    pace: Pace,
    identity: Arc<Identity>,
    memory: Memory,
}

/// A validating or a mutating configuration.
struct Configuration {
    api: Api<DynamicObject>,
    title: String,
    version: Option<String>,
    webhooks: Vec<Webhook>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Webhook {
    name: String,
    client_config: ClientConfig,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClientConfig {
    #[serde(default)]
    ca_bundle: ByteString,
}

impl Replica {
    async fn reconcile(&mut self) -> anyhow::Result<Round> {
        let SelfManaged { namespace, secret, service, .. } = &self.settings;
        // A failure here must not stop the repair of a bundle, so it is returned last.
        let stored = self.store().await.with_context(|| format!("cannot keep the CA in Secret {namespace}/{secret}"));
        let (validating, mutating) = tokio::join!(
            self.configuration(ApiResource::erase::<ValidatingWebhookConfiguration>(&())),
            self.configuration(ApiResource::erase::<MutatingWebhookConfiguration>(&())),
        );
        let configurations: Vec<_> = [validating?, mutating?].into_iter().flatten().collect();
        let webhooks = configurations.iter().flat_map(|configuration| &configuration.webhooks);
        let bundles: Vec<Bundle> =
            webhooks.map(|webhook| Certificate::all_in(&webhook.client_config.ca_bundle.0).collect()).collect();

        let known = stored.as_ref().ok().and_then(Option::as_deref);
        let view = View { stored: known, bundles: &bundles };
        let plan = plan::plan(&view, &self.memory, self.pace, now());
        if let Some(authority) = plan.memory.serving.as_ref().filter(|_| plan.memory.serving != self.memory.serving) {
            let name = format!("{service}.{namespace}.svc");
            self.identity.install_leaf_of(authority, vec![name.clone()])?;
            let expires = humantime::format_rfc3339_seconds(std::time::UNIX_EPOCH + authority.certificate.expires);
            tracing::info!("serving a certificate for {name} that expires at {expires}");
        }
        self.memory = plan.memory;

        let mut round = if known.is_some() { Round::Steady } else { Round::Changing };
        let pem = ByteString(plan.bundle.iter().map(Certificate::pem).collect::<String>().into_bytes());
        let has_say = known.is_some() || self.memory.serving.is_some();
        for configuration in &configurations {
            if has_say && configuration.webhooks.iter().any(|webhook| webhook.client_config.ca_bundle != pem) {
                self.publish(configuration, &pem).await?;
                round = Round::Changing;
            }
        }
        stored.map(|_| round)
    }

    /// What the Secret holds once it is right, or `None` if another replica wrote first.
    async fn store(&self) -> anyhow::Result<Option<Vec<Authority>>> {
        let SelfManaged { client, namespace, secret: name, .. } = &self.settings;
        let api = Api::<Secret>::namespaced(client.clone(), namespace);
        let secret = match call(api.get_opt(name)).await?.flatten() {
            Some(secret) => Some(secret),
            None => {
                // Unlike a POST, an apply names its object, so RBAC can limit `create` to this one.
                let empty = Patch::Apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}));
                call(api.patch(name, &PatchParams::apply(MANAGER), &empty)).await?
            }
        };
        let Some(secret) = secret else { return Ok(None) };
        let bytes = secret.data.unwrap_or_default().remove(stored::KEY).unwrap_or_default();
        let found = stored::decode(&bytes.0)?;

        let plan::Store { mut keep, add_new } = plan::store(&found, &self.memory, self.pace, now());
        if add_new {
            keep.push(Authority::generate(now(), self.pace.lifetime)?);
        }
        if keep != found {
            let patch = json!({
                "metadata": {"resourceVersion": secret.metadata.resource_version},
                "data": {stored::KEY: ByteString(stored::encode(&keep)?)},
            });
            if call(api.patch(name, &patch_params(), &Patch::Merge(patch))).await?.is_none() {
                return Ok(None);
            }
            let change = if add_new { "stored a new CA in" } else { "updated the CAs in" };
            tracing::info!("{change} Secret {namespace}/{name}");
        }
        Ok(Some(keep))
    }

    async fn configuration(&self, resource: ApiResource) -> anyhow::Result<Option<Configuration>> {
        let name = &self.settings.webhook_config;
        let title = format!("{} {name}", resource.kind);
        let api = Api::<DynamicObject>::all_with(self.settings.client.clone(), &resource);
        let object = call(api.get_opt(name)).await.with_context(|| format!("cannot read {title}"))?;
        let Some(object) = object.flatten() else { return Ok(None) };
        let webhooks = Option::deserialize(&object.data["webhooks"])?.unwrap_or_default();
        Ok(Some(Configuration { api, title, version: object.metadata.resource_version, webhooks }))
    }

    /// Writes `caBundle` and nothing else, so that no other field changes its owner.
    async fn publish(&self, configuration: &Configuration, pem: &ByteString) -> anyhow::Result<()> {
        let Configuration { api, title, version, webhooks } = configuration;
        let webhooks = webhooks.iter().map(|webhook| json!({"name": webhook.name, "clientConfig": {"caBundle": pem}}));
        let patch = json!({"metadata": {"resourceVersion": version}, "webhooks": webhooks.collect::<Vec<_>>()});
        let written = call(api.patch(&self.settings.webhook_config, &patch_params(), &Patch::Strategic(patch))).await;
        if written.with_context(|| format!("cannot write the caBundle of {title}"))?.is_some() {
            tracing::info!("wrote the caBundle of {title}");
        }
        Ok(())
    }
}

fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() }
}

/// `None` is a lost race, which is no failure.
async fn call<T>(request: impl Future<Output = kube::Result<T>>) -> anyhow::Result<Option<T>> {
    match tokio::time::timeout(TIMEOUT, request).await {
        Ok(Ok(value)) => Ok(Some(value)),
        Ok(Err(kube::Error::Api(status))) if status.code == 409 => Ok(None),
        Ok(Err(kube::Error::Api(status))) => Err(anyhow!("{}", status.message)),
        Ok(Err(error)) => Err(error.into()),
        Err(_) => Err(anyhow!("the API server did not answer in {TIMEOUT:?}")),
    }
}
