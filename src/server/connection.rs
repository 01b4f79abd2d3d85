//! Serves one connection, and closes it when it idles or drips its headers.
//!
//! hyper's own header timeout also runs while a connection is idle, and the two limits differ widely.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::body::Body;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::watch;

use super::routes::Routes;

/// The API server drops an idle connection after 90 s, and does not retry if we close one first.
const IDLE_SECONDS: u8 = 120;
const HEADER_SECONDS: u8 = 10;
/// The API server has given up on a call by then, with the chart's timeout.
const STUCK_SECONDS: u8 = 6;
const HEADER_BYTES: usize = 32 * 1024;

const IDLE: u8 = 0;
const IN_HEADERS: u8 = 1;
const IN_CALL: u8 = 2;

/// Counted in ticks, so that a call costs no timer and no look at the clock.
pub struct Activity {
    state: AtomicU8,
    seconds: AtomicU8,
    /// Orders connections by when each last changed its state.
    stamp: AtomicU64,
}

impl Activity {
    pub fn begin() -> Activity {
        let activity = Activity { state: IDLE.into(), seconds: 0.into(), stamp: 0.into() };
        activity.enter(IDLE);
        activity
    }

    /// Less for a connection that has been quiet for longer. `None` during a call, unless that is stuck.
    pub fn quiet_since(&self) -> Option<u64> {
        let is_busy = self.state.load(Relaxed) == IN_CALL && self.seconds.load(Relaxed) < STUCK_SECONDS;
        (!is_busy).then(|| self.stamp.load(Relaxed))
    }

    fn enter(&self, state: u8) {
        static STAMPS: AtomicU64 = AtomicU64::new(0);
        self.stamp.store(STAMPS.fetch_add(1, Relaxed), Relaxed);
        self.state.store(state, Relaxed);
        self.seconds.store(0, Relaxed);
    }

    async fn overdue(&self) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            match (self.state.load(Relaxed), self.seconds.fetch_add(1, Relaxed)) {
                (IDLE, IDLE_SECONDS..) | (IN_HEADERS, HEADER_SECONDS..) => return,
                _ => {}
            }
        }
    }
}

pub async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    peer: SocketAddr,
    routes: Routes,
    activity: Arc<Activity>,
    mut stop: watch::Receiver<()>,
) {
    let peer = &peer.to_string();
    let service = hyper::service::service_fn(|request: hyper::Request<hyper::body::Incoming>| {
        activity.enter(IN_CALL);
        let (routes, activity) = (&routes, &activity);
        async move {
            let response = routes.answer(request.map(Body::new), peer).await;
            activity.enter(IDLE);
            Ok::<_, Infallible>(response)
        }
    });
    let stream = TokioIo::new(Observed { stream, activity: activity.clone() });
    let mut connection = pin!(
        http1::Builder::new().max_buf_size(HEADER_BYTES).auto_date_header(false).serve_connection(stream, service)
    );
    // In a set, these are polled only once they are woken, and not at each step of each call.
    let overdue = activity.overdue().map(|()| Interruption::Overdue).left_future();
    let stopping = stop.changed().map(|_| Interruption::Stop).right_future();
    let mut interruptions = FuturesUnordered::from_iter([overdue, stopping]);
    loop {
        tokio::select! {
            biased;
            _ = &mut connection => return,
            interruption = interruptions.next() => match interruption {
                Some(Interruption::Stop) => connection.as_mut().graceful_shutdown(),
                Some(Interruption::Overdue) | None => return,
            },
        }
    }
}

enum Interruption {
    Overdue,
    Stop,
}

/// Notes the first byte of each request.
struct Observed<S> {
    stream: S,
    activity: Arc<Activity>,
}

impl<S: AsyncRead + Unpin> AsyncRead for Observed<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let result = Pin::new(&mut self.stream).poll_read(cx, buffer);
        if buffer.filled().len() > before && self.activity.state.load(Relaxed) == IDLE {
            self.activity.enter(IN_HEADERS);
        }
        result
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Observed<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
