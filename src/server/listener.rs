//! Accepts connections until told to stop. At the limit, the one that has been idle for longest makes room.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::BufReader;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::connection::{self, Activity};
use super::routes::Routes;
use crate::metrics::{Metrics, Refusal};

/// rustls reads 4 KiB at a time, which would take two system calls for most updates.
const READ_AHEAD: usize = 8 << 10;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// For calls in flight at shutdown. The API server gives up on a call after 30 s at the latest.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);
const AFTER_ACCEPT_ERROR: Duration = Duration::from_millis(100);

pub struct Listener {
    pub socket: TcpListener,
    pub tls: Option<TlsAcceptor>,
    pub routes: Routes,
    pub max_connections: u32,
    pub metrics: Arc<Metrics>,
}

impl Listener {
    /// Returns once `stop` has changed and the calls in flight are answered.
    pub async fn serve(self, mut stop: watch::Receiver<()>) {
        let mut connections = Connections::default();
        loop {
            let accepted = tokio::select! {
                biased;
                _ = stop.changed() => break,
                Some(()) = connections.next_closed() => continue,
                accepted = self.socket.accept() => accepted,
            };
            let (stream, peer) = match accepted {
                Ok(accepted) => accepted,
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    sleep(AFTER_ACCEPT_ERROR).await;
                    continue;
                }
            };
            if connections.open.len() >= self.max_connections as usize && !connections.close_the_quietest() {
                if (self.metrics.refused(Refusal::Connections) + 1).is_power_of_two() {
                    tracing::warn!("closing new connections: {} are busy (--max-connections)", self.max_connections);
                }
                continue;
            }
            let _ = stream.set_nodelay(true);
            let (tls, routes, metrics, stop) =
                (self.tls.clone(), self.routes.clone(), self.metrics.clone(), stop.clone());
            connections.add(|activity| async move {
                let Some(tls) = tls else {
                    return Box::pin(connection::serve(stream, peer, routes, activity, stop)).await;
                };
                let stream = BufReader::with_capacity(READ_AHEAD, stream);
                match timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await.unwrap_or_else(|late| Err(late.into())) {
                    Ok(stream) => connection::serve(stream, peer, routes, activity, stop).await,
                    Err(error) => {
                        if (metrics.refused(Refusal::Handshake) + 1).is_power_of_two() {
                            tracing::warn!("the TLS handshake with {peer} failed: {error}");
                        }
                    }
                }
            });
        }
        drop(self.socket);
        let _ = timeout(DRAIN_TIMEOUT, async { while connections.next_closed().await.is_some() {} }).await;
    }
}

#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,
    open: HashMap<Id, (Arc<Activity>, AbortHandle)>,
}

impl Connections {
    fn add<F: Future<Output = ()> + Send + 'static>(&mut self, serve: impl FnOnce(Arc<Activity>) -> F) {
        let activity = Arc::new(Activity::begin());
        let task = self.tasks.spawn(serve(activity.clone()));
        self.open.insert(task.id(), (activity, task));
    }

    /// `None` if there are no connections.
    async fn next_closed(&mut self) -> Option<()> {
        let ended = self.tasks.join_next_with_id().await?;
        self.open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        Some(())
    }

    /// `false` if each one is in a call.
    fn close_the_quietest(&mut self) -> bool {
        let quietest = self.open.iter().filter_map(|(id, (activity, _))| Some((activity.quiet_since()?, *id))).min();
        quietest.and_then(|(_, id)| self.open.remove(&id)).map(|(_, task)| task.abort()).is_some()
    }
}
