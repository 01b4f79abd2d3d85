//! `ingress-guard scan`

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};

use crate::manifests::{Listing, Options, Report, namespace_name, replay};
use crate::policy::Policy;

#[derive(clap::Args)]
pub struct Args {
    /// The candidate policy [default: the baseline preset]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The namespace to judge [default: the context's]
    #[arg(short, long, value_name = "NS", value_parser = namespace_name)]
    namespace: Option<String>,
    /// Judge every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    #[command(flatten)]
    report: Options,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let report = match Policy::load(args.policy.as_deref()) {
        Ok(policy) => {
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(scan(&args, &policy))?
        }
        Err(error) => Report::of_policy_error(&error),
    };
    report.finish(&args.report, anstream::stdout())
}

async fn scan(args: &Args, policy: &Policy) -> anyhow::Result<Report> {
    let mut config = config(args).await.map_err(|error| anyhow!("cannot load the kubeconfig: {error}"))?;
    config.connect_timeout = Some(Duration::from_secs(10));
    config.read_timeout = Some(Duration::from_secs(60));
    let server = config.cluster_url.to_string();
    let only = (!args.all_namespaces).then(|| args.namespace.as_ref().unwrap_or(&config.default_namespace).clone());
    let client = Client::try_from(config).context("cannot use the kubeconfig")?;

    // It draws only where standard error is a terminal.
    let style = ProgressStyle::with_template("Reading {bar:30} {pos}/{len} {elapsed}")?;
    let progress = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_millis(200));
    let listing = Listing::fetch(&client, policy.families(), only.as_deref(), &progress).await.context(server)?;
    Ok(replay(policy, listing, only.as_deref()))
}

async fn config(args: &Args) -> Result<Config, KubeconfigError> {
    let options = KubeConfigOptions { context: args.context.clone(), ..KubeConfigOptions::default() };
    Ok(match &args.kubeconfig {
        Some(path) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
        None => match Config::from_kubeconfig(&options).await {
            // A kubeconfig that was asked for and is broken must not send the scan to another cluster.
            Err(error) if args.context.is_none() && std::env::var_os("KUBECONFIG").is_none() => {
                Config::incluster().map_err(|_| error)?
            }
            loaded => loaded?,
        },
    })
}
