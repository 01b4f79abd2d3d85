//! The installed kinds that can name a host or configure the proxy and are not judged, and who may write them.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use k8s_openapi::api::rbac::v1::{ClusterRole, PolicyRule, RoleBinding};
use kube::api::ListParams;
use kube::{Api, ResourceExt};

use super::{Doctor, Outcome, Status};
use crate::kinds::external_dns::{DNS_ENDPOINT, SERVICE};
use crate::kinds::{KINDS, Kind};
use crate::manifests::as_stored;
use crate::policy::Account;
use crate::text::{self, Plain};

/// Group, resource, and what it can do. No policy judges these.
const NEVER_JUDGED: &str = include_str!("unjudged.tsv");
const ROLES: [&str; 2] = ["edit", "admin"];
const VERBS: [&str; 3] = ["create", "update", "patch"];

struct Unjudged {
    group: String,
    resource: String,
    /// As a clause.
    can: &'static str,
    /// That which judges it.
    family: Option<&'static str>,
}

impl Doctor<'_> {
    pub(super) async fn unjudged_kinds(&self, tenant: Option<&Account>) -> Result<Outcome> {
        let roles = Api::<ClusterRole>::all(self.client.clone()).list(&ListParams::default()).await?.items;
        let namespaces = match tenant {
            Some(tenant) => self.namespaces_of(tenant).await?,
            None => BTreeSet::new(),
        };
        if let Some(tenant) = tenant {
            let is_a_tenant = self.writes_a_route(tenant, &namespaces).await?;
            ensure!(is_a_tenant, "that user may write no route, so the name is mistyped or --as-group is missing");
        }
        let mut outcome = Outcome(Status::Holds, Vec::new());
        for kind in self.installed_and_unjudged().await? {
            let writers = match tenant {
                Some(tenant) => {
                    Vec::from_iter(self.writes_as(tenant, [&kind.group, &kind.resource], &namespaces).await?)
                }
                None => ROLES
                    .iter()
                    .filter(|role| may_write(role, &roles, &kind))
                    .map(|role| format!("the role {role}"))
                    .collect(),
            };
            let name = [&*kind.resource, &kind.group].join(".");
            let seen = format!("{} can {}, and are not judged.", name.trim_end_matches('.'), kind.can);
            if writers.is_empty() {
                let asked = tenant
                    .map_or("Neither edit nor admin may".into(), |tenant| format!("{} may not", Plain(&tenant.user)));
                outcome.1.push(format!("{seen} {asked} write them."));
                continue;
            }
            let remedy = kind
                .family
                .map_or("Take that right away".into(), |family| format!("Add {family} to the policy's kinds"));
            outcome.0 = Status::Open;
            outcome.1.push(format!("{seen} They may be written by {}. {remedy}.", text::list(writers, "and")));
        }
        if outcome.1.is_empty() {
            outcome.1.push("No such kind was found.".into());
        }
        if !self.policy.families().include(&SERVICE) && outcome.0 == Status::Holds {
            outcome.1.push("If external-dns runs here, add it to the policy's kinds. It may leave no trace.".into());
        }
        Ok(outcome)
    }

    async fn writes_a_route(&self, tenant: &Account, namespaces: &BTreeSet<String>) -> Result<bool> {
        for kind in self.policy.families().kinds() {
            if self.writes_as(tenant, [kind.group, kind.resource], namespaces).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn installed_and_unjudged(&self) -> Result<Vec<Unjudged>> {
        let left_out = KINDS.iter().filter(|kind| !self.policy.families().include(kind));
        let left_out = left_out.map(|kind| ([kind.group, kind.resource, what_it_can(kind)], Some(kind.family)));
        let rows = NEVER_JUDGED.lines().filter_map(|line| line.split('\t').collect::<Vec<_>>().try_into().ok());
        let mut known: Vec<([&'static str; 3], _)> = left_out.chain(rows.map(|row| (row, None))).collect();
        let setup = self.policy.setup(&self.facts.classes);
        if self
            .classes_in_use()
            .iter()
            .filter_map(|class| setup.known_controller(class))
            .any(|one| one.id.starts_with("traefik"))
        {
            known.push((["discovery.k8s.io", "endpointslices", "stop Traefik"], None));
        }

        let (mut installed, mut has_endpoints) = (BTreeSet::new(), false);
        for group in self.client.list_api_groups().await?.groups {
            has_endpoints |= group.name == DNS_ENDPOINT.group;
            for version in group.versions.iter().filter(|_| known.iter().any(|([name, ..], _)| *name == group.name)) {
                let resources = self.client.list_api_group_resources(&version.group_version).await?.resources;
                let resources = resources.into_iter().filter(|resource| !resource.name.contains('/'));
                installed.extend(resources.map(|resource| (group.name.clone(), resource.name)));
            }
        }
        // Services name hosts only where external-dns runs.
        let is_annotated = |(_, text): &(_, String)| SERVICE.concerns(&as_stored(text));
        if has_endpoints || self.listing.passed_over.has(&SERVICE) || self.listing.objects.iter().any(is_annotated) {
            installed.insert((SERVICE.group.into(), SERVICE.resource.into()));
        }
        let unjudged = installed.into_iter().filter_map(|(group, resource)| {
            let is_it = |([of, name, _], _): &&([&str; 3], _)| *of == group && ["*", &*resource].contains(name);
            let &([.., can], family) = known.iter().find(is_it)?;
            Some(Unjudged { group, resource, can, family })
        });
        Ok(unjudged.collect())
    }

    /// Those of the checked namespaces in which a RoleBinding names the tenant, and "" for all at once.
    async fn namespaces_of(&self, tenant: &Account) -> Result<BTreeSet<String>> {
        let bindings = Api::<RoleBinding>::all(self.client.clone()).list(&ListParams::default()).await?.items;
        let names_it = |binding: &&RoleBinding| {
            binding.subjects.iter().flatten().any(|subject| {
                let namespace = subject.namespace.clone().or(binding.namespace()).unwrap_or_default();
                let account = format!("system:serviceaccount:{namespace}:{}", subject.name);
                [&subject.name, &account].contains(&&tenant.user) || tenant.groups.contains(&subject.name)
            })
        };
        let checked = self.checked_namespaces().0;
        let bound = bindings.iter().filter(names_it).filter_map(ResourceExt::namespace);
        Ok(bound.filter(|name| checked.contains(&&**name)).chain([String::new()]).collect())
    }

    async fn writes_as(
        &self,
        tenant: &Account,
        [group, resource]: [&str; 2],
        namespaces: &BTreeSet<String>,
    ) -> Result<Option<String>> {
        for (namespace, verb) in namespaces.iter().flat_map(|namespace| VERBS.map(|verb| (namespace, verb))) {
            if self.may(tenant, verb, [group, resource, namespace]).await? {
                let place = if namespace.is_empty() { "every namespace" } else { namespace };
                return Ok(Some(format!("{} in {place}", Plain(&tenant.user))));
            }
        }
        Ok(None)
    }
}

fn what_it_can(kind: &Kind) -> &'static str {
    if kind.group == crate::kinds::traefik::GROUP && !kind.is_route { "configure the proxy" } else { "name a host" }
}

/// The authorizer answers only for users, so this reads the role, and those that are aggregated into it.
fn may_write(role: &str, roles: &[ClusterRole], kind: &Unjudged) -> bool {
    // `admin` takes in `edit`.
    let names = &ROLES[..if role == "admin" { 2 } else { 1 }];
    let is_part = |one: &&ClusterRole| {
        let label = |name| one.labels().get(&format!("rbac.authorization.k8s.io/aggregate-to-{name}"));
        names.iter().any(|name| one.name_any() == *name || label(name).is_some_and(|value| value == "true"))
    };
    let has = |list: &[String], wanted: &str| list.iter().any(|one| one == "*" || one == wanted);
    let allows = |rule: &PolicyRule| {
        has(rule.api_groups.as_deref().unwrap_or_default(), &kind.group)
            && has(rule.resources.as_deref().unwrap_or_default(), &kind.resource)
            && VERBS.iter().any(|verb| has(&rule.verbs, verb))
    };
    roles.iter().filter(is_part).flat_map(|one| one.rules.iter().flatten()).any(allows)
}
