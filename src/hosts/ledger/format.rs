//! The ledger as it is stored, under two keys of one ConfigMap.
//!
//! The first release reads the key `ledger`, drops any field of it that it does not know, and keeps other keys. So
//! that key stays as it was, and all else goes under `kinds`.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use compact_str::CompactString;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Ledger, Reservation};
use crate::model::{Claim, Claimant, Detail, KindName, Route, Serving, names};

const VERSION: u32 = 1;
/// The one kind that the key `ledger` holds.
const FIRST_KIND: &str = "Ingress";

/// The values of the two keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texts {
    pub ledger: Option<String>,
    pub kinds: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("the ledger has format {0}, from a later release")]
pub struct Unreadable(u32);

#[derive(Default, Serialize, Deserialize)]
struct First<'a> {
    version: u32,
    uid: Cow<'a, str>,
    floor: u64,
    pending: Vec<Entry<'a>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Second<'a> {
    version: u32,
    uid: Cow<'a, str>,
    floors: BTreeMap<KindName, u64>,
    pending: Vec<Entry<'a>>,
    /// By id, for the reservations of both keys.
    details: BTreeMap<Cow<'a, str>, Details<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    id: Cow<'a, str>,
    uid: Cow<'a, str>,
    base: u64,
    bytes: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kind: Option<KindName>,
    #[serde(default)]
    namespace: CompactString,
    #[serde(default)]
    name: CompactString,
    #[serde(default)]
    class: CompactString,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    share_with: Cow<'a, [CompactString]>,
    #[serde(default)]
    claims: Vec<EntryClaim<'a>>,
}

#[derive(Serialize, Deserialize)]
struct EntryClaim<'a> {
    host: Arc<str>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    whole: bool,
    routes: Vec<Cow<'a, Route>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Details<'a> {
    object: Cow<'a, Detail>,
    /// Each different one once. An object's claims are mostly served alike.
    #[serde(rename = "services", skip_serializing_if = "Vec::is_empty")]
    servings: Vec<Cow<'a, Serving>>,
    /// For each claim, its place in `servings`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    claims: Vec<usize>,
}

impl Ledger {
    pub fn to_texts(&self) -> Texts {
        let (first, others): (Vec<_>, Vec<_>) =
            self.pending.iter().map(|reservation| Entry::of(reservation)).partition(|written| written.kind.is_none());
        let uid = || Cow::from(&self.uid);
        let mut floors = self.floors.clone();
        let floor = floors.remove(FIRST_KIND).unwrap_or(0);
        let details = self.pending.iter().map(|one| (Cow::from(&one.id), Details::of(&one.claimant))).collect();
        Texts {
            ledger: Some(to_json(&First { version: VERSION, uid: uid(), floor, pending: first })),
            kinds: Some(to_json(&Second { version: VERSION, uid: uid(), floors, pending: others, details })),
        }
    }

    /// `uid` is the ConfigMap's. `first_floors` gives the floors of a key that is new to this cluster, since a floor
    /// from another cluster may be one that no index here ever reaches.
    pub fn from_texts(
        texts: &Texts,
        uid: &str,
        first_floors: impl FnOnce() -> BTreeMap<KindName, u64>,
    ) -> Result<Ledger, Unreadable> {
        let first: First = parse(texts.ledger.as_deref())?;
        let Second { uid: second_uid, mut floors, pending, mut details, .. } = parse(texts.kinds.as_deref())?;
        let mut floor = first.floor;
        if first.uid != uid || second_uid != uid {
            let mut fresh = first_floors();
            let fresh_floor = fresh.remove(FIRST_KIND).unwrap_or(0);
            floor = if first.uid == uid { floor } else { fresh_floor };
            floors = if second_uid == uid { floors } else { fresh };
        }
        floors.insert(FIRST_KIND.into(), floor);
        floors.retain(|_, floor| *floor > 0);
        let pending = first.pending.into_iter().chain(pending).map(|written| {
            let details = details.remove(&written.id).unwrap_or_default();
            Arc::new(written.with(details))
        });
        Ok(Ledger { uid: uid.to_owned(), floors, pending: pending.collect() })
    }
}

pub(super) fn size(reservation: &Reservation) -> usize {
    // With room for the digits of the size itself, and the separators.
    to_json(&(Entry::of(reservation), &reservation.id, Details::of(&reservation.claimant))).len() + 8
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}

fn parse<T: DeserializeOwned + Default>(text: Option<&str>) -> Result<T, Unreadable> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Some(text) = text else { return Ok(T::default()) };
    let parsed = match serde_json::from_str(text) {
        Ok(Versioned { version }) if version > VERSION => return Err(Unreadable(version)),
        Ok(Versioned { version: VERSION }) => serde_json::from_str(text).ok(),
        _ => None,
    };
    Ok(parsed.unwrap_or_else(|| {
        tracing::warn!("the reservation ledger is garbled, and is started afresh");
        T::default()
    }))
}

impl<'a> Entry<'a> {
    fn of(Reservation { id, uid, base, bytes, claimant }: &'a Reservation) -> Self {
        let claim = |claim: &'a Claim| EntryClaim {
            host: claim.host.clone(),
            whole: claim.whole,
            routes: claim.routes.iter().map(Cow::Borrowed).collect(),
        };
        Entry {
            id: id.into(),
            uid: uid.into(),
            base: *base,
            bytes: *bytes,
            kind: (claimant.kind != FIRST_KIND).then(|| claimant.kind.as_str().into()),
            namespace: claimant.namespace.clone(),
            name: claimant.name.clone(),
            class: claimant.class.as_str().into(),
            share_with: (*claimant.share_with).into(),
            claims: claimant.claims_by_domain().into_iter().map(claim).collect(),
        }
    }

    fn with(self, details: Details) -> Reservation {
        let claims = self.claims.into_iter().enumerate().map(|(index, EntryClaim { host, whole, routes })| {
            let serving = details.claims.get(index).and_then(|place| details.servings.get(*place));
            let serving = serving.map(|serving| Serving::clone(serving)).unwrap_or_default();
            Claim { host, whole, routes: routes.iter().map(|route| &**route).collect(), serving, stakes: None }
        });
        let mut claims: Box<[Claim]> = claims.collect();
        claims.sort_by(|a, b| names::tree_order(&a.host, &b.host));
        let claimant = Claimant {
            kind: self.kind.unwrap_or(FIRST_KIND.into()).into(),
            namespace: self.namespace,
            name: self.name,
            created: 0,
            class: self.class.into(),
            share_with: self.share_with.into_owned().into(),
            claims,
            detail: details.object.into_owned(),
        };
        Reservation { id: self.id.into(), uid: self.uid.into(), base: self.base, bytes: self.bytes, claimant }
    }
}

impl<'a> Details<'a> {
    fn of(claimant: &'a Claimant) -> Self {
        let mut details = Details { object: Cow::Borrowed(&claimant.detail), ..Details::default() };
        if claimant.claims.iter().all(|claim| claim.serving == Serving::default()) {
            return details;
        }
        let mut places = HashMap::new();
        for Claim { serving, .. } in claimant.claims_by_domain() {
            details.claims.push(*places.entry(serving).or_insert_with(|| {
                details.servings.push(Cow::Borrowed(serving));
                details.servings.len() - 1
            }));
        }
        details
    }
}
