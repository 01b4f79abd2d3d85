//! A certificate and key in files that someone else renews.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::{Identity, Trouble};

/// Loads the pair now. The future loads it again whenever it changes.
pub fn follow_files(
    identity: Arc<Identity>,
    cert: PathBuf,
    key: PathBuf,
) -> anyhow::Result<impl Future<Output = ()> + Send + 'static> {
    let mut files = Files { identity, cert, key, loaded: None, trouble: Trouble::default() };
    files.load()?;
    Ok(async move {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            files.reload();
        }
    })
}

struct Files {
    identity: Arc<Identity>,
    cert: PathBuf,
    key: PathBuf,
    /// Contents are compared, since a symlink swap need not change a size or a time.
    loaded: Option<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>)>,
    trouble: Trouble,
}

impl Files {
    /// Says whether the pair has changed.
    fn load(&mut self) -> anyhow::Result<bool> {
        let (cert, key) = (self.cert.display(), self.key.display());
        let chain = certificates(&self.cert)?;
        let secret = PrivateKeyDer::from_pem_slice(&read(&self.key)?).ok();
        let pair = (chain, secret.with_context(|| format!("{key} holds no unencrypted PEM private key"))?);
        if self.loaded.as_ref() == Some(&pair) {
            return Ok(false);
        }
        let installed = self.identity.install(pair.0.clone(), pair.1.clone_key());
        installed.with_context(|| format!("cannot serve {cert} with {key}"))?;
        self.loaded = Some(pair);
        Ok(true)
    }

    fn reload(&mut self) {
        match self.load().context("keeping the last good certificate") {
            Ok(changed) => {
                if self.trouble.clear() || changed {
                    tracing::info!("loaded the certificate in {}", self.cert.display());
                }
            }
            Err(error) => {
                if self.trouble.report(&error) {
                    self.identity.metrics.failures.inc();
                }
            }
        }
    }
}

pub fn certificates(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(path)?).collect();
    let found = found.with_context(|| format!("{} is not valid PEM", path.display()))?;
    ensure!(!found.is_empty(), "{} holds no PEM certificate", path.display());
    Ok(found)
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::tls::{TlsMetrics, authority::Authority};

    /// Replaces both files as the kubelet does: a new folder, then one symlink renamed.
    fn mount(root: &Path, certificate: &str, key: &str) {
        let folder = tempfile::tempdir_in(root).unwrap().keep();
        fs::write(folder.join("tls.crt"), certificate).unwrap();
        fs::write(folder.join("tls.key"), key).unwrap();
        std::os::unix::fs::symlink(folder, root.join("next")).unwrap();
        fs::rename(root.join("next"), root.join("data")).unwrap();
    }

    fn files(root: &Path) -> Files {
        let (cert, key) = (root.join("data/tls.crt"), root.join("data/tls.key"));
        Files { identity: Identity::new(TlsMetrics::default()), cert, key, loaded: None, trouble: Trouble::default() }
    }

    fn expiring_at(seconds: u64) -> (String, String) {
        let authority = Authority::generate(Duration::ZERO, Duration::from_secs(seconds)).unwrap();
        (authority.certificate.pem(), authority.key)
    }

    #[test]
    fn a_swap_is_followed_and_a_bad_pair_keeps_the_last_good_one() {
        let root = tempfile::tempdir().unwrap();
        let (first, second) = (expiring_at(1000), expiring_at(2000));
        let mut files = files(root.path());
        let mut after = |certificate: &str, key: &str| {
            mount(root.path(), certificate, key);
            files.reload();
            files.reload();
            (files.identity.metrics.expiry.get(), files.identity.metrics.failures.get())
        };
        assert_eq!(after(&first.0, &first.1), (1000, 0));
        assert_eq!(after(&second.0, &first.1), (1000, 1));
        assert_eq!(after("", &second.1), (1000, 2));
        let saved_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', " \r\n"));
        assert_eq!(after(&saved_on_windows(&second.0), &saved_on_windows(&second.1)), (2000, 2));
    }

    #[test]
    fn errors_name_the_file() {
        let root = tempfile::tempdir().unwrap();
        let error = || format!("{:#}", files(root.path()).load().unwrap_err());
        assert!(error().contains("tls.crt: No such file"), "{}", error());
        let (certificate, _) = expiring_at(1);
        mount(root.path(), &certificate, &certificate);
        assert!(error().ends_with("tls.key holds no unencrypted PEM private key"), "{}", error());
        mount(root.path(), &certificate, &expiring_at(1).1);
        assert!(error().ends_with("tls.key: the key does not belong to the first certificate"), "{}", error());
    }
}
