//! Honours the API server's `Retry-After`.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use hyper::header::RETRY_AFTER;
use hyper::{Request, Response, StatusCode};
use kube::Client;
use kube::client::Body;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// After a 429, this client holds back further calls to that path. Other paths go on, since the API server also
/// answers so for one resource whose cache is being filled.
pub fn patient(client: Client) -> Client {
    let namespace = client.default_namespace().to_owned();
    Client::new(Patient { client, not_before: Arc::default() }, namespace)
}

struct Patient {
    client: Client,
    not_before: Arc<Mutex<HashMap<String, Instant>>>,
}

impl tower_service::Service<Request<Body>> for Patient {
    type Response = Response<Body>;
    type Error = kube::Error;
    type Future = BoxFuture<'static, kube::Result<Response<Body>>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<kube::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let (client, not_before, path) =
            (self.client.clone(), self.not_before.clone(), request.uri().path().to_owned());
        Box::pin(async move {
            let earliest = not_before.lock().get(&path).copied();
            if let Some(earliest) = earliest {
                sleep_until(earliest).await;
            }
            let response = client.send(request).await?;
            let mut not_before = not_before.lock();
            not_before.retain(|_, earliest| *earliest > Instant::now());
            not_before.extend(asked_wait(&response).map(|wait| (path, Instant::now() + wait)));
            Ok(response)
        })
    }
}

fn asked_wait(response: &Response<Body>) -> Option<Duration> {
    let header = response.headers().get(RETRY_AFTER).filter(|_| response.status() == StatusCode::TOO_MANY_REQUESTS)?;
    Some(Duration::from_secs(header.to_str().ok()?.parse().ok()?).min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use axum::routing::get;

    use super::*;

    #[tokio::test]
    async fn only_the_path_that_was_told_to_wait_does() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let busy = get(async || (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "1")]));
        tokio::spawn(axum::serve(listener, axum::Router::new().route("/busy", busy)).into_future());
        let mut config = kube::Config::new(url.parse().unwrap());
        config.default_retry = false;
        let (client, began, order) = (patient(config.try_into().unwrap()), Instant::now(), Mutex::new(Vec::new()));
        let call = async |path| {
            client.send(Request::get(path).body(Body::empty()).unwrap()).await.unwrap();
            order.lock().push(path);
        };
        call("/busy").await;
        tokio::join!(call("/busy"), call("/other"));
        assert_eq!(*order.lock(), ["/busy", "/other", "/busy"]);
        assert!(began.elapsed() >= Duration::from_secs(1));
    }
}
