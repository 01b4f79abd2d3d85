//! How the CAs are kept in their Secret.

use anyhow::ensure;
use serde::{Deserialize, Serialize};

use super::authority::Authority;

pub const KEY: &str = "authorities.json";
const VERSION: u64 = 1;

#[derive(Deserialize)]
struct Header {
    version: u64,
}

#[derive(Serialize, Deserialize)]
struct Document {
    version: u64,
    authorities: Vec<StoredAuthority>,
}

#[derive(Serialize, Deserialize)]
struct StoredAuthority {
    certificate: String,
    key: String,
}

/// The usable CAs. Damage counts as absence, so that it gets repaired; a newer release's data is not damage.
pub fn decode(bytes: &[u8]) -> anyhow::Result<Vec<Authority>> {
    if let Ok(Header { version }) = serde_json::from_slice(bytes) {
        ensure!(
            version <= VERSION,
            "{KEY} has format version {version}, and this release reads {VERSION}: upgrade, or empty the Secret"
        );
    }
    let entries = serde_json::from_slice(bytes).map(|document: Document| document.authorities).unwrap_or_default();
    Ok(entries.into_iter().filter_map(|entry| Authority::from_pem(&entry.certificate, entry.key).ok()).collect())
}

pub fn encode(authorities: &[Authority]) -> serde_json::Result<Vec<u8>> {
    let entries =
        authorities.iter().map(|ca| StoredAuthority { certificate: ca.certificate.pem(), key: ca.key.clone() });
    serde_json::to_vec(&Document { version: VERSION, authorities: entries.collect() })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_whole_authorities_are_read_back() {
        let [good, other] = [(); 2].map(|()| Authority::generate(crate::tls::now(), Duration::from_mins(1)).unwrap());
        let mismatched = Authority { key: good.key.clone(), ..other };
        assert!(decode(&encode(&[mismatched, good.clone()]).unwrap()).unwrap() == [good]);
        for garbled in [&b""[..], b"\xff\x00", b"{}", br#"{"version":1,"authorities":3}"#] {
            assert!(decode(garbled).unwrap().is_empty());
        }
    }

    #[test]
    fn a_newer_format_is_not_taken_for_damage() {
        let error = decode(br#"{"version":2,"keys":[]}"#).err().unwrap();
        assert!(error.to_string().contains("format version 2"));
    }
}
