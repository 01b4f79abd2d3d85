//! The least that a webhook can cost: axum and rustls read the body, and allow it.

use std::process::Command;
use std::{env, fs};

use axum::Router;
use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::post;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;

use crate::harness::pki::Identity;
use crate::harness::process::free_address;
use crate::server::{Folder, Server};

/// With this variable set, the benchmark's executable is the floor. So it is built as the product is.
pub const ADDRESS: &str = "BENCH_FLOOR_ADDRESS";

pub fn start(folder: &Folder) -> Server {
    let address = free_address();
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(ADDRESS, address.to_string()).current_dir(folder.path());
    Server::start(&mut command, address, None)
}

#[tokio::main]
pub async fn serve(address: &str) {
    let read = |name| fs::read_to_string(name).unwrap();
    let tls = Identity { ca: String::new(), cert: read("tls.crt"), key: read("tls.key") }.acceptor();
    let routes = Router::new().route("/validate", post(allow)).route("/mutate", post(allow)).with_state(());
    let listener = TcpListener::bind(address).await.unwrap();
    loop {
        let (stream, _) = listener.accept().await.unwrap();
        let (tls, service) = (tls.clone(), TowerToHyperService::new(routes.clone()));
        tokio::spawn(async move {
            stream.set_nodelay(true)?;
            http1::Builder::new().serve_connection(TokioIo::new(tls.accept(stream).await?), service).await?;
            anyhow::Ok(())
        });
    }
}

/// The API server wants its uid back. It is the first one in the body, some 70 bytes in.
async fn allow(body: Bytes) -> impl IntoResponse {
    const KEY: &[u8] = br#""uid":""#;
    const HEAD: &[u8] = br#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":""#;
    let start = body.windows(KEY.len()).position(|window| window == KEY).map_or(body.len(), |at| at + KEY.len());
    let uid = body[start..].split(|byte| *byte == b'"').next().unwrap_or_default();
    ([(CONTENT_TYPE, "application/json")], [HEAD, uid, br#"","allowed":true}}"#].concat())
}
