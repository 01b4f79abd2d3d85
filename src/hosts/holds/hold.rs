//! One hold, and all of them as they are stored.

use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};

use crate::model::{Claim, Claimant, Detail, KindName, ObjectId, Presence, Proxy, Route, Serving, is_default};

const VERSION: u32 = 1;
/// Of a claim with more, only the host is held.
const MOST_BYTES_OF_PATHS: usize = 8 * 1024;

/// Host, namespace, kind and name.
pub(super) type Key = (Arc<str>, CompactString, KindName, CompactString);

/// What one object had on one host when it left.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hold {
    pub host: Arc<str>,
    pub namespace: CompactString,
    pub kind: KindName,
    pub name: CompactString,
    /// The last at which the object is known to have had the host.
    pub(super) resource_version: u64,
    /// Its namespace's age on the host, in Unix seconds.
    pub created: i64,
    /// When it left, in Unix seconds.
    pub(super) since: i64,
    /// The other holders at that time. Sorted.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) beside: Vec<CompactString>,
    #[serde(skip_serializing_if = "is_default")]
    share_with: Vec<CompactString>,
    #[serde(skip_serializing_if = "is_default")]
    class: CompactString,
    #[serde(skip_serializing_if = "is_default")]
    proxies: Vec<Proxy>,
    #[serde(skip_serializing_if = "is_default")]
    entry_points: Vec<CompactString>,
    #[serde(skip_serializing_if = "is_default")]
    whole: bool,
    routes: Vec<Route>,
    #[serde(skip_serializing_if = "is_default")]
    serving: Serving,
}

impl Hold {
    /// What is gone takes no request, so it keeps only what others can run into.
    pub(super) fn of(object: &Claimant, claim: &Claim) -> Hold {
        let is_small = claim.routes.iter().map(|route| route.path().len() + 4).sum::<usize>() <= MOST_BYTES_OF_PATHS;
        let harmless = |presence: &Presence| Presence { threat: None, is_liftable: false, ..*presence };
        let presences = claim.serving.presences.iter().map(harmless).collect();
        Hold {
            host: claim.host.clone(),
            namespace: object.namespace.clone(),
            kind: object.kind.as_str().into(),
            name: object.name.clone(),
            created: object.created,
            share_with: object.share_with.to_vec(),
            class: object.class.as_str().into(),
            proxies: object.detail.proxies.to_vec(),
            entry_points: object.detail.entry_points.to_vec(),
            whole: claim.whole || !is_small,
            routes: claim.routes.iter().take_while(|_| is_small).cloned().collect(),
            serving: Serving { reach: claim.serving.reach, presences, ..Serving::default() },
            ..Hold::default()
        }
    }

    pub(super) fn aged(self, created: i64) -> Hold {
        Hold { created, ..self }
    }

    pub(super) fn key(&self) -> Key {
        (self.host.clone(), self.namespace.clone(), self.kind.clone(), self.name.clone())
    }

    pub fn object(&self) -> ObjectId<'_> {
        ObjectId { kind: &self.kind, namespace: &self.namespace, name: &self.name }
    }

    /// Its name in an index. One object can have a hold on each of its hosts.
    pub(super) fn label(&self) -> CompactString {
        format_compact!("{} {}", self.name, self.host)
    }

    pub(super) fn claimant(&self) -> Claimant {
        let (host, routes, serving) = (self.host.clone(), self.routes.iter().collect(), self.serving.clone());
        let (proxies, entry_points) = (self.proxies[..].into(), self.entry_points[..].into());
        Claimant {
            kind: self.kind.clone().into(),
            namespace: self.namespace.clone(),
            name: self.label(),
            created: self.created,
            class: self.class.clone().into(),
            share_with: self.share_with[..].into(),
            claims: [Claim { host, whole: self.whole, routes, serving, stakes: None }].into(),
            detail: Detail { proxies, entry_points, ..Detail::default() },
        }
    }

    /// Whether `namespace` was on the host too, or is invited to it.
    pub(super) fn knows(&self, namespace: &CompactString) -> bool {
        self.beside.binary_search(namespace).is_ok() || self.share_with.binary_search(namespace).is_ok()
    }

    /// Of two holds of one object, that of its later version counts. Of one version, the one that was noticed first.
    pub(super) fn replaces(&self, other: &Hold) -> bool {
        (self.resource_version, other.since) > (other.resource_version, self.since)
    }

    pub(super) fn bytes(&self) -> usize {
        to_json(self).len() + 1
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedHolds {
    version: u32,
    /// How long each lasts, for a reader that does not have the policy.
    pub seconds: i64,
    pub holds: Vec<Arc<Hold>>,
}

#[derive(Debug, thiserror::Error)]
#[error("the holds have format {0}, from a later release")]
pub struct Unreadable(u32);

impl SavedHolds {
    pub(super) fn new(seconds: i64, holds: Vec<Arc<Hold>>) -> SavedHolds {
        SavedHolds { version: VERSION, seconds, holds }
    }

    /// A text that is garbled has none.
    pub fn from_text(text: &str) -> Result<SavedHolds, Unreadable> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        match serde_json::from_str(text) {
            Ok(Versioned { version }) if version > VERSION => Err(Unreadable(version)),
            _ => Ok(serde_json::from_str(text).unwrap_or_default()),
        }
    }

    pub fn to_text(&self) -> String {
        to_json(self)
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}
