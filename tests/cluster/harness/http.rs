//! A blocking HTTP/1.1 client that never retries, so that no failure is hidden from a test.

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use http_body_util::{BodyExt, Full};
use hyper::Request;
use hyper::body::Bytes;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use rustls::pki_types::ServerName;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::task::{AbortHandle, JoinSet};
use tokio_rustls::TlsConnector;

use super::pki;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// Background work that ends on drop.
pub struct Task(AbortHandle);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(RUNTIME.spawn(work).abort_handle())
    }

    /// Hands each connection to a free loopback port to `handle`.
    pub fn listen<F>(handle: impl Fn(TcpStream) -> F + Send + 'static) -> (SocketAddr, Self)
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let task = Self::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let _ = stream.set_nodelay(true);
                connections.spawn(handle(stream));
                while connections.try_join_next().is_some() {}
            }
        });
        (address, task)
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub async fn connect(address: SocketAddr) -> Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

#[derive(Debug)]
pub struct Reply {
    pub code: u16,
    pub text: String,
    pub warnings: Vec<String>,
}

impl Reply {
    pub fn is_ok(&self) -> bool {
        (200..300).contains(&self.code)
    }

    /// For [`super::wait::within`].
    pub fn success(self) -> Result<(), String> {
        if self.is_ok() { Ok(()) } else { Err(self.text) }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The body, of a request that must have succeeded.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!(self.is_ok(), "{self:?}");
        self.json()
    }
}

pub struct Client {
    address: SocketAddr,
    tls: Option<(TlsConnector, ServerName<'static>)>,
    token: Option<String>,
    idle: Mutex<Vec<SendRequest<Full<Bytes>>>>,
}

impl Client {
    pub fn plain(address: SocketAddr) -> Self {
        Self { address, tls: None, token: None, idle: Mutex::default() }
    }

    /// Expects a certificate for `name` under one of the CAs in `bundle`.
    pub fn tls(address: SocketAddr, name: &str, bundle: &str) -> Self {
        Self { tls: Some((pki::connector(bundle), name.to_owned().try_into().unwrap())), ..Self::plain(address) }
    }

    pub fn with_token(self, token: &str) -> Self {
        Self { token: Some(token.to_owned()), ..self }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &Value::Null)
    }

    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.send("POST", path, body)
    }

    /// A JSON merge patch, or a JSON Patch if `body` is a list.
    pub fn patch(&self, path: &str, body: &Value) -> Reply {
        self.send("PATCH", path, body)
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, &Value::Null)
    }

    pub fn forget_connections(&self) {
        self.idle.lock().clear();
    }

    fn send(&self, method: &str, path: &str, body: &Value) -> Reply {
        RUNTIME.block_on(self.exchange(method, path, body))
    }

    /// A failed exchange is a reply with the code 0.
    pub async fn exchange(&self, method: &str, path: &str, body: &Value) -> Reply {
        let reply = tokio::time::timeout(Duration::from_secs(60), self.try_exchange(method, path, body)).await;
        reply.unwrap_or_else(|elapsed| Err(elapsed.into())).unwrap_or_else(|error| Reply {
            code: 0,
            text: format!("{method} {path}: {error:#}"),
            warnings: Vec::new(),
        })
    }

    async fn try_exchange(&self, method: &str, path: &str, body: &Value) -> Result<Reply> {
        let media = match method {
            "PATCH" if body.is_array() => "application/json-patch+json",
            "PATCH" => "application/merge-patch+json",
            _ => "application/json",
        };
        let mut request = Request::builder().method(method).uri(path);
        request = request.header("host", self.address.to_string()).header("content-type", media);
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let body = if body.is_null() { String::new() } else { body.to_string() };

        let mut sender = self.connection().await?;
        let (head, body) = sender.send_request(request.body(Full::from(body))?).await?.into_parts();
        let text = String::from_utf8(body.collect().await?.to_bytes().into())?;
        self.idle.lock().push(sender);
        let warnings = head.headers.get_all("warning").iter();
        let warnings = warnings.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()).collect();
        Ok(Reply { code: head.status.as_u16(), text, warnings })
    }

    async fn connection(&self) -> Result<SendRequest<Full<Bytes>>> {
        while let Some(mut sender) = self.take_idle() {
            if sender.ready().await.is_ok() {
                return Ok(sender);
            }
        }
        let stream = connect(self.address).await?;
        match &self.tls {
            Some((tls, name)) => handshake(tls.connect(name.clone(), stream).await?).await,
            None => handshake(stream).await,
        }
    }

    fn take_idle(&self) -> Option<SendRequest<Full<Bytes>>> {
        self.idle.lock().pop()
    }
}

async fn handshake(io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> Result<SendRequest<Full<Bytes>>> {
    let (sender, connection) = http1::handshake(TokioIo::new(io)).await?;
    tokio::spawn(connection);
    Ok(sender)
}
