//! Accepts connections, up to a limit, until told to stop.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::connection;
use crate::metrics::{Metrics, Refusal};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// For calls in flight at shutdown. The API server gives up on a call after 30 s at the latest.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);
const AFTER_ACCEPT_ERROR: Duration = Duration::from_millis(100);

pub struct Listener {
    pub socket: TcpListener,
    pub tls: Option<TlsAcceptor>,
    pub routes: Router,
    pub max_connections: u32,
    pub metrics: Arc<Metrics>,
}

impl Listener {
    /// Returns once `stop` has changed and the calls in flight are answered.
    pub async fn serve(self, mut stop: watch::Receiver<()>) {
        let places = Arc::new(Semaphore::new(self.max_connections as usize));
        loop {
            let accepted = tokio::select! {
                biased;
                _ = stop.changed() => break,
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
            let Ok(place) = places.clone().try_acquire_owned() else {
                if (self.metrics.refused(Refusal::Connections) + 1).is_power_of_two() {
                    tracing::warn!("closing new connections: {} are open (--max-connections)", self.max_connections);
                }
                continue;
            };
            let _ = stream.set_nodelay(true);
            let (tls, routes, metrics, stop) =
                (self.tls.clone(), self.routes.clone(), self.metrics.clone(), stop.clone());
            tokio::spawn(async move {
                let _place = place;
                let Some(tls) = tls else { return Box::pin(connection::serve(stream, peer, routes, stop)).await };
                match timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await.unwrap_or_else(|late| Err(late.into())) {
                    Ok(stream) => connection::serve(stream, peer, routes, stop).await,
                    Err(error) => {
                        if (metrics.refused(Refusal::Handshake) + 1).is_power_of_two() {
                            tracing::warn!("the TLS handshake with {peer} failed: {error}");
                        }
                    }
                }
            });
        }
        drop(self.socket);
        let _ = timeout(DRAIN_TIMEOUT, places.acquire_many(self.max_connections)).await;
    }
}
