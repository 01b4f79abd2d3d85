//! What a simulated cluster stores. A clone is a backup.

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub const KINDS: [&str; 3] = ["Ingress", "HTTPRoute", "IngressRoute"];

pub type Name = &'static str;
/// Kind, namespace and name.
pub type Key = (Name, Name, Name);

/// An object of any of the [`KINDS`], with one path on each of its hosts.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub kind: Name,
    pub namespace: Name,
    pub name: Name,
    pub hosts: Vec<Name>,
    pub path: Name,
    pub invites: Option<Name>,
    pub uid: u64,
    /// 0 until it is stored.
    pub version: u64,
    pub created: i64,
}

pub fn route(namespace: Name, host: Name) -> Route {
    let (uid, hosts) = (fastrand::u64(..), vec![host]);
    Route { kind: "Ingress", namespace, name: "web", hosts, path: "/", invites: None, uid, version: 0, created: 0 }
}

impl Route {
    pub fn of(self, kind: Name) -> Route {
        Route { kind, ..self }
    }

    pub fn named(self, name: Name) -> Route {
        Route { name, ..self }
    }

    pub fn at(self, path: Name) -> Route {
        Route { path, ..self }
    }

    pub fn inviting(self, namespace: Name) -> Route {
        Route { invites: Some(namespace), ..self }
    }

    pub fn key(&self) -> Key {
        (self.kind, self.namespace, self.name)
    }

    pub fn group_and_version(&self) -> (Name, Name) {
        match self.kind {
            "Ingress" => ("networking.k8s.io", "v1"),
            "HTTPRoute" => ("gateway.networking.k8s.io", "v1"),
            _ => ("traefik.io", "v1alpha1"),
        }
    }

    pub fn to_json(&self) -> Value {
        let mut metadata = json!({"namespace": self.namespace, "name": self.name, "uid": self.uid.to_string()});
        if self.version > 0 {
            metadata["resourceVersion"] = self.version.to_string().into();
            metadata["creationTimestamp"] = jiff::Timestamp::from_second(self.created).unwrap().to_string().into();
        }
        if let Some(invited) = self.invites {
            metadata["annotations"] = json!({"ingress-guard/share-with": invited});
        }
        let (group, version) = self.group_and_version();
        json!({"apiVersion": format!("{group}/{version}"), "kind": self.kind, "metadata": metadata, "spec": self.spec()})
    }

    fn spec(&self) -> Value {
        let (hosts, path) = (self.hosts.iter(), self.path);
        match self.kind {
            "Ingress" => {
                let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
                let http = json!({"paths": [{"path": path, "pathType": "Prefix", "backend": backend}]});
                json!({"rules": hosts.map(|host| json!({"host": host, "http": http})).collect::<Vec<_>>()})
            }
            "HTTPRoute" => {
                let rule = json!({"matches": [{"path": {"value": path}}]});
                json!({"parentRefs": [{"name": "edge"}], "hostnames": self.hosts, "rules": [rule]})
            }
            _ => {
                let routes = hosts.map(|host| json!({"match": format!("Host(`{host}`) && PathPrefix(`{path}`)")}));
                json!({"routes": routes.collect::<Vec<_>>()})
            }
        }
    }
}

#[derive(Clone)]
pub struct Change {
    pub is_deletion: bool,
    /// With the resourceVersion of the change.
    pub route: Route,
}

#[derive(Clone, Default)]
pub struct Etcd {
    pub version: u64,
    pub routes: BTreeMap<Key, Route>,
    pub changes: Vec<Change>,
    /// The ConfigMap.
    pub ledger: Option<Value>,
    /// Their ConfigMap, or null.
    pub holds: Value,
    /// The kinds with no CRD.
    pub missing: Vec<Name>,
}

impl Etcd {
    /// `false` if the stored object is not the one that `route` was made from.
    pub fn store(&mut self, mut route: Route, now: i64) -> bool {
        let stored = self.routes.get(&route.key());
        if stored.map_or(0, |stored| stored.version) != route.version {
            return false;
        }
        route.created = stored.map_or(now, |stored| stored.created);
        route.version = self.next_version();
        self.routes.insert(route.key(), route.clone());
        self.changes.push(Change { is_deletion: false, route });
        true
    }

    pub fn delete(&mut self, key: Key) {
        if let Some(route) = self.routes.remove(&key) {
            let route = Route { version: self.next_version(), ..route };
            self.changes.push(Change { is_deletion: true, route });
        }
    }

    pub fn remove_crd(&mut self, kind: Name) {
        let keys: Vec<Key> = self.routes.keys().copied().filter(|key| key.0 == kind).collect();
        keys.into_iter().for_each(|key| self.delete(key));
        self.missing.push(kind);
    }

    pub fn store_ledger(&mut self, mut config_map: Value) -> Value {
        config_map["metadata"]["uid"] = "ledger".into();
        config_map["metadata"]["resourceVersion"] = self.next_version().to_string().into();
        self.ledger.insert(config_map).clone()
    }

    pub fn store_holds(&mut self, config_map: Value) {
        self.holds = config_map;
        self.holds["metadata"]["resourceVersion"] = self.next_version().to_string().into();
    }

    pub fn floor(&self, kind: &str) -> u64 {
        let (key, pointer) = place_of_floor(kind);
        self.ledger_key(key).pointer(&pointer).and_then(Value::as_u64).unwrap_or(0)
    }

    /// Only in a ledger that has been written.
    pub fn set_floor(&mut self, kind: &str, floor: u64) {
        let (key, _) = place_of_floor(kind);
        let mut value = self.ledger_key(key);
        match kind {
            _ if value.is_null() => return,
            "Ingress" => value["floor"] = floor.into(),
            _ => value["floors"][kind] = floor.into(),
        }
        let mut config_map = self.ledger.clone().unwrap();
        config_map["data"][key] = value.to_string().into();
        self.store_ledger(config_map);
    }

    pub fn reservations(&self) -> usize {
        ["ledger", "kinds"].iter().map(|key| self.ledger_key(key)["pending"].as_array().map_or(0, Vec::len)).sum()
    }

    fn ledger_key(&self, key: &str) -> Value {
        let text = self.ledger.as_ref().and_then(|config_map| config_map["data"][key].as_str());
        text.map_or(Value::Null, |text| serde_json::from_str(text).unwrap())
    }

    fn next_version(&mut self) -> u64 {
        self.version += 1;
        self.version
    }
}

/// The ConfigMap's key, and a pointer into its value.
fn place_of_floor(kind: &str) -> (Name, String) {
    if kind == "Ingress" { ("ledger", "/floor".into()) } else { ("kinds", format!("/floors/{kind}")) }
}
