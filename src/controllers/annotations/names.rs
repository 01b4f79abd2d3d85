//! Names of things: hosts, addresses, objects, headers.

use std::net::IpAddr;

use super::complaint::{Checked, Complaint, alphanumeric_or, only, require};
use super::scalar;

pub fn line(value: &str) -> Checked {
    only(value, |c| !c.is_control(), "Write it on one line, with no control characters.")
}

pub fn word(value: &str) -> Checked {
    only(value, |c| !c.is_control() && !c.is_whitespace(), "Write it with no white space. Commas separate a list.")
}

pub fn token(value: &str) -> Checked {
    only(value, alphanumeric_or("-._~/:"), "Use letters, digits and - . _ ~ / : only.")
}

pub fn header(value: &str) -> Checked {
    only(value, alphanumeric_or("-_"), "Write header names of letters, digits, - and _, with commas between them.")
}

pub fn method(value: &str) -> Checked {
    // ingress-nginx takes spaces between methods as well as commas.
    only(value, |c| c.is_ascii_alphabetic() || c == ' ', "Write HTTP methods with commas between them: \"GET, POST\".")
}

pub fn label(value: &str) -> Checked {
    require(is_label(value), value, "a Service name", "Name a Service of this namespace, with no namespace or port.")
}

pub fn reference(value: &str) -> Checked {
    let (namespace, name) = value.split_once('/').unwrap_or(("", value));
    let valid = (namespace.is_empty() || is_label(namespace)) && is_subdomain(name);
    require(valid, value, "the name of an object", "Write NAME or NAMESPACE/NAME, in lower case.")
}

/// A number, or the name of a Service's port.
pub fn port(value: &str) -> Checked {
    if value.parse::<i64>().is_ok() {
        return scalar::int(value, &(1..=65535));
    }
    require(is_label(value), value, "a port", "Write \"traffic-port\", a port number or a port name.")
}

pub fn host(value: &str) -> Checked {
    require(is_dns_name(without_port(value)), value, "a DNS name", "Write a host alone, such as \"test.example.com\".")
}

/// ingress-nginx drops an origin that it cannot read, or allows every origin instead.
pub fn origin(value: &str) -> Checked {
    let help = "Write SCHEME://HOST or SCHEME://HOST:PORT, such as \"https://*.example.com\".";
    let Some((scheme, rest)) = value.split_once("://") else {
        return Err(Complaint::new("the origin has no scheme", help));
    };
    let host = without_port(rest);
    let problem = if scheme.is_empty() || !scheme.bytes().all(|byte| byte.is_ascii_lowercase()) {
        "the origin's scheme is not lower-case letters alone"
    } else if rest.contains('/') {
        "the origin has a path or a final slash"
    } else if !host.strip_prefix("*.").unwrap_or(host).chars().all(alphanumeric_or("-.")) {
        "the origin's host is not a DNS name"
    } else {
        return Ok(());
    };
    Err(Complaint::new(problem, help))
}

pub fn address(value: &str) -> Checked {
    let valid = value.parse::<IpAddr>().is_ok() || is_cidr(value);
    require(valid, value, "an IP address or CIDR range", "Write a list such as \"10.0.0.0/8, 192.0.2.1\".")
}

pub fn cidr(value: &str) -> Checked {
    require(is_cidr(value), value, "a CIDR range", "Write a list such as \"10.0.0.0/8, 192.0.2.1/32\".")
}

/// Like Go, `IpAddr` refuses octets with leading zeros.
fn is_cidr(value: &str) -> bool {
    value.split_once('/').is_some_and(|(address, _)| address.parse::<IpAddr>().is_ok())
        && value.parse::<ipnet::IpNet>().is_ok()
}

fn without_port(value: &str) -> &str {
    let is_port = |port: &str| !port.starts_with('+') && port.parse::<u16>().is_ok();
    value.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(value, |(host, _)| host)
}

/// Looser than Kubernetes' own hosts, but never `_`, which is ingress-nginx's catch-all server.
pub fn is_dns_name(name: &str) -> bool {
    let is_part = |part: &str| (1..=63).contains(&part.len()) && part.chars().all(alphanumeric_or("-_"));
    name.len() <= 253 && name != "_" && name.split('.').all(is_part)
}

fn is_label(name: &str) -> bool {
    name.len() <= 63 && !name.contains('.') && is_subdomain(name)
}

pub fn is_subdomain(name: &str) -> bool {
    let edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.len() <= 253
        && name.starts_with(edge)
        && name.ends_with(edge)
        && name.chars().all(|c| edge(c) || "-.".contains(c))
}
