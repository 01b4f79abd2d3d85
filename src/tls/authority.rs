//! Makes CAs and their leaves.

use std::time::Duration;

use anyhow::{Context, ensure};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use time::OffsetDateTime;
use x509_parser::time::ASN1Time;

use super::Time;

/// Certificates are valid from this long before they were made, for verifiers whose clock is behind.
const BACKDATE: Duration = Duration::from_hours(1);

/// Ordered oldest first, and the same way by every replica.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Certificate {
    pub created: Time,
    pub expires: Time,
    pub der: Vec<u8>,
}

impl Certificate {
    pub fn parse(der: &[u8]) -> anyhow::Result<Certificate> {
        let (_, parsed) = x509_parser::parse_x509_certificate(der).context("the certificate is not X.509")?;
        let time = |time: ASN1Time| Duration::from_secs(time.timestamp().try_into().unwrap_or(0));
        let validity = parsed.validity();
        let (created, expires) = (time(validity.not_before) + BACKDATE, time(validity.not_after));
        Ok(Certificate { created, expires, der: der.to_vec() })
    }

    /// Those in a PEM text that can be read.
    pub fn all_in(bundle: &[u8]) -> impl Iterator<Item = Certificate> {
        CertificateDer::pem_slice_iter(bundle).filter_map(|der| Certificate::parse(&der.ok()?).ok())
    }

    pub fn pem(&self) -> String {
        let config = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
        pem::encode_config(&pem::Pem::new("CERTIFICATE", self.der.as_slice()), config)
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Authority {
    pub certificate: Certificate,
    /// PKCS #8, as PEM.
    pub key: String,
}

impl Authority {
    pub fn generate(now: Time, lifetime: Duration) -> anyhow::Result<Authority> {
        let key = KeyPair::generate()?;
        let mut params = valid_between(now, now.saturating_add(lifetime))?;
        let name = format!("ingress-guard CA {:08x}", fastrand::u32(..));
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        Ok(Authority { certificate: Certificate::parse(params.self_signed(&key)?.der())?, key: key.serialize_pem() })
    }

    pub fn from_pem(certificate: &str, key: String) -> anyhow::Result<Authority> {
        let certificate = Certificate::all_in(certificate.as_bytes()).next().context("there is no certificate")?;
        let authority = Authority { certificate, key };
        let (_, parsed) = x509_parser::parse_x509_certificate(&authority.certificate.der)?;
        let matches = parsed.public_key().subject_public_key.data == authority.issuer()?.key().public_key_raw();
        ensure!(parsed.is_ca() && matches, "these are not a CA and its key");
        Ok(authority)
    }

    pub fn issuer(&self) -> anyhow::Result<Issuer<'static, KeyPair>> {
        Ok(Issuer::from_ca_cert_der(&self.certificate.der.as_slice().into(), KeyPair::from_pem(&self.key)?)?)
    }

    /// A server certificate with a new key, valid for as long as the CA is.
    pub fn issue(&self, names: Vec<String>) -> anyhow::Result<(CertificateDer<'static>, PrivateKeyDer<'static>)> {
        let key = KeyPair::generate()?;
        let mut params = valid_between(self.certificate.created, self.certificate.expires)?;
        params.subject_alt_names = CertificateParams::new(names)?.subject_alt_names;
        params.distinguished_name.push(DnType::CommonName, "ingress-guard");
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        Ok((params.signed_by(&key, &self.issuer()?)?.into(), key.into()))
    }
}

fn valid_between(created: Time, expires: Time) -> anyhow::Result<CertificateParams> {
    let date = |time: Time| {
        let date = time.as_secs().try_into().ok().and_then(|time| OffsetDateTime::from_unix_timestamp(time).ok());
        date.context("the certificate would expire after the year 9999")
    };
    let mut params = CertificateParams::default();
    params.not_before = date(created.saturating_sub(BACKDATE))?;
    params.not_after = date(expires)?;
    Ok(params)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leaf_is_valid_for_a_clock_that_is_behind() {
        let authority = Authority::generate(Duration::from_secs(1_800_000_000), Duration::from_secs(30)).unwrap();
        assert_eq!(authority.certificate.created.as_secs(), 1_800_000_000);
        let (leaf, _) = authority.issue(vec!["a.b.svc".into()]).unwrap();
        let (_, leaf) = x509_parser::parse_x509_certificate(&leaf).unwrap();
        assert_eq!(leaf.validity().not_before.timestamp(), 1_800_000_000 - 3600);
        assert_eq!(leaf.validity().not_after.timestamp(), 1_800_000_030);
    }
}
