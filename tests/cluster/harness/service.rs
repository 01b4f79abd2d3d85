//! A Service, as kube-proxy makes one: new connections go to the ready endpoints in turn, and old ones stay.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::io::{AsyncWriteExt, copy, copy_bidirectional, sink};
use tokio::net::TcpStream;
use tokio::sync::watch;

use super::http::{Client, Task, connect};
use super::wait;

#[derive(Default)]
struct Routes {
    ready: Vec<SocketAddr>,
    pinned: Option<SocketAddr>,
    turn: usize,
}

impl Routes {
    fn pick(&mut self) -> Option<SocketAddr> {
        self.turn += 1;
        self.pinned.or_else(|| Some(self.ready[self.turn.checked_rem(self.ready.len())?]))
    }
}

pub struct Service {
    pub port: u16,
    routes: Arc<Mutex<Routes>>,
    /// Each connection holds a receiver until the API server has let go of it.
    hang_up: Arc<Mutex<watch::Sender<()>>>,
    _listener: Task,
}

impl Service {
    pub fn start() -> Self {
        let routes = Arc::<Mutex<Routes>>::default();
        let hang_up = Arc::new(Mutex::new(watch::Sender::new(())));
        let (address, listener) = Task::listen({
            let (routes, hang_up) = (routes.clone(), hang_up.clone());
            move |client| forward(client, routes.lock().pick(), hang_up.lock().subscribe())
        });
        Self { port: address.port(), routes, hang_up, _listener: listener }
    }

    /// Keeps `endpoint` in the Service while the readiness probe passes and the task lives.
    pub fn probe(&self, endpoint: SocketAddr, admin: SocketAddr, path: String) -> Task {
        let member = Member { routes: self.routes.clone(), endpoint };
        Task::spawn(async move {
            loop {
                member.set_ready(Client::plain(admin).exchange("GET", &path, &Value::Null).await.is_ok());
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        })
    }

    pub fn is_ready(&self, endpoint: SocketAddr) -> bool {
        self.routes.lock().ready.contains(&endpoint)
    }

    /// Makes the API server connect anew: to `pinned` alone, or to every ready endpoint. No call may be in flight.
    pub fn reconnect(&self, pinned: Option<SocketAddr>) {
        self.routes.lock().pinned = pinned;
        let old = std::mem::replace(&mut *self.hang_up.lock(), watch::Sender::new(()));
        old.send_replace(());
        wait::until("the API server to drop its connections", || old.is_closed());
    }
}

struct Member {
    routes: Arc<Mutex<Routes>>,
    endpoint: SocketAddr,
}

impl Member {
    fn set_ready(&self, ready: bool) {
        let mut routes = self.routes.lock();
        routes.ready.retain(|endpoint| *endpoint != self.endpoint);
        routes.ready.extend(ready.then_some(self.endpoint));
        routes.ready.sort();
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.set_ready(false);
    }
}

async fn forward(mut client: TcpStream, endpoint: Option<SocketAddr>, mut hang_up: watch::Receiver<()>) -> Result<()> {
    let mut server = connect(endpoint.context("no ready endpoint")?).await?;
    tokio::select! {
        _ = copy_bidirectional(&mut client, &mut server) => return Ok(()),
        _ = hang_up.changed() => {}
    }
    // Once the API server has closed its side too, it will not send a call down this connection.
    client.shutdown().await?;
    copy(&mut client, &mut sink()).await?;
    Ok(())
}
