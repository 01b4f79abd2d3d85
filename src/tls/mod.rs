//! The webhook's certificate: a throwaway one, files, or leaves of a self-managed CA.

mod authority;
mod files;
mod managed;
mod plan;
#[cfg(test)]
mod simulation;
mod stored;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, anyhow};
use arc_swap::ArcSwapOption;
use prometheus_client::metrics::{counter::Counter, gauge::Gauge};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert, WebPkiClientVerifier};
use rustls::sign::CertifiedKey;
use rustls::{RootCertStore, ServerConfig};

use authority::{Authority, Certificate};
pub use files::follow_files;
pub use managed::SelfManaged;

#[derive(Clone, Debug, Default)]
pub struct TlsMetrics {
    /// When the served certificate expires, in Unix seconds.
    pub expiry: Gauge,
    pub failures: Counter,
}

/// The certificate that new connections are shown.
#[derive(Debug)]
pub struct Identity {
    current: ArcSwapOption<CertifiedKey>,
    metrics: TlsMetrics,
}

impl Identity {
    pub fn new(metrics: TlsMetrics) -> Arc<Identity> {
        Arc::new(Identity { current: ArcSwapOption::empty(), metrics })
    }

    pub fn is_ready(&self) -> bool {
        self.current.load().is_some()
    }

    fn install(&self, chain: Vec<CertificateDer<'static>>, key: PrivateKeyDer<'static>) -> anyhow::Result<()> {
        let leaf = Certificate::parse(chain.first().context("there is no certificate")?)?;
        let pair = CertifiedKey::from_der(chain, key, &provider()).map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => anyhow!("the key does not belong to the first certificate"),
            other => other.into(),
        })?;
        self.current.store(Some(Arc::new(pair)));
        self.metrics.expiry.set(i64::try_from(leaf.expires.as_secs())?);
        Ok(())
    }

    fn install_leaf_of(&self, authority: &Authority, names: Vec<String>) -> anyhow::Result<()> {
        let (leaf, key) = authority.issue(names)?;
        self.install(vec![leaf], key)
    }
}

impl ResolvesServerCert for Identity {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        self.current.load_full()
    }
}

fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::aws_lc_rs::default_provider())
}

/// With `client_ca`, callers must show a certificate that one of its CAs signed.
pub fn server_config(identity: Arc<Identity>, client_ca: Option<&Path>) -> anyhow::Result<ServerConfig> {
    let provider = provider();
    let builder = ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
    let builder = match client_ca {
        None => builder.with_no_client_auth(),
        Some(path) => {
            let mut roots = RootCertStore::empty();
            for certificate in files::certificates(path)? {
                roots.add(certificate).with_context(|| format!("{} holds an unusable CA", path.display()))?;
            }
            let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider).build()?;
            builder.with_client_cert_verifier(verifier)
        }
    };
    let mut config = builder.with_cert_resolver(identity);
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(config)
}

/// Serves a certificate for this machine from a CA whose key is then forgotten. Returns the CA as PEM.
pub fn throwaway(identity: &Identity, listen: IpAddr) -> anyhow::Result<String> {
    let authority = Authority::generate(now(), Duration::from_hours(365 * 24))?;
    let mut addresses = vec![IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()];
    if !addresses.contains(&listen) {
        addresses.push(listen);
    }
    let names = std::iter::once("localhost".to_owned()).chain(addresses.iter().map(IpAddr::to_string));
    identity.install_leaf_of(&authority, names.collect())?;
    Ok(authority.certificate.pem())
}

/// A moment, as the time since 1970.
type Time = Duration;

fn now() -> Time {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The last failure of a step that is tried again and again.
#[derive(Default)]
struct Trouble(Option<String>);

impl Trouble {
    /// Logs a failure unless it repeats the last one, and says whether it did.
    fn report(&mut self, error: &anyhow::Error) -> bool {
        let message = format!("{error:#}");
        let new = self.0.as_ref() != Some(&message);
        if new {
            tracing::error!("{message}");
        }
        self.0 = Some(message);
        new
    }

    /// Says whether there had been a failure.
    fn clear(&mut self) -> bool {
        self.0.take().is_some()
    }
}

#[cfg(test)]
mod tests {
    use rustls::pki_types::pem::PemObject;
    use tokio_rustls::{TlsAcceptor, TlsConnector};

    use super::*;

    /// Both sides' outcome of a handshake, as text.
    async fn handshake(server: ServerConfig, ca: &str, name: &str, caller: Option<&Authority>) -> Result<(), String> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(ca.as_bytes()).unwrap()).unwrap();
        let client = rustls::ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let client = client.unwrap().with_root_certificates(roots);
        let client = match caller {
            None => client.with_no_client_auth(),
            Some(authority) => {
                let key = rcgen::KeyPair::generate().unwrap();
                let leaf = rcgen::CertificateParams::default().signed_by(&key, &authority.issuer().unwrap()).unwrap();
                client.with_client_auth_cert(vec![leaf.into()], key.into()).unwrap()
            }
        };
        let (near, far) = tokio::io::duplex(1 << 16);
        let connect = TlsConnector::from(Arc::new(client)).connect(name.to_owned().try_into().unwrap(), near);
        let (client, server) = tokio::join!(connect, TlsAcceptor::from(Arc::new(server)).accept(far));
        client.and(server).map(drop).map_err(|error| error.to_string())
    }

    #[tokio::test]
    async fn a_throwaway_certificate_is_for_this_machine_only() {
        let identity = Identity::new(TlsMetrics::default());
        assert!(!identity.is_ready());
        let ca = throwaway(&identity, "192.0.2.7".parse().unwrap()).unwrap();
        assert!(identity.is_ready());
        let server = server_config(identity, None).unwrap();
        for name in ["localhost", "127.0.0.1", "::1", "192.0.2.7"] {
            assert_eq!(handshake(server.clone(), &ca, name, None).await, Ok(()), "{name}");
        }
        assert!(handshake(server, &ca, "example.com", None).await.unwrap_err().contains("not valid for name"));
    }

    #[tokio::test]
    async fn a_client_ca_refuses_other_callers() {
        let identity = Identity::new(TlsMetrics::default());
        let ca = throwaway(&identity, Ipv4Addr::LOCALHOST.into()).unwrap();
        let [trusted, other] = [(); 2].map(|()| Authority::generate(now(), Duration::from_hours(1)).unwrap());
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, trusted.certificate.pem()).unwrap();
        let server = server_config(identity, Some(file.path())).unwrap();
        let call = |caller| handshake(server.clone(), &ca, "localhost", caller);
        assert_eq!(call(Some(&trusted)).await, Ok(()));
        assert!(call(Some(&other)).await.unwrap_err().contains("UnknownIssuer"));
        assert!(call(None).await.unwrap_err().contains("no certificates"));
    }
}
