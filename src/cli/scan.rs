//! `ingress-guard scan`

use std::path::PathBuf;
use std::process::ExitCode;

use super::source::ClusterArgs;
use crate::manifests::{Options, Report, namespace_name, replay};
use crate::policy::Policy;
use crate::rules::BACKEND_EXISTS;

#[derive(clap::Args)]
pub struct Args {
    /// The candidate policy [default: the baseline preset]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Use the policy that the chart installed
    #[arg(long, conflicts_with = "policy")]
    live_policy: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
    /// The namespace to judge [default: the context's]
    #[arg(short, long, value_name = "NS", value_parser = namespace_name)]
    namespace: Option<String>,
    /// Judge every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Print the tables and the totals, and not each finding
    #[arg(long, conflicts_with = "format")]
    summary: bool,
    /// Only the findings of this rule; may be repeated
    #[arg(long, value_name = "ID")]
    rule: Vec<String>,
    /// Count by this label of each object's Namespace, such as its team
    #[arg(long, value_name = "KEY")]
    by_label: Option<String>,
    /// Also read the certificates that the objects refer to, and report those that name another namespace's host
    #[arg(long)]
    secrets: bool,
    #[command(flatten)]
    report: Options,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let policy = match args.live_policy {
        true => args.cluster.connect()?.installed_policy()?,
        false => Policy::load(args.policy.as_deref()),
    };
    let report = match policy {
        Ok(policy) => scan(&args, policy)?,
        Err(error) => Report::of_policy_error(&error),
    };
    report.finish(&args.report, anstream::stdout())
}

fn scan(args: &Args, policy: Policy) -> anyhow::Result<Report> {
    args.rule.iter().try_for_each(|id| policy.check_rule_id(id)).map_err(anyhow::Error::msg)?;
    let connection = args.cluster.connect()?;
    let only = (!args.all_namespaces).then(|| args.namespace.as_deref().unwrap_or(connection.default_namespace()));
    let mut listing = connection.list(policy.families(), only)?;
    let note = if policy.may_use(BACKEND_EXISTS) { connection.add_services(&mut listing, only)? } else { None };
    let certificates = args.secrets.then(|| connection.certificates(&listing, only)).transpose()?;
    let judge = |policy: &Policy| {
        let mut report = replay(policy, &listing, only, args.by_label.as_deref());
        certificates.iter().for_each(|certificates| certificates.add_findings(&mut report, policy, &listing));
        report
    };

    let mut report = judge(&policy);
    report.notes.extend(note.into_iter().chain(certificates.iter().flat_map(|read| read.notes.iter().cloned())));
    if let Some((former, moves)) = policy.before_the_move() {
        let (before, conflicts) = (judge(&former), report.conflicts().to_vec());
        report.add_migration(moves, &former, (&before, before.conflicts()), &conflicts);
    }
    if !args.rule.is_empty() {
        report.keep_only(&args.rule);
    }
    report.survey.iter_mut().for_each(|survey| survey.is_summary = args.summary);
    Ok(report)
}
