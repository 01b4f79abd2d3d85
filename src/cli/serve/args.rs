//! The flags of `serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::ArgGroup;
use clap::builder::BoolishValueParser;
use humantime::parse_duration;

use crate::server::AuditFailure;

const TLS: &str = "Certificates (with none of these, a throwaway one)";
const CLUSTER: &str = "Cluster (with neither --in-cluster nor --kubeconfig, standalone)";
const LIMITS: &str = "Limits";

#[derive(clap::Args)]
#[command(group(ArgGroup::new("certificate").args(["tls_cert", "tls_secret"])))]
pub struct Args {
    /// HTTPS: POST /validate, /mutate, /deletes and /policy
    #[arg(long, env = "INGRESS_GUARD_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8443")]
    pub listen: SocketAddr,
    /// HTTP: /healthz, /readyz and /metrics
    #[arg(long, env = "INGRESS_GUARD_ADMIN_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080")]
    pub admin_listen: SocketAddr,
    /// The policy, reloaded when it changes [default: the baseline preset]
    #[arg(long, env = "INGRESS_GUARD_POLICY", value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Where audit records go; - is standard output
    #[arg(long, env = "INGRESS_GUARD_AUDIT_LOG", value_name = "FILE", default_value = "-")]
    pub audit_log: PathBuf,
    /// Also record each change that is stored, and when this replica was watching
    #[arg(long, env = "INGRESS_GUARD_AUDIT_STORED", value_parser = BoolishValueParser::new())]
    pub audit_stored: bool,
    /// What to do when a record cannot be written
    #[arg(long, env = "INGRESS_GUARD_AUDIT_FAILURE", value_name = "ACTION", default_value = "log")]
    pub audit_failure: AuditFailure,
    /// How long to go on serving after SIGTERM
    #[arg(long, env = "INGRESS_GUARD_SHUTDOWN_DELAY", value_name = "DURATION", default_value = "0s", value_parser = parse_duration)]
    pub shutdown_delay: Duration,
    /// error, warn, info, debug or trace
    #[arg(long, env = "INGRESS_GUARD_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub log_level: tracing::Level,

    /// A PEM certificate chain, reloaded when it changes
    #[arg(long, env = "INGRESS_GUARD_TLS_CERT", value_name = "FILE", requires = "tls_key", help_heading = TLS)]
    pub tls_cert: Option<PathBuf>,
    /// Its PEM key
    #[arg(long, env = "INGRESS_GUARD_TLS_KEY", value_name = "FILE", requires = "tls_cert", help_heading = TLS)]
    pub tls_key: Option<PathBuf>,
    /// Manage a CA in this Secret, and keep the webhooks' caBundle filled
    #[arg(long, env = "INGRESS_GUARD_TLS_SECRET", value_name = "NAME", help_heading = TLS)]
    pub tls_secret: Option<String>,
    /// With --tls-secret: the Service that the certificate is for
    #[arg(long, env = "INGRESS_GUARD_SERVICE", value_name = "NAME", default_value = "ingress-guard", help_heading = TLS)]
    pub service: String,
    /// The webhook configurations, whose loss is reported. With --tls-secret, their caBundle is kept filled
    #[arg(long, env = "INGRESS_GUARD_WEBHOOK_CONFIG", value_name = "NAME", default_value = "ingress-guard", help_heading = TLS)]
    pub webhook_config: String,
    /// With --tls-secret: how long each CA is valid
    #[arg(long, env = "INGRESS_GUARD_CA_LIFETIME", value_name = "DURATION", default_value = "365d", value_parser = between::<30, { 100 * YEAR }>, help_heading = TLS)]
    pub ca_lifetime: Duration,
    /// Refuse callers with no certificate from this CA
    #[arg(long, env = "INGRESS_GUARD_CLIENT_CA", value_name = "FILE", help_heading = TLS)]
    pub client_ca: Option<PathBuf>,

    /// Use the pod's service account
    #[arg(long, env = "INGRESS_GUARD_IN_CLUSTER", value_parser = BoolishValueParser::new(), help_heading = CLUSTER)]
    pub in_cluster: bool,
    /// Use this file's current context
    #[arg(long, env = "INGRESS_GUARD_KUBECONFIG", value_name = "FILE", help_heading = CLUSTER)]
    pub kubeconfig: Option<PathBuf>,
    /// Where the Secret and the reservations live [default: the pod's or the context's]
    #[arg(long, env = "INGRESS_GUARD_NAMESPACE", value_name = "NS", help_heading = CLUSTER)]
    pub namespace: Option<String>,
    /// The ConfigMap for the reservations. That for the holds has -holds in place of -reservations
    #[arg(long, env = "INGRESS_GUARD_RESERVATIONS", value_name = "NAME", default_value = "ingress-guard-reservations", help_heading = CLUSTER)]
    pub reservations: String,
    /// How long an admitted write that is never stored keeps its hosts
    #[arg(long, env = "INGRESS_GUARD_RESERVATION_TTL", value_name = "DURATION", default_value = "60s", value_parser = between::<1, YEAR>, help_heading = CLUSTER)]
    pub reservation_ttl: Duration,
    /// Standalone: manifests to treat as already stored
    #[arg(long, env = "INGRESS_GUARD_EXISTING", value_name = "PATH", help_heading = CLUSTER)]
    pub existing: Vec<PathBuf>,

    /// The largest request body
    #[arg(long, env = "INGRESS_GUARD_MAX_BODY_SIZE", value_name = "SIZE", default_value = "24MiB", value_parser = size, help_heading = LIMITS)]
    pub max_body_size: usize,
    /// The total of bodies over 64 KiB that are held at once
    #[arg(long, env = "INGRESS_GUARD_MAX_IN_FLIGHT", value_name = "SIZE", default_value = "64MiB", value_parser = size, help_heading = LIMITS)]
    pub max_in_flight: usize,
    /// The memory that one namespace's stored hosts and routes may grow to
    #[arg(long, env = "INGRESS_GUARD_MAX_NAMESPACE_SIZE", value_name = "SIZE", default_value = "64MiB", value_parser = size, help_heading = LIMITS)]
    pub max_namespace_size: usize,
    /// Open connections on each listener
    #[arg(long, env = "INGRESS_GUARD_MAX_CONNECTIONS", value_name = "N", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..=1_000_000), help_heading = LIMITS)]
    pub max_connections: u32,
    /// Threads that serve calls. One takes the least CPU, and serves more than an API server can send
    #[arg(long, env = "INGRESS_GUARD_THREADS", value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..), help_heading = LIMITS)]
    pub threads: u8,
}

const YEAR: u64 = 365 * 24 * 60 * 60;

fn between<const LEAST: u64, const MOST: u64>(text: &str) -> Result<Duration, String> {
    match parse_duration(text).map_err(|error| error.to_string())? {
        duration if duration.as_secs() < LEAST => Err(format!("it must be at least {LEAST}s")),
        duration if duration.as_secs() > MOST => Err(format!("it must be at most {}d", MOST / (YEAR / 365))),
        duration => Ok(duration),
    }
}

fn size(text: &str) -> Result<usize, String> {
    let size: ByteSize = text.parse()?;
    u32::try_from(size.as_u64()).map(|bytes| bytes as usize).map_err(|_| "it must be under 4GiB".into())
}
