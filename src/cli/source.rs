//! Where `scan`, `init` and `hosts` find what is stored.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use tokio::runtime::Runtime;

use crate::manifests::{Certificates, Installation, Listing, Problem, Wanted, blind_spots, namespace_name};

#[derive(clap::Args)]
pub struct ClusterArgs {
    /// [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

pub struct Connection {
    runtime: Runtime,
    pub client: Client,
    server: String,
}

impl ClusterArgs {
    pub fn connect(&self) -> Result<Connection> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut config =
            runtime.block_on(self.config()).map_err(|error| anyhow!("cannot load the kubeconfig: {error}"))?;
        config.connect_timeout = Some(Duration::from_secs(10));
        config.read_timeout = Some(Duration::from_secs(60));
        let server = config.cluster_url.to_string();
        let client = runtime.block_on(async { Client::try_from(config) }).context("cannot use the kubeconfig")?;
        Ok(Connection { runtime, client, server })
    }

    async fn config(&self) -> Result<Config, KubeconfigError> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Ok(match &self.kubeconfig {
            Some(path) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
            None => match Config::from_kubeconfig(&options).await {
                // A kubeconfig that was asked for and is broken must not send us to another cluster.
                Err(error) if self.context.is_none() && std::env::var_os("KUBECONFIG").is_none() => {
                    Config::incluster().map_err(|_| error)?
                }
                loaded => loaded?,
            },
        })
    }
}

impl Connection {
    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub fn list(&self, wanted: Wanted, only: Option<&str>) -> Result<Listing> {
        // It draws only where standard error is a terminal.
        let style = ProgressStyle::with_template("Reading {bar:30} {pos}/{len} {elapsed}")?;
        let progress = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        progress.enable_steady_tick(Duration::from_millis(200));
        self.run(Listing::fetch(&self.client, wanted, only, &progress))
    }

    /// Returns a note where they may not be listed.
    pub fn add_services(&self, listing: &mut Listing, only: Option<&str>) -> Result<Option<Problem>> {
        self.run(listing.fetch_services(&self.client, only))
    }

    pub fn certificates(&self, listing: &Listing, only: Option<&str>) -> Result<Certificates> {
        self.run(Certificates::fetch(&self.client, listing, only))
    }

    pub fn installation(&self) -> Result<Installation> {
        self.run(Installation::find(&self.client))
    }

    pub fn run<T>(&self, calls: impl Future<Output = Result<T>>) -> Result<T> {
        self.runtime.block_on(calls).context(self.server.clone())
    }
}

/// A whole cluster, or files that stand for one.
#[derive(clap::Args)]
pub struct Source {
    #[command(flatten)]
    pub cluster: ClusterArgs,
    /// Manifests to read in place of a cluster, or - for standard input; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    existing: Vec<PathBuf>,
    /// Only what concerns this namespace. With --existing: the namespace of manifests that name none
    #[arg(short, long, value_name = "NS", value_parser = namespace_name)]
    namespace: Option<String>,
    /// Every namespace, which is the default
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
}

impl Source {
    pub fn only(&self) -> Option<&str> {
        self.namespace.as_deref().filter(|_| self.existing.is_empty())
    }

    /// Notes go to standard error.
    pub fn list(&self, wanted: Wanted, needs_namespaces: bool) -> Result<Listing> {
        let listing = match self.existing.is_empty() {
            true => self.cluster.connect()?.list(wanted, self.only())?,
            false => Listing::from_files(&self.existing, self.namespace.as_deref())?,
        };
        for note in blind_spots(&listing, needs_namespaces) {
            writeln!(io::stderr(), "note: {note}")?;
        }
        Ok(listing)
    }
}
