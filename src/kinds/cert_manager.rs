//! The kinds by which a namespace asks cert-manager for a certificate. Whoever has its key can pose as each of its names.

use base64::prelude::{BASE64_STANDARD, Engine};
use x509_parser::prelude::{FromDer, GeneralName, ParsedCriAttribute, ParsedExtension, X509CertificationRequest};

use super::{Judged, Kind, Object, each};
use crate::model::{Mention, Place, Reading, Role, names};

const FAMILY: Kind =
    Kind { family: "cert-manager", group: "cert-manager.io", versions: &["v1"], judged: Judged::Names, ..Kind::PLAIN };

pub static CERTIFICATE: Kind = Kind { name: "Certificate", resource: "certificates", read: read_certificate, ..FAMILY };

pub static CERTIFICATE_REQUEST: Kind =
    Kind { name: "CertificateRequest", resource: "certificaterequests", read: read_request, ..FAMILY };

const UNREADABLE: &str = "this cannot be read, so it cannot be told whose names it has";

fn read_certificate<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    for (index, name) in each(object.spec, "dnsNames") {
        add(name.text(), Place::at("spec.dnsNames[]", [index]), reading);
    }
    add(object.spec.get("commonName").text(), Place::at("spec.commonName", []), reading);

    let (subject, place) = (object.spec.get("literalSubject").text(), Place::at("spec.literalSubject", []));
    let attributes = attributes_in(subject);
    for (_, value) in attributes.iter().filter(|(key, _)| is_common_name(key)) {
        match value.trim() {
            value if value.starts_with('#') => reading.fault(place.clone(), subject, UNREADABLE, "Write it as text."),
            value => add(value, place.clone(), reading),
        }
    }
}

/// The keys and values of a distinguished name, with its escapes read.
fn attributes_in(subject: &str) -> Vec<(String, String)> {
    let (mut rest, mut attributes) = (subject, vec![String::new()]);
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        let byte = rest.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        let (read, length) = match (next, byte, rest.chars().next()) {
            ('\\', Some(byte), _) => (char::from(byte), 2),
            ('\\', None, Some(escaped)) => (escaped, escaped.len_utf8()),
            (',' | '+' | ';', ..) => {
                attributes.push(String::new());
                continue;
            }
            _ => (next, 0),
        };
        attributes.last_mut().into_iter().for_each(|attribute| attribute.push(read));
        rest = &rest[length..];
    }
    attributes
        .iter()
        .filter_map(|one| one.split_once('='))
        .map(|(key, value)| (key.trim().into(), value.into()))
        .collect()
}

fn is_common_name(key: &str) -> bool {
    key.eq_ignore_ascii_case("CN") || key.split('.').map(|arc| arc.parse().ok()).eq([2, 5, 4, 3].map(Some::<u8>))
}

fn read_request<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    let (request, place) = (object.spec.get("request").text(), Place::at("spec.request", []));
    match names_in_request(request) {
        Some(names) => names.iter().for_each(|name| add(name, place.clone(), reading)),
        None => reading.fault(place, request, UNREADABLE, "Give one PKCS #10 request, as PEM in base64."),
    }
}

fn names_in_request(request: &str) -> Option<Vec<String>> {
    let decode = |text: &str| BASE64_STANDARD.decode(text.replace(['\r', '\n', ' ', '\t'], "")).ok();
    let pem = String::from_utf8(decode(request)?).ok()?;
    // With anything beside the one block, cert-manager might take another than we do.
    let (_, block) = pem
        .trim()
        .strip_prefix("-----BEGIN ")?
        .split_once("CERTIFICATE REQUEST-----")
        .filter(|(label, _)| ["", "NEW "].contains(label))?;
    let (body, end) = block.split_once("-----END ")?;
    let der = decode(body).filter(|_| end.trim_start_matches("NEW ") == "CERTIFICATE REQUEST-----")?;
    let request = X509CertificationRequest::from_der(&der).ok()?.1.certification_request_info;
    let common_names = request.subject.iter_common_name().map(|name| name.as_str().ok().map(str::to_owned));
    let mut names: Vec<String> = common_names.collect::<Option<_>>()?;
    for attribute in request.iter_attributes() {
        let ParsedCriAttribute::ExtensionRequest(requested) = attribute.parsed_attribute() else { continue };
        for extension in &requested.extensions {
            let alternatives = match extension.parsed_extension() {
                ParsedExtension::SubjectAlternativeName(alternatives) => &alternatives.general_names,
                ParsedExtension::ParseError { .. } => return None,
                _ => continue,
            };
            for name in alternatives {
                if let GeneralName::DNSName(name) = name {
                    names.push((*name).to_owned());
                }
            }
        }
    }
    Some(names)
}

fn add<'a>(name: &str, place: Place<'a>, reading: &mut Reading<'a>) {
    let mention = Mention::made(name.trim(), place, Role::Unheld);
    reading.add(names::is_public(&mention.name).then_some(mention));
}

impl Object<'_> {
    /// Whether it has the shape of what cert-manager makes to issue or renew a Certificate.
    pub fn is_request_of_a_certificate(&self) -> bool {
        let mut owners = self.metadata.get("ownerReferences").items().iter();
        *self.kind == CERTIFICATE_REQUEST && owners.any(|owner| owner.get("kind").text() == CERTIFICATE.name)
    }
}
