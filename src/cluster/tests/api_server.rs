//! An API server in memory, behind the same `tower` service as a real one. Each replica has a link of its own to it.

use std::collections::BTreeMap;
use std::io;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::Body;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use hyper::{Method, Request, Response};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};

use super::etcd::{Etcd, KINDS, Name, Route};
use crate::kinds::Kind;

const PAGE: usize = 2;
/// Stands for their ConfigMap among a link's refusals.
pub const HOLDS: Name = "holds";
pub const REPLICAS: usize = 3;
pub const NAMESPACES: [Name; 4] = ["a", "b", "c", "guest"];

#[derive(Default)]
pub struct ApiServer {
    pub etcd: Etcd,
    pub is_down: bool,
    pub links: [Link; REPLICAS],
    pub lie: Option<Lie>,
    /// What is left of each list that has more pages, with its resourceVersion. Its place is its token.
    pub rests: Vec<(u64, Vec<Value>)>,
}

/// What goes wrong between the API server and one replica, by kind.
#[derive(Default)]
pub struct Link {
    /// A watch shows nothing past this resourceVersion.
    pub held_at: BTreeMap<Name, u64>,
    /// A watch from before this resourceVersion gets a 410.
    pub compacted_at: BTreeMap<Name, u64>,
    /// The status of every call.
    pub refusals: BTreeMap<Name, u16>,
    /// Between two items of a list.
    pub list_pace: Duration,
    /// Some writes of the ledger go through and get no answer.
    pub is_lossy: bool,
}

/// Each takes one step of the protocol away, to show that the simulation notices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lie {
    FloorsStayAtZero,
    /// So every witness is confirmed.
    DeletedObjectsAreStillFound,
    /// So no floor is ever lowered.
    EveryVersionHasBeenReached,
}

#[derive(Clone)]
pub struct Connection {
    pub server: watch::Sender<ApiServer>,
    pub replica: usize,
}

impl tower_service::Service<Request<kube::client::Body>> for Connection {
    type Response = Response<Body>;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<Response<Body>>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<kube::client::Body>) -> Self::Future {
        let connection = self.clone();
        Box::pin(async move {
            sleep(latency()).await;
            let response = connection.answer(request).await;
            sleep(latency()).await;
            response
        })
    }
}

fn latency() -> Duration {
    Duration::from_millis(fastrand::u64(1..10))
}

impl Connection {
    async fn answer(self, request: Request<kube::client::Body>) -> io::Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let body = body.collect_bytes().await.unwrap();
        if self.server.borrow().is_down {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        let pairs = head.uri.query().unwrap_or_default().split('&');
        let query: BTreeMap<&str, &str> = pairs.filter_map(|pair| pair.split_once('=')).collect();
        let (resource, object) = match head.uri.path().split('/').collect::<Vec<_>>()[..] {
            [.., "configmaps", "ledger"] => return self.ledger(&head.method, &body),
            [.., "configmaps", _] => return Ok(self.holds(&head.method, &body)),
            [.., "namespaces", namespace, resource, name] => (resource, Some((namespace, name))),
            [.., resource] => (resource, None),
            [] => unreachable!(),
        };
        let kind = match KINDS.into_iter().find(|kind| Kind::named(kind).unwrap().resource == resource) {
            Some(kind) => kind,
            None if resource == "namespaces" => "Namespace",
            None if resource == "ingressclasses" => "IngressClass",
            None => return Ok(refusal(404)),
        };
        if let Some(code) = self.server.borrow().refusal(self.replica, kind) {
            return Ok(refusal(code));
        }
        Ok(match object {
            Some((namespace, name)) => self.object((kind, namespace, name)),
            None if query.contains_key("watch") => self.watch(kind, query["resourceVersion"].parse().unwrap()),
            None if query["limit"] == "1" => self.current_version(),
            None => self.page(kind, query.get("continue").map(|token| token.parse().unwrap())),
        })
    }

    fn ledger(&self, method: &Method, body: &[u8]) -> io::Result<Response<Body>> {
        let stored = self.server.borrow().etcd.ledger.clone();
        let version = |config_map: &Value| config_map["metadata"]["resourceVersion"].clone();
        let mut written = match (method, serde_json::from_slice::<Value>(body), stored) {
            (&Method::GET | &Method::PATCH, _, Some(stored)) => return Ok(json_response(&stored)),
            (&Method::PATCH, Ok(written), None) => written,
            (_, _, None) => return Ok(refusal(404)),
            (_, Ok(written), Some(stored)) if version(&written) == version(&stored) => written,
            _ => return Ok(refusal(409)),
        };
        self.server.send_modify(|server| {
            server.etcd.store_ledger(written.take());
            if server.lie == Some(Lie::FloorsStayAtZero) {
                KINDS.iter().for_each(|kind| server.etcd.set_floor(kind, 0));
            }
        });
        let server = self.server.borrow();
        if server.links[self.replica].is_lossy && fastrand::bool() {
            return Err(io::ErrorKind::ConnectionReset.into());
        }
        Ok(json_response(server.etcd.ledger.as_ref().unwrap()))
    }

    fn holds(&self, method: &Method, body: &[u8]) -> Response<Body> {
        if let Some(code) = self.server.borrow().refusal(self.replica, HOLDS) {
            return refusal(code);
        }
        let version = |config_map: &Value| config_map["metadata"]["resourceVersion"].clone();
        if let Ok(written) = serde_json::from_slice::<Value>(body).as_ref() {
            if version(written) != version(&self.server.borrow().etcd.holds) {
                return refusal(409);
            }
            self.server.send_modify(|server| server.etcd.store_holds(written.clone()));
        }
        let stored = &self.server.borrow().etcd.holds;
        if stored.is_null() && method == Method::GET { refusal(404) } else { json_response(stored) }
    }

    fn object(&self, key: (&str, &str, &str)) -> Response<Body> {
        let server = self.server.borrow();
        let stored = server.etcd.changes.iter().rev().filter(|change| change.route.key() == key);
        let mut stored =
            stored.filter(|one| !(one.is_deletion && server.lie == Some(Lie::DeletedObjectsAreStillFound)));
        match stored.next().filter(|change| !change.is_deletion) {
            Some(change) => json_response(&change.route.to_json()),
            None => refusal(404),
        }
    }

    fn current_version(&self) -> Response<Body> {
        let server = self.server.borrow();
        let version = if server.lie == Some(Lie::EveryVersionHasBeenReached) { u64::MAX } else { server.etcd.version };
        json_response(&json!({"metadata": {"resourceVersion": version.to_string()}, "items": []}))
    }

    fn page(&self, kind: Name, token: Option<usize>) -> Response<Body> {
        let Some((version, mut items)) = self.server.borrow().rest_of_list(kind, token) else { return refusal(410) };
        let (rest, mut next) = (items.split_off(items.len().min(PAGE)), String::new());
        if !rest.is_empty() {
            next = self.server.borrow().rests.len().to_string();
            self.server.send_modify(|server| server.rests.push((version, rest)));
        }
        let server = self.server.borrow();
        let start = format!(r#"{{"metadata":{{"resourceVersion":"{version}","continue":"{next}"}},"items":["#);
        let items = items.iter().enumerate().map(|(index, item)| format!("{}{item}", if index > 0 { "," } else { "" }));
        let chunks: Vec<String> = [start].into_iter().chain(items).chain(["]}".into()]).collect();
        let pace = server.links[self.replica].list_pace;
        let slowly = stream::iter(chunks).then(move |chunk| async move {
            sleep(pace).await;
            io::Result::Ok(chunk)
        });
        Response::new(Body::from_stream(slowly))
    }

    fn watch(&self, kind: Name, position: u64) -> Response<Body> {
        let (server, ends) = (self.server.subscribe(), Instant::now() + Duration::from_secs(60));
        let watch = Watch { server, replica: self.replica, kind, position, ends };
        let lines = stream::unfold(watch, async |mut watch| Some((watch.next_line().await?, watch)));
        Response::new(Body::from_stream(lines))
    }
}

impl ApiServer {
    fn rest_of_list(&self, kind: Name, token: Option<usize>) -> Option<(u64, Vec<Value>)> {
        let items = match (token, kind) {
            (Some(token), _) => return self.rests.get(token).cloned(),
            (None, "Namespace") => NAMESPACES.iter().map(|name| json!({"metadata": {"name": name}})).collect(),
            (None, _) => self.etcd.routes.values().filter(|route| route.kind == kind).map(Route::to_json).collect(),
        };
        Some((self.etcd.version, items))
    }

    fn refusal(&self, replica: usize, kind: Name) -> Option<u16> {
        self.links[replica].refusals.get(kind).copied().or(self.etcd.missing.contains(&kind).then_some(404))
    }
}

struct Watch {
    server: watch::Receiver<ApiServer>,
    replica: usize,
    kind: Name,
    /// From one in the future, it stays silent, as a real watch does.
    position: u64,
    ends: Instant,
}

impl Watch {
    async fn next_line(&mut self) -> Option<io::Result<String>> {
        loop {
            sleep(latency()).await;
            if let Some(line) = self.due_line() {
                return Some(line);
            }
            if timeout_at(self.ends, self.server.changed()).await.is_err() {
                return self.due_line().or_else(|| self.last_bookmark());
            }
        }
    }

    fn last_bookmark(&mut self) -> Option<io::Result<String>> {
        let server = self.server.borrow();
        let version = server.links[self.replica].held_at.get(self.kind).copied().unwrap_or(server.etcd.version);
        let is_news = version > self.position;
        self.position = self.position.max(version);
        let bookmark = json!({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": version.to_string()}}});
        is_news.then(|| Ok(format!("{bookmark}\n")))
    }

    fn due_line(&mut self) -> Option<io::Result<String>> {
        let server = self.server.borrow_and_update();
        let link = &server.links[self.replica];
        if server.is_down || server.refusal(self.replica, self.kind).is_some() {
            return Some(Err(io::ErrorKind::ConnectionReset.into()));
        }
        let line = |sort, object| Some(Ok(format!("{}\n", json!({"type": sort, "object": object}))));
        if link.compacted_at.get(self.kind).is_some_and(|compacted| self.position < *compacted) {
            return line("ERROR", json!({"code": 410, "message": "too old resource version"}));
        }
        let shown = self.position + 1..=link.held_at.get(self.kind).copied().unwrap_or(u64::MAX);
        let mut changes = server.etcd.changes.iter();
        let change = changes.find(|change| change.route.kind == self.kind && shown.contains(&change.route.version))?;
        self.position = change.route.version;
        line(if change.is_deletion { "DELETED" } else { "MODIFIED" }, change.route.to_json())
    }
}

fn json_response(json: &Value) -> Response<Body> {
    Response::new(json.to_string().into())
}

fn refusal(code: u16) -> Response<Body> {
    let reason = if code == 404 { "NotFound" } else { "Refused" };
    let status = json!({"kind": "Status", "status": "Failure", "reason": reason, "message": reason, "code": code});
    Response::builder().status(code).body(status.to_string().into()).unwrap()
}
