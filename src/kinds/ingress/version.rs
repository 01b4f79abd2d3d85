//! The API versions that have an Ingress.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    ExtensionsV1beta1,
    NetworkingV1beta1,
    V1,
}

impl Version {
    pub const ALL: [Version; 3] = [Version::ExtensionsV1beta1, Version::NetworkingV1beta1, Version::V1];

    pub fn parse(api_version: &str) -> Option<Version> {
        let (group, version) = api_version.split_once('/')?;
        Version::of(group, version)
    }

    pub fn of(group: &str, version: &str) -> Option<Version> {
        match (group, version) {
            ("networking.k8s.io", "v1") => Some(Version::V1),
            ("networking.k8s.io", "v1beta1") => Some(Version::NetworkingV1beta1),
            ("extensions", "v1beta1") => Some(Version::ExtensionsV1beta1),
            _ => None,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Version::ExtensionsV1beta1 => "extensions/v1beta1",
            Version::NetworkingV1beta1 => "networking.k8s.io/v1beta1",
            Version::V1 => "networking.k8s.io/v1",
        }
    }

    pub fn is_beta(self) -> bool {
        self != Version::V1
    }

    pub fn default_backend_key(self) -> &'static str {
        if self.is_beta() { "backend" } else { "defaultBackend" }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
