//! `serve`: wires the webhook together, and takes it down in order.

mod args;

use std::io::Write;
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, bail, ensure};
use arc_swap::ArcSwap;
use kube::config::{KubeConfigOptions, Kubeconfig};
use rustix::process::{Resource, Signal, getrlimit, setrlimit};
use tempfile::NamedTempFile;
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tracing::{Level, info, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::audit::Log;
use crate::audit::journal::Journal;
use crate::cluster::{self, Cluster, LiveFacts};
use crate::hosts::Facts;
use crate::metrics::Metrics;
use crate::policy::{Policy, Sources};
use crate::server::{self, App, Bodies, Listener, Turns};
use crate::tls::{self, Identity};
use crate::{manifests, text};

pub use args::Args;

const BACKLOG: u32 = 4096;

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    ensure!(!(args.in_cluster && args.kubeconfig.is_some()), "give --in-cluster or --kubeconfig, not both");
    let _log = start_logging(args.log_level);
    // Container runtimes may start a process with room for only 1024 files.
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.maximum;
    let _ = setrlimit(Resource::Nofile, files);
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(args.threads.into()).enable_all().build()?;
    let result = runtime.block_on(serve(args));
    runtime.shutdown_background();
    result.map(|()| ExitCode::SUCCESS)
}

/// Through a queue that drops lines when full, so that a blocked standard error cannot hang admission.
fn start_logging(level: Level) -> impl Drop {
    let (writer, guard) = tracing_appender::non_blocking::NonBlockingBuilder::default()
        .buffered_lines_limit(1024)
        .finish(std::io::stderr());
    // kube logs every failed call, which the code that made it reports once.
    let targets = Targets::new()
        .with_target(env!("CARGO_CRATE_NAME"), level)
        .with_default((level == Level::TRACE).then_some(Level::DEBUG));
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_target(false).with_writer(writer))
        .with(targets)
        .init();
    guard
}

async fn serve(args: Args) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // Each would end the process. With a handler, a write past the limit on file size only fails.
    let _survived = (signal(SignalKind::hangup())?, signal(SignalKind::from_raw(Signal::XFSZ.as_raw()))?);
    let sources = Sources::default();
    let policy = args.policy.as_deref().map_or_else(|| Policy::load(None), |path| Policy::load_from(path, &sources))?;
    let metrics = Arc::new(Metrics::new());
    server::announce(&policy, &metrics);
    let connection = connect(&args).await?;
    let namespace = args.namespace.clone().unwrap_or("default".into());
    let existing =
        manifests::Existing { paths: args.existing.clone(), namespace, namespace_limit: args.max_namespace_size };
    let facts = Arc::new(LiveFacts::new(first_facts(&existing, &policy, connection.is_some())?));
    let policy = Arc::new(ArcSwap::from_pointee(policy));
    let (webhook, admin) = (bind(args.listen, "--listen")?, bind(args.admin_listen, "--admin-listen")?);
    let (address, admin_address) = (webhook.local_addr()?, admin.local_addr()?);

    let mut tasks = JoinSet::new();
    let identity = Identity::new(metrics.tls.clone());
    let ca_file = provide_certificate(&args, connection.as_ref(), &identity, &mut tasks)?;
    let tls = Arc::new(tls::server_config(identity.clone(), args.client_ca.as_deref())?);
    let log = Arc::new(Log::open(&args.audit_log, metrics.audit_failures.clone())?);
    let journal = args.audit_stored.then(|| Journal::start(log.clone()));
    let cluster = connection.map(|options| {
        let cluster =
            Cluster::start(options, policy.clone(), facts.clone(), metrics.clone(), journal.clone(), &mut tasks);
        tasks.spawn(cluster.check_registration(args.webhook_config.clone()));
        cluster
    });
    let app = Arc::new(App {
        log,
        journal,
        cluster,
        policy,
        existing,
        facts,
        identity,
        on_audit_failure: args.audit_failure,
        metrics: metrics.clone(),
        bodies: Bodies::new(args.max_body_size, args.max_in_flight.max(args.max_body_size)),
        turns: Turns::new(args.max_in_flight / 2),
        policy_gate: Default::default(),
        is_draining: false.into(),
    });
    server::count_conflicts(&app);
    tasks.spawn(server::keep_counting_conflicts(app.clone()));
    if let Some(journal) = app.journal.clone() {
        if app.cluster.is_none() {
            warn!("standalone: --audit-stored has no cluster to watch, and records no change");
        }
        tasks.spawn(server::record_attendance(app.clone(), journal));
    }
    if let Some(path) = args.policy {
        tasks.spawn(server::follow_policy(app.clone(), path, sources));
    }

    let listener = |socket, tls, routes| Listener {
        socket,
        tls,
        routes,
        max_connections: args.max_connections,
        metrics: metrics.clone(),
    };
    let ((stop, stopped), (_keep_admin, never)) = (watch::channel(()), watch::channel(()));
    let serving = tokio::spawn(listener(webhook, Some(tls.into()), server::webhook_routes(app.clone())).serve(stopped));
    tasks.spawn(listener(admin, None, server::admin_routes(app.clone())).serve(never));
    if let Some(file) = &ca_file {
        suggest_curl(file, address);
    }
    info!("admin listening on http://{admin_address}");
    info!("webhook listening on https://{address}");

    tokio::select! {
        _ = terminate.recv() => {
            app.is_draining.store(true, Ordering::Relaxed);
            info!("not ready any more; serving for another {}", humantime::format_duration(args.shutdown_delay));
            tokio::time::sleep(args.shutdown_delay).await;
        }
        _ = interrupt.recv() => app.is_draining.store(true, Ordering::Relaxed),
        // Serving on without it would give stale verdicts. A restart mends that.
        ended = tasks.join_next() => bail!("a background task ended: {ended:?}"),
    }
    drop(stop);
    serving.await?;
    if let Some(cluster) = &app.cluster {
        cluster.save_holds().await;
    }
    server::record_stop(&app).await;
    info!("stopped");
    Ok(())
}

/// It never picks up a cluster unasked.
async fn connect(args: &Args) -> anyhow::Result<Option<cluster::Options>> {
    let mut config = match &args.kubeconfig {
        Some(path) => {
            let file = Kubeconfig::read_from(path).with_context(|| format!("cannot read {}", path.display()))?;
            kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await?
        }
        None if args.in_cluster => kube::Config::incluster().context("--in-cluster needs a pod's service account")?,
        None => return Ok(None),
    };
    // Every caller has its own deadline and its own retries.
    config.default_retry = false;
    let namespace = args.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
    Ok(Some(cluster::Options {
        client: cluster::patient(config.try_into()?),
        namespace,
        ledger: args.reservations.clone(),
        ttl: args.reservation_ttl,
        clock: jiff::Timestamp::now,
    }))
}

fn first_facts(existing: &manifests::Existing, policy: &Policy, has_cluster: bool) -> anyhow::Result<Facts> {
    if existing.paths.is_empty() {
        if !has_cluster {
            warn!("standalone with no --existing: host ownership is not checked");
        }
        return Ok(Facts { namespace_limit: Some(existing.namespace_limit), ..Facts::default() });
    }
    ensure!(!has_cluster, "--existing is for standalone use; in a cluster, what is stored is watched");
    let facts = existing.load(policy)?;
    info!(
        "standalone: checking ownership against {}",
        text::count(facts.index.object_count(), policy.families().noun())
    );
    Ok(facts)
}

fn bind(address: SocketAddr, flag: &str) -> anyhow::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() };
    let listener = socket.and_then(|socket| {
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    });
    listener.with_context(|| format!("cannot listen on {address} ({flag})"))
}

/// Returns the file of a throwaway CA, which lasts as long as the value does.
fn provide_certificate(
    args: &Args,
    connection: Option<&cluster::Options>,
    identity: &Arc<Identity>,
    tasks: &mut JoinSet<()>,
) -> anyhow::Result<Option<NamedTempFile>> {
    if let Some((cert, key)) = args.tls_cert.clone().zip(args.tls_key.clone()) {
        tasks.spawn(tls::follow_files(identity.clone(), cert, key)?);
    } else if let Some(secret) = args.tls_secret.clone() {
        let cluster::Options { client, namespace, .. } =
            connection.context("--tls-secret needs --in-cluster or --kubeconfig")?;
        let managed = tls::SelfManaged {
            client: client.clone(),
            namespace: namespace.clone(),
            secret,
            service: args.service.clone(),
            webhook_config: args.webhook_config.clone(),
            ca_lifetime: args.ca_lifetime,
        };
        tasks.spawn(managed.run(identity.clone()));
    } else {
        let file = tempfile::Builder::new().prefix("ingress-guard-ca-").suffix(".pem").tempfile();
        let mut file =
            file.context("cannot write the throwaway CA's file; give --tls-cert and --tls-key, or set TMPDIR")?;
        file.write_all(tls::throwaway(identity, args.listen.ip())?.as_bytes())?;
        return Ok(Some(file));
    }
    Ok(None)
}

fn suggest_curl(ca_file: &NamedTempFile, mut address: SocketAddr) {
    if address.ip().is_unspecified() {
        address.set_ip(std::net::Ipv4Addr::LOCALHOST.into());
    }
    let ca = ca_file.path().display();
    info!("using a throwaway certificate. CA file: {ca}");
    info!(
        "try it, from the project's folder:\n\n  curl --cacert '{ca}' -H 'Content-Type: application/json' --data-binary @examples/review.json https://{address}/validate\n"
    );
}
