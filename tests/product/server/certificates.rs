//! Certificates from files, and callers' certificates.

use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};

use crate::check::Folder;
use crate::support::client::Connection;
use crate::support::pki::{self, Identity};
use crate::support::review::{create, ingress};
use crate::support::server::{Server, empty_folder, mount};
use crate::support::{assert_has, wait};

#[test]
fn a_symlink_swap_is_followed_and_a_bad_pair_keeps_the_last_good_one() {
    let ([first, second], folder) = (["127.0.0.1"; 2].map(Identity::new), empty_folder());
    mount(&folder, &[("tls.crt", &first.cert), ("tls.key", &first.key)]);
    let server = Server::start_in(folder, "--tls-cert volume/tls.crt --tls-key volume/tls.key");
    let trusting =
        |identity: &Identity| Connection::open(server.address(), Some(pki::connector(&identity.ca).config()));
    let mut kept = trusting(&first).unwrap();
    assert!(trusting(&second).is_err());
    assert!(server.metric("certificate_expiry_timestamp_seconds") as i64 > jiff::Timestamp::now().as_second());

    mount(&server.folder, &[("tls.crt", &second.cert), ("tls.key", &first.key)]);
    assert_has(&server.wait_for_log("keeping the last good certificate"), "the key does not belong");
    wait::until("the failure to be counted", || server.metric("certificate_failures_total") == 1);
    trusting(&first).unwrap().call("/validate", &create(&ingress())).assert_allowed();
    assert_eq!(server.admin("/readyz").code, 200);

    mount(&server.folder, &[("tls.crt", &second.cert), ("tls.key", &second.key)]);
    let mut fresh = wait::value("the new certificate", || trusting(&second).ok());
    fresh.call("/validate", &create(&ingress())).assert_allowed();
    kept.call("/validate", &create(&ingress())).assert_allowed();
    assert!(trusting(&first).is_err());
}

#[test]
fn a_client_ca_refuses_other_callers() {
    let [trusted, other] = ["kube-apiserver"; 2].map(Identity::new);
    let server = Server::start_in(Folder::with(&[("callers.pem", &trusted.ca)]), "--client-ca callers.pem");
    let call = |caller: Option<&Identity>| {
        let mut config = Arc::unwrap_or_clone(server.trust());
        if let Some(Identity { cert, key, .. }) = caller {
            let chain = vec![CertificateDer::from_pem_slice(cert.as_bytes()).unwrap()];
            let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap();
            let pair = CertifiedKey::from_der(chain, key, config.crypto_provider()).unwrap();
            config.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(pair));
        }
        Connection::open(server.address(), Some(&config.into()))?.post("/validate", create(&ingress()).to_string())
    };
    assert_eq!(call(Some(&trusted)).unwrap().code, 200);
    assert!(call(None).is_err() && call(Some(&other)).is_err());
    wait::until("both refusals", || server.refused("handshake") == 2);
    server.wait_for_log("peer sent no certificates");
    server.wait_for_log("invalid peer certificate");
    assert_eq!((server.records().len(), server.admin("/readyz").code), (1, 200));
}
