//! The network between one replica and the API server, where one kind of traffic can be made to fail.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, bail};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, split};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep_until};

use super::cluster::Cluster;
use super::http::{Task, connect};
use super::pki;

#[derive(Clone, Copy, PartialEq)]
pub enum Traffic {
    /// The watch of all Ingresses, and the list that would stand in for it.
    IngressWatch,
    HttpRouteWatch,
    NamespaceWatch,
    Ledger,
    Other,
}

#[derive(Clone, Copy)]
struct Request {
    traffic: Traffic,
    is_watch: bool,
}

impl Request {
    fn starting_in(bytes: &[u8]) -> Option<Self> {
        let line = bytes.split(|byte| *byte == b'\r').next()?.strip_suffix(b" HTTP/1.1")?;
        let line = str::from_utf8(line).ok()?;
        let traffic = match line.split([' ', '?']).nth(1)? {
            "/apis/networking.k8s.io/v1/ingresses" => Traffic::IngressWatch,
            "/apis/gateway.networking.k8s.io/v1/httproutes" => Traffic::HttpRouteWatch,
            "/api/v1/namespaces" => Traffic::NamespaceWatch,
            path if path.contains("/configmaps") => Traffic::Ledger,
            _ => Traffic::Other,
        };
        Some(Self { traffic, is_watch: line.contains("watch=true") })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// Answers arrive this much later.
    Delay(Duration),
    /// Answers arrive when the fault ends.
    Hold,
    /// Connections are closed, new ones too, and what was under way is lost.
    Cut,
}

type Faults = Option<(Traffic, Fault)>;

pub struct Link {
    pub address: SocketAddr,
    faults: watch::Sender<Faults>,
    _listener: Task,
}

impl Link {
    pub fn start(cluster: &Cluster) -> Self {
        let (faults, current) = watch::channel(None);
        let (acceptor, connector) = (cluster.identity.acceptor(), pki::connector(&cluster.identity.ca));
        let upstream = cluster.address;
        let (address, listener) = Task::listen(move |client| {
            let (acceptor, connector, faults) = (acceptor.clone(), connector.clone(), current.clone());
            async move {
                let server = connector.connect(upstream.ip().into(), connect(upstream).await?).await?;
                relay(acceptor.accept(client).await?, server, faults).await
            }
        });
        Self { address, faults, _listener: listener }
    }

    pub fn impair(&self, traffic: Traffic, fault: Fault) {
        self.faults.send_replace(Some((traffic, fault)));
    }

    pub fn mend(&self) {
        self.faults.send_replace(None);
    }
}

/// HTTP/1.1 carries one exchange at a time, so a connection is of the kind of its latest request.
async fn relay(
    client: impl AsyncRead + AsyncWrite,
    server: impl AsyncRead + AsyncWrite,
    faults: watch::Receiver<Faults>,
) -> Result<()> {
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) = (split(client), split(server));
    let latest = Mutex::new(Request { traffic: Traffic::Other, is_watch: false });
    let fault = |faults: &Faults| faults.filter(|(kind, _)| *kind == latest.lock().traffic).map(|(_, fault)| fault);
    let (queue, mut queued) = mpsc::unbounded_channel();

    let requests = async {
        while let Some(bytes) = read(&mut from_client).await {
            if let Some(request) = Request::starting_in(&bytes) {
                *latest.lock() = request;
            }
            if fault(&faults.borrow()) == Some(Fault::Cut) {
                bail!("cut");
            }
            to_server.write_all(&bytes).await?;
            to_server.flush().await?;
        }
        Ok(())
    };
    let receive = async move {
        while let Some(bytes) = read(&mut from_server).await {
            queue.send((Instant::now(), bytes))?;
        }
        anyhow::Ok(())
    };
    let deliver = async {
        let mut faults = faults.clone();
        while let Some((received, bytes)) = queued.recv().await {
            let fault = fault(&*faults.wait_for(|faults| fault(faults) != Some(Fault::Hold)).await?);
            match fault {
                Some(Fault::Delay(delay)) => sleep_until(received + delay).await,
                Some(Fault::Cut) => bail!("cut"),
                _ => {}
            }
            to_client.write_all(&bytes).await?;
            to_client.flush().await?;
        }
        Ok(())
    };
    let mut cuts = faults.clone();
    tokio::select! {
        result = requests => result,
        result = async { tokio::try_join!(receive, deliver) } => result.map(drop),
        // Other connections may be idle, and about to carry other traffic.
        _ = cuts.wait_for(|faults| fault(faults) == Some(Fault::Cut) && latest.lock().is_watch) => Ok(()),
    }
}

async fn read(stream: &mut (impl AsyncRead + Unpin)) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(16 << 10);
    (stream.read_buf(&mut bytes).await.ok()? > 0).then_some(bytes)
}
