//! A real Traefik on loopback, with all four of its Kubernetes providers, and a visitor to it.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, ClientConnection, DigitallySignedStruct, Error, SignatureScheme, StreamOwned};
use serde_json::Value;

use super::cluster::Cluster;
use super::http::Client;
use super::process::{Process, free_address};
use super::{pki, tools, wait};

pub struct Traefik {
    pub web: SocketAddr,
    pub websecure: SocketAddr,
    api: Client,
    process: Process,
}

/// What came back for one request.
#[derive(Default)]
pub struct Visit {
    /// The head of the response. Empty if the connection failed, as it does without a client certificate.
    head: String,
    pub certificate: Option<CertificateDer<'static>>,
}

impl Visit {
    pub fn status(&self) -> u16 {
        self.head.split(' ').nth(1).and_then(|code| code.parse().ok()).unwrap_or(0)
    }

    pub fn header(&self, name: &str) -> &str {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    }
}

impl Traefik {
    pub fn start(cluster: &Cluster) -> Self {
        let [web, websecure, api] = [(); 3].map(|()| free_address());
        let mut command = Command::new("/bin/sh");
        command
            // It dies past 1,000 MiB, and takes no memory from the other tests.
            .args(["-c", r#"ulimit -d 1024000 && exec "$0" "$@""#])
            .arg(tools::command("traefik").get_program())
            .env_clear()
            .env("KUBECONFIG", cluster.path("kubeconfig"))
            .current_dir(cluster.path(""))
            .args(["--global.checknewversion=false", "--global.sendanonymoususage=false", "--api.insecure=true"])
            .arg(format!("--entrypoints.web.address={web}"))
            .arg(format!("--entrypoints.websecure.address={websecure}"))
            .arg(format!("--entrypoints.traefik.address={api}"))
            .args(["--entrypoints.web.asdefault=true", "--entrypoints.websecure.asdefault=true"])
            .args(["--entrypoints.websecure.http.tls=true", "--providers.providersthrottleduration=10ms"])
            .args(["--providers.kubernetesingress=true", "--providers.kubernetescrd=true"])
            .arg("--providers.kubernetescrd.allowcrossnamespace=true")
            .args(["--providers.kubernetesgateway=true", "--providers.kubernetesingressnginx.httpentrypoint=web"])
            .arg("--providers.kubernetesingressnginx.httpsentrypoint=websecure");
        let process = Process::spawn(&mut command, &cluster.unique_path("traefik"));
        let traefik = Traefik { web, websecure, api: Client::plain(api), process };
        wait::until("Traefik", || {
            traefik.process.assert_running();
            traefik.api.get("/api/overview").is_ok()
        });
        traefik
    }

    pub fn log(&self) -> String {
        self.process.output()
    }

    /// The HTTP routers whose name or rule has `word`.
    pub fn routers(&self, word: &str) -> Vec<Value> {
        self.process.assert_running();
        let found = self.api.get(&format!("/api/http/routers?per_page=1000&search={word}"));
        if found.is_ok() { found.json().as_array().cloned().unwrap_or_default() } else { Vec::new() }
    }

    /// The names of all its routers, services and middlewares, each with its `@provider`.
    pub fn names(&self) -> Vec<String> {
        let tables = self.api.get("/api/rawdata").ok();
        tables.as_object().unwrap().values().flat_map(|table| table.as_object().unwrap().keys().cloned()).collect()
    }

    /// Follows no redirect, and takes any certificate.
    pub fn visit(&self, is_secure: bool, host: &str, path: &str) -> Visit {
        self.send(is_secure, host, &get(host, path), wait::PATIENCE)
    }

    pub fn upload(&self, host: &str, body: &str) -> Visit {
        self.send(false, host, &post(host, body), wait::PATIENCE)
    }

    /// Sends a GET and a POST by each scheme, to a host that may never answer. Returns whether any got a 200.
    pub fn exercise(&self, host: &str) -> bool {
        let requests = [false, true].map(|is_secure| [(is_secure, get(host, "/")), (is_secure, post(host, "body"))]);
        let visits = requests.as_flattened().iter().map(|(is_secure, request)| {
            self.process.assert_running();
            self.send(*is_secure, host, request, Duration::from_millis(200))
        });
        visits.filter(|visit| visit.status() == 200).count() > 0
    }

    fn send(&self, is_secure: bool, host: &str, request: &str, patience: Duration) -> Visit {
        let socket = TcpStream::connect(if is_secure { self.websecure } else { self.web }).expect("Traefik to run");
        socket.set_nodelay(true).unwrap();
        socket.set_read_timeout(Some(patience)).unwrap();
        if !is_secure {
            return Visit { head: exchange(&mut &socket, request), certificate: None };
        }
        let config = ClientConfig::builder_with_provider(pki::provider()).with_safe_default_protocol_versions();
        let config = config.unwrap().dangerous().with_custom_certificate_verifier(Arc::new(AnyCertificate));
        let connection =
            ClientConnection::new(config.with_no_client_auth().into(), host.to_owned().try_into().unwrap());
        let mut stream = StreamOwned::new(connection.unwrap(), socket);
        let head = exchange(&mut stream, request);
        Visit { head, certificate: stream.conn.peer_certificates().map(|chain| chain[0].clone().into_owned()) }
    }
}

fn get(host: &str, path: &str) -> String {
    format!("GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n")
}

fn post(host: &str, body: &str) -> String {
    format!("POST / HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn exchange(stream: &mut (impl Read + Write), request: &str) -> String {
    let mut response = Vec::new();
    // A refusal is a result too.
    let _ = stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_end(&mut response));
    String::from_utf8_lossy(&response).split("\r\n\r\n").next().unwrap_or_default().to_owned()
}

#[derive(Debug)]
struct AnyCertificate;

type Signed = Result<HandshakeSignatureValid, Error>;

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Signed {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Signed {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        pki::provider().signature_verification_algorithms.supported_schemes()
    }
}
